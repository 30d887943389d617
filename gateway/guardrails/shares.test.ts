// One workspace floods the guardrails, and another's calls go on.
import { setTimeout as sleep } from 'node:timers/promises';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { route, table, testSidecar } from '../../guardrails-sidecar/testing/tables.ts';
import { grpcServer, PASS_BYTES } from '../../guardrails-sidecar/testing/wire.ts';
import { Cancellation } from '../../mcp/protocol/cancellation.ts';
import { server, startDev, workspace, type Dev } from '../../testing/cortex.ts';
import { bearer, modern, post, toolCall } from '../../testing/wire.ts';
import { FairQueue } from './fair-queue.ts';
import { testGuard, toolCall as checkOf } from './testing/guard.ts';
import { modernServer } from './testing/server.ts';

const MiB = 1024 * 1024;
const both = [...workspace('flood'), ...workspace('quiet')];
const times = <T>(length: number, make: () => T) => Array.from({ length }, make);

/** Resolves to `ok`, or to what went wrong. */
async function call(dev: Dev, as: string, name: string, args = {}): Promise<string> {
  const { result, error } = await post(dev.url, ...modern(toolCall(name, args), {}, bearer(as)));
  return error?.message ?? (result?.isError ? result.content[0].text : result ? 'ok' : 'no reply');
}

test('200 large results of one workspace make no result of another workspace fail', { timeout: 120_000 }, async () => {
  const result = { content: [{ type: 'text', text: 'word '.repeat(200_000) }] };
  const callers = times(40, () => [...times(5, () => 'flood'), 'quiet']).flat();
  // The server answers all at once, so that the results pile up before the sidecar.
  const all = Promise.withResolvers<object>();
  let arrived = 0;
  const url = await modernServer(() => (++arrived === callers.length && all.resolve(result), all.promise));
  await using dev = await startDev([server('s', { url, guardrails: { redactSecrets: true } }), ...both]);
  const outcomes = await Promise.all(callers.map((as) => call(dev, as, 's_act')));
  expect(outcomes.filter((_, at) => callers[at] === 'quiet')).toEqual(times(40, () => 'ok'));
});

test("calls that keep the deny rules busy do not go before another workspace's", { timeout: 120_000 }, async () => {
  const deny = [{ when: 'args.list.exists(a, args.list.exists(b, a + b < 0.0))' }];
  const url = await modernServer(() => ({ content: [] }));
  const dev = await startDev([server('s', { url, guardrails: { deny } }), ...both]);
  onTestFinished(() => dev.kill('SIGKILL').then(dev.stop));
  let answered = 0;
  const slow = () =>
    call(dev, 'flood', 's_act', { list: times(5000, () => 1) }).then(
      () => answered++,
      () => {},
    );
  await Promise.race(times(100, slow));
  for (let turn = 0; turn < 5; turn++) expect(await call(dev, 'quiet', 's_act', { list: [1] })).toBe('ok');
  expect(answered).toBeLessThan(50);
});

test('a processor that answers one check at a time fails no call of either workspace', async () => {
  let last = Promise.resolve(PASS_BYTES);
  const processor = await grpcServer(() => (last = last.then(() => sleep(25, PASS_BYTES))));
  onTestFinished(() => processor.close());
  const processors = [{ address: `127.0.0.1:${processor.port}`, timeout: '3s' }];
  const url = await modernServer(() => ({ content: [] }));
  await using dev = await startDev([server('s', { url, guardrails: { processors } }), ...both]);
  const flood = times(300, () => call(dev, 'flood', 's_act'));
  await Promise.all(flood.slice(0, 20));
  expect(await call(dev, 'quiet', 's_act')).toBe('ok');
  expect([...new Set(await Promise.all(flood))]).toEqual(['ok']);
});

test('checks that wait for a processor are still made after the processor has left the table', async () => {
  const processor = await grpcServer(() => PASS_BYTES);
  onTestFinished(() => processor.close());
  const web = route('web', { processors: [{ address: `127.0.0.1:${processor.port}` }] });
  const guard = testGuard((await testSidecar([web])).port, [web]);
  const verdicts = Promise.all(times(20, () => guard.request(checkOf(web))));
  guard.update(table());
  expect(await verdicts).toEqual(times(20, () => ({ kind: 'pass' })));
});

test('parameters that a rewrite would blow up are refused, and the next call is served', async () => {
  const url = await modernServer(() => ({ content: [] }));
  const rewriteLoopback = times(4, () => 'h'.repeat(60)).join('.');
  await using dev = await startDev([server('s', { url, guardrails: { rewriteLoopback } }), ...both]);
  expect(await call(dev, 'flood', 's_act', { hosts: times(900_000, () => '[::1]') })).toMatch(/too large/);
  expect(await call(dev, 'quiet', 's_act', { hosts: ['[::1]'] })).toBe('ok');
});

test('each check is sent or refused once, within the limits, and a quiet workspace loses no check', async () => {
  const limits = { atOnce: 3, sendingBytes: 2 * MiB, waitingBytes: 12 * MiB };
  const event = fc.tuple(
    fc.constantFrom('a', 'a', 'a', 'b', 'light', 'answer', 'cancel'),
    fc.constantFrom(10, MiB, 3 * MiB),
    fc.nat(),
  );
  await fc.assert(
    fc.property(fc.array(event, { maxLength: 100, size: 'max' }), (events) => {
      const queue = new FairQueue(limits);
      const jobs = [];
      const inState = (wanted: string) => jobs.filter(({ state }) => state === wanted);
      const large = (some: typeof jobs) => some.reduce((sum, { bytes }) => sum + (bytes < MiB ? 0 : bytes), 0);
      const answer = (job) => job && ((job.state = 'answered'), job.done());
      const add = (name: string, bytes: number) => {
        const job = { workspace: name, bytes, cancellation: new Cancellation(), state: 'waiting' };
        const leave = (state: string, done?: () => void) => {
          expect(job.state).toBe('waiting');
          Object.assign(job, { state, done });
        };
        jobs.push(job);
        queue.add({ ...job, start: (done) => leave('sent', done), refuse: () => leave('refused') });
      };
      for (const [what, bytes, pick] of events) {
        if (what === 'answer') answer(inState('sent')[pick % inState('sent').length]);
        else if (what === 'cancel') jobs[pick % jobs.length]?.cancellation.cancel();
        else if (what !== 'light' || !inState('waiting').some((job) => job.workspace === what)) add(what, bytes);
        expect(large(inState('waiting'))).toBeLessThanOrEqual(limits.waitingBytes);
        expect(large(inState('sent'))).toBeLessThan(limits.sendingBytes + 3 * MiB);
        expect(inState('sent').filter((job) => job.workspace === 'a').length).toBeLessThanOrEqual(limits.atOnce);
      }
      while (inState('sent').length > 0) answer(inState('sent')[0]);
      expect(inState('waiting')).toEqual([]);
      expect(inState('refused').filter((job) => job.workspace === 'light' && !job.cancellation.reason)).toEqual([]);
    }),
    { seed: 6, numRuns: 200 },
  );
});
