// The built command and mongod, each killed while writes are under way.
import { setTimeout as sleep } from 'node:timers/promises';
import { MongoClient } from 'mongodb';
import { expect } from 'vitest';
import { freePort } from '../../testing/port.ts';
import { cortex, runCortex } from '../../testing/cortex.ts';
import { callerAt, CREDENTIAL } from '../testing/api.ts';
import { test } from '../testing/fixtures.ts';

const UNAVAILABLE = { status: 503, message: expect.stringContaining('its database does not answer') };

const startApi = (uri: string, port: number) =>
  runCortex(['memory', 'api', '--port', String(port), '--mongodb-uri', uri], { CORTEX_MEMORY_CREDENTIAL: CREDENTIAL });

test(
  'no acknowledged write is lost to kill -9, and an outage is a 503 that passes',
  { timeout: 120_000 },
  async ({ mongod }) => {
    const port = await freePort();
    const ada = callerAt(`http://127.0.0.1:${port}`, 'ada');
    let api = startApi(mongod.uri('killed'), port);
    const notes = new Map<string, string>();
    const versions = new Map<string, number>();
    const statuses = new Set<number>();
    let [writing, count] = [true, 0];

    async function write(source: string) {
      while (writing) {
        const n = ++count;
        try {
          notes.set(await ada.note(`note n${n}`), `note n${n}`);
          await ada.ingest(`# h\n${n}\n`.repeat(5), { source });
          versions.set(source, n);
        } catch (error) {
          statuses.add(error.status);
          await sleep(100);
        }
      }
    }
    const moreWrites = (target = notes.size + 30) =>
      expect.poll(() => notes.size, { timeout: 40_000 }).toBeGreaterThan(target);

    const writers = ['a', 'b', 'c', 'd', 'e', 'f'].map(write);
    try {
      await moreWrites();
      await api.stop('SIGKILL');
      api = startApi(mongod.uri('killed'), port);
      await moreWrites();
      await mongod.kill();
      await expect(ada.note('x')).rejects.toMatchObject(UNAVAILABLE);
      await expect(ada.find('x')).rejects.toMatchObject(UNAVAILABLE);
      await mongod.restart();
      await moreWrites();
      mongod.signal('SIGSTOP');
      await expect(ada.find('x').finally(() => mongod.signal('SIGCONT'))).rejects.toMatchObject(UNAVAILABLE);
      await moreWrites();
    } finally {
      writing = false;
      await Promise.all(writers);
      await api.stop('SIGKILL');
    }

    await using client = new MongoClient(mongod.uri('killed'));
    const entries = await client.db().collection('entries').find().toArray();
    const chunks = await client.db().collection('chunks').find().sort({ offset: 1 }).toArray();
    const contents = new Map(entries.map(({ _id, content }) => [String(_id), content]));
    expect([...notes].filter(([id, content]) => contents.get(id) !== content)).toEqual([]);
    for (const [source, n] of versions) {
      expect(Number(entries.find((entry) => entry.source === source)!.content.split('\n')[1])).toBeGreaterThanOrEqual(
        n,
      );
    }
    const indexed = [...Map.groupBy(chunks, ({ entry }) => entry)];
    expect(new Map(indexed.map(([id, parts]) => [id, parts.map(({ text }) => text).join('')]))).toEqual(contents);
    expect([...statuses]).toEqual([503]);
  },
);

test(
  'an API that starts before its database answers 503, and then makes its indexes',
  { timeout: 60_000 },
  async ({ mongod }) => {
    await mongod.kill();
    const port = await freePort();
    await using api = startApi(mongod.uri('late'), port);
    await api.says(/waiting for the database/);
    const ready = async () => (await fetch(`http://127.0.0.1:${port}/readyz`)).status;
    const ada = callerAt(`http://127.0.0.1:${port}`, 'ada');
    await expect(ada.note('x')).rejects.toMatchObject(UNAVAILABLE);
    expect(await ready()).toBe(503);
    await mongod.restart();
    await expect.poll(ready, { timeout: 40_000 }).toBe(200);
    const id = await ada.note('late');
    expect(await ada.find('late')).toEqual([id]);
  },
);

test('neither service listens beyond loopback without a credential', async () => {
  for (const args of [['api', '--mongodb-uri=mongodb://127.0.0.1:1'], ['mcp']]) {
    const { code, output } = await cortex(['memory', ...args, '--host=0.0.0.0']);
    expect([code, output]).toEqual([1, expect.stringContaining('set CORTEX_MEMORY_CREDENTIAL')]);
  }
});
