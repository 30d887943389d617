// Ingest rate, and the latency of search and of the graph, at two sizes. See docs/memory-search.md.
import assert from 'node:assert/strict';
import type { ChildProcess } from 'node:child_process';
import { cpus, loadavg } from 'node:os';
import type { Graph, Ingested } from '../../memory/core/schemas.ts';
import { testMongod } from '../../memory/testing/mongod.ts';
import { quantile, whole } from '../rig/figures.ts';
import { residentMebibytes } from '../rig/usage.ts';
import { startApi, type Caller } from './api.ts';
import { CHUNKS_PER_DOCUMENT, documents, MARKED, marker, MARKERS, randomFrom, word, words } from './corpus.ts';

const SIZES = [10_000, 100_000];
const WRITERS = 2;
const RELATIONS_PER_DOCUMENT = 2;
const WARM_UP = 20;

interface Store extends Caller {
  ids: string[];
  api: { child: ChildProcess };
}

await using stack = new AsyncDisposableStack();
const mongod = stack.use(await testMongod());

const secondsSince = (start: number): string => ((performance.now() - start) / 1000).toFixed(1);
const peakOf = ({ child }: Store['api']): string => whole(residentMebibytes([child], 'VmHWM'));

async function fill(size: number): Promise<Store> {
  const uri = mongod.uri(`chunks${size}`);
  const first = stack.use(await startApi(uri));
  const writer = first.as('bench');
  await writer.search('nothing yet');

  const queue = [...documents(size / CHUNKS_PER_DOCUMENT)].values();
  const stored: Ingested[] = [];
  const started = performance.now();
  const write = async (): Promise<void> => {
    for (const body of queue) stored.push(await writer.call('documents', { body }));
  };
  await Promise.all(Array.from({ length: WRITERS }, write));
  const seconds = (performance.now() - started) / 1000;
  assert.equal(
    stored.reduce((sum, { chunks }) => sum + chunks, 0),
    size,
  );
  console.log(`${size} chunks ingested in ${seconds.toFixed(1)} s: ${Math.round(size / seconds)} a second`);
  await writer.embedded();
  console.log(`  embedded after ${secondsSince(started)} s, with a peak of ${peakOf(first)} MiB`);

  await first.stop();
  const restarted = performance.now();
  const api = stack.use(await startApi(uri));
  const caller = api.as('bench');
  await caller.search(marker(0));
  console.log(`  searched ${secondsSince(restarted)} s after a restart`);

  const ids = stored.map(({ id }) => id);
  const random = randomFrom(11);
  for (const from of ids) {
    const link = () =>
      caller.call('relations', { body: { from, to: ids[Math.floor(random() * ids.length)], type: 'cites' } });
    await Promise.all(Array.from({ length: RELATIONS_PER_DOCUMENT }, link));
  }
  return { ...caller, ids, api };
}

const CASES: Record<string, (store: Store, round: number) => Promise<void>> = {
  'selective search': async (store, round) => assert.ok((await store.search(marker(round))).length >= MARKED),
  'a rare and a common word': async (store, round) =>
    assert.ok((await store.search(`${marker(round)} ${word(1 + (round % 20))}`)).length > MARKED),
  'four words of the text': async (store, round) =>
    assert.ok((await store.search(words(4, randomFrom(1_000_003 * (round + 1))))).length > 0),
  'twenty words of the text': async (store, round) =>
    assert.ok((await store.search(words(20, randomFrom(1_000_003 * (round + 1))))).length > 0),
  'graph to depth 2': async (store, round) =>
    assert.ok((await store.call<Graph>(`entries/${store.ids[round]}/graph`)).nodes.length > 1),
};

const stores: Store[] = [];
for (const size of SIZES) stores.push(await fill(size));

const rows: Record<string, Record<string, string>> = {};
for (const [name, run] of Object.entries(CASES)) {
  const times = stores.map((): number[] => []);
  // The sizes take turns, so that whatever else the machine does weighs on both alike.
  for (let round = 0; round < MARKERS; round++) {
    for (const [index, store] of stores.entries()) {
      const started = performance.now();
      await run(store, round);
      times[index]?.push(performance.now() - started);
    }
  }
  const at = (share: number): number[] => times.map((list) => quantile(list.slice(WARM_UP), share));
  const [small = NaN, large = NaN] = at(0.5);
  const shown = (list: number[]): string => list.map((ms) => ms.toFixed(1)).join(' / ');
  rows[name] = { 'median ms': shown(at(0.5)), 'p95 ms': shown(at(0.95)), growth: (large / small).toFixed(2) };
}
console.log(`At ${SIZES.join(' / ')} chunks, on ${cpus().length} × ${cpus()[0]?.model}, load ${loadavg()[0]}:`);
console.table(rows);
console.log(`memory-api peaked at ${stores.map(({ api }) => peakOf(api)).join(' / ')} MiB since its restart.`);
