import { expect, test } from 'vitest';
import { againIn, done, WorkQueue, type ReconcileResult, type Run } from './queue.ts';

function queueOf(reconcile: (name: string, attempt: number) => Promise<ReconcileResult>) {
  const started: string[] = [];
  const runs: Run[] = [];
  const queue = new WorkQueue({
    concurrency: 2,
    onRun: (run) => runs.push(run),
    reconcile: (name) => reconcile(name, started.push(name) && started.filter((one) => one === name).length),
  });
  queue.start();
  return { queue, started, runs, [Symbol.asyncDispose]: () => queue.stop() };
}

test('a name that is added while it runs is run once more, afterwards, and holds up no other', async () => {
  const gate = Promise.withResolvers<ReconcileResult>();
  await using work = queueOf(async (name) => (name === 'slow' ? gate.promise : done));
  work.queue.add('slow');
  await expect.poll(() => work.started).toEqual(['slow']);
  for (const name of ['slow', 'slow', 'a', 'b']) work.queue.add(name);
  await expect.poll(() => work.started).toEqual(['slow', 'a', 'b']);
  gate.resolve(done);
  await expect.poll(() => work.runs.map(({ name }) => name)).toEqual(['a', 'b', 'slow', 'slow']);
});

test('a failure is reported and retried until it passes', async () => {
  await using work = queueOf(async (_, attempt) => (attempt < 3 ? Promise.reject(new Error('not yet')) : done));
  work.queue.add('a');
  await expect.poll(() => work.runs.map(({ error }) => error?.message)).toEqual(['not yet', 'not yet', undefined]);
});

test('a reconciler can ask to run again', async () => {
  await using work = queueOf(async (_, attempt) => (attempt === 1 ? againIn(5) : done));
  work.queue.add('a');
  await expect.poll(() => work.started).toEqual(['a', 'a']);
});

test('stopping waits for the runs in progress, and starts no more', async () => {
  const gate = Promise.withResolvers<ReconcileResult>();
  const work = queueOf(() => gate.promise);
  for (const name of ['a', 'b', 'c']) work.queue.add(name);
  await expect.poll(() => work.started).toEqual(['a', 'b']);
  const stopped = work.queue.stop();
  gate.resolve(done);
  await stopped;
  expect([work.runs.length, work.queue.depth]).toEqual([2, 1]);
});
