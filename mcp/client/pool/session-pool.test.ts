// The test stands in for the dialer, so that it decides when each process has started and when it ends.
import { expect, onTestFinished, test, vi } from 'vitest';
import { UpstreamFailure } from '../failure.ts';
import { pass, useFakeTimers } from '../testing/timers.ts';
import { scriptedSession, toolCall } from '../testing/transport.ts';
import { Dialer } from './dialer.ts';
import { SessionPool } from './session-pool.ts';

useFakeTimers();

const by = (owner: string) => toolCall({ owner });

async function startPool(options = {}, transport = 'stdio') {
  const opened = [];
  const open = vi.spyOn(Dialer.prototype, 'open').mockImplementation(async function ({ owner }) {
    Object.assign(this, { era: 'legacy', bothEras: false });
    opened.push(scriptedSession({ owner }));
    return opened.at(-1).session;
  });
  const events = {
    notification() {},
    gap() {},
    tried: vi.fn(),
    ended: vi.fn(),
    isOpen: (owner) => owner.endsWith('#open'),
  };
  const pool = new SessionPool({ address: { transport }, shared: false, ...options }, events);
  onTestFinished(() => pool.close());
  await pass();
  return { pool, opened, open, events };
}

test('an owner claims the warm process, and another is started for the next owner', async () => {
  const { pool, opened } = await startPool();
  const session = await pool.acquire(by('a'));
  await pass();
  expect([session, pool.current()]).toEqual(opened.map((one) => one.session));
  expect(session.connection.owner).toBe('a');
  expect(pool.current(by('b'))).toBeUndefined();
});

test.each(['stdio', 'http'])('over %s, calls that race get one session for each owner', async (transport) => {
  const { pool } = await startPool({}, transport);
  const sessions = await Promise.all(['a', 'b', 'a', 'b'].map((owner) => pool.acquire(by(owner))));
  const [a, b, ...again] = sessions.map(({ id }) => id);
  expect(a).not.toBe(b);
  expect(again).toEqual([a, b]);
});

test('a shared pool gives every owner the common session', async () => {
  const { pool, opened } = await startPool({ shared: true });
  for (const owner of ['a', 'b']) expect(await pool.acquire(by(owner))).toBe(opened[0].session);
  expect(opened).toHaveLength(1);
});

test('at the limit a newcomer is refused, until a process with no call has been idle for a minute', async () => {
  const { pool, events } = await startPool({ maxProcesses: 2 });
  const busy = await pool.acquire(by('busy'));
  busy.call(toolCall()).catch(() => {});
  await pool.acquire(by('idle'));
  await expect(pool.acquire(by('new'))).rejects.toMatchObject({ reason: 'AtCapacity' });
  await pass(60_000);
  await pool.acquire(by('new'));
  expect(pool.owners).toEqual(['busy', 'new']);
  expect(events.ended.mock.calls).toEqual([['idle', expect.stringContaining('another caller needed its place')]]);
});

test('a session ends at its idle timeout, which a running call puts off', async () => {
  const { pool, opened, events } = await startPool({ idleTimeoutMs: 1000 });
  const outcome = (await pool.acquire(by('a'))).call(toolCall());
  await pass(5000);
  opened[0].say({ id: opened[0].sent[0].id, result: {} });
  await outcome;
  await pass(750);
  expect(events.ended).not.toHaveBeenCalled();
  await pass(500);
  expect(events.ended.mock.calls).toEqual([['a', 'it reached its idle timeout']]);
});

test('an owner that is deleted while its session opens leaves nothing to a later owner of its name', async () => {
  const { pool, open } = await startPool({}, 'http');
  const slow = Promise.withResolvers();
  open.mockReturnValueOnce(slow.promise);
  const earlier = pool.acquire(by('a'));
  await pass();
  pool.release('a');
  const later = await pool.acquire(by('a'));
  slow.resolve(scriptedSession({ owner: 'a' }).session);
  await pass();
  expect((await earlier).usable).toBe(false);
  expect(pool.current(by('a'))).toBe(later);
});

test('a program that cannot start is not started for each call, but after a backoff', async () => {
  const { pool, opened, open, events } = await startPool();
  const failure = new UpstreamFailure('ProcessExited', 'it exited');
  open.mockRejectedValueOnce(failure);
  await opened[0].connection.close(failure);
  await vi.waitUntil(() => open.mock.calls.length === 2);
  await pass();
  expect(events.tried).toHaveBeenLastCalledWith(expect.objectContaining({ reason: 'ProcessExited' }));
  await expect(pool.acquire(by('a'))).rejects.toMatchObject({ reason: 'ProcessExited', unexecuted: true });
  expect(open).toHaveBeenCalledTimes(2);
  await pass(30_000);
  expect((await pool.acquire(by('a'))).usable).toBe(true);
});

test('a retired pool lets a running call end, and takes no other', async () => {
  const { pool, opened } = await startPool();
  const outcome = (await pool.acquire(by('a'))).call(toolCall());
  await pass();
  const retired = vi.fn();
  void pool.retire().then(retired);
  await expect(pool.acquire(by('b'))).rejects.toMatchObject({ unexecuted: true });
  await pass();
  expect(retired).not.toHaveBeenCalled();
  opened[0].say({ id: opened[0].sent[0].id, result: { done: true } });
  expect((await outcome).get('done')).toBe(true);
  await pass();
  expect(retired).toHaveBeenCalled();
});

test('at the limit, a window that is not open gives way at once to its own owner, and not to an equal', async () => {
  const { pool } = await startPool({ maxProcesses: 3 });
  for (const owner of ['a#open', 'a#gone', 'b#one']) await pool.acquire(by(owner));
  await pool.acquire(by('a#new'));
  expect(pool.owners).toEqual(['a#open', 'b#one', 'a#new']);
  await pool.acquire(by('b#two'));
  expect(pool.owners).toEqual(['a#open', 'a#new', 'b#two']);
});

test.each([
  ['the usual idle timeout', undefined, ['a#open']],
  ['no idle timeout that was chosen', 1000, []],
])('a window that is open is spared %s', async (_, idleTimeoutMs, left) => {
  const { pool } = await startPool({ idleTimeoutMs });
  for (const owner of ['a#open', 'a#gone']) await pool.acquire(by(owner));
  await pass(16 * 60_000);
  expect(pool.owners).toEqual(left);
});

/** In a pod of 1,000 units, a process takes `size` at its first call, and `surge` more while that call runs. */
async function startMeasuredPool(size: number, { surge = 0, ...options }: Record<string, unknown> = {}) {
  const sizes = new Map();
  const pod = { extra: 0, peak: 0 };
  const used = () =>
    [...sizes].reduce((sum, [one, taken]) => sum + (one.connection.failure ? 0 : taken), 50 + pod.extra);
  const started = await startPool({ memory: () => ({ limit: 1000, used: used() }), ...options });
  const take = (session, units) => {
    sizes.set(session, units);
    pod.peak = Math.max(pod.peak, used());
  };
  async function call(owner: string) {
    const session = await started.pool.acquire(by(owner));
    const { sent, say } = started.opened.find((one) => one.session === session);
    setTimeout(() => take(session, size + Number(surge)), 500);
    setTimeout(() => {
      take(session, size);
      say({ id: sent.at(-1).id, result: {} });
    }, 1000);
    await session.call(toolCall());
    return 'served';
  }
  async function burst(count: number, prefix = 'caller') {
    const outcomes = Array.from({ length: count }, (_, at) => call(prefix + at).catch(({ data }) => data.limit));
    await pass(50_000);
    return Promise.all(outcomes);
  }
  return { ...started, pod, burst };
}

test.each([
  { size: 10, surge: 0, least: 60 },
  { size: 100, surge: 0, least: 7 },
  { size: 350, surge: 0, least: 2 },
  { size: 900, surge: 0, least: 1 },
  { size: 50, surge: 300, least: 3 },
])('a burst of processes of size $size and surge $surge stays within the memory', async ({ size, surge, least }) => {
  const { burst, pod } = await startMeasuredPool(size, { surge });
  const outcomes = await burst(60);
  expect(outcomes.slice(0, least)).toEqual(Array.from({ length: least }, () => 'served'));
  expect(outcomes.filter((one) => one !== 'served' && one !== 'memory')).toEqual([]);
  expect(pod.peak).toBeLessThan(1000);
});

test('with no memory left, a process that has been idle for a minute gives way', async () => {
  const { burst, pool } = await startMeasuredPool(350);
  expect(await burst(3)).toEqual(['served', 'served', 'memory']);
  await pass(60_000);
  expect(await burst(1, 'late')).toEqual(['served']);
  expect(pool.owners).toEqual(['caller1', 'late0']);
});

test('when memory runs out, only as many idle processes end as have to', async () => {
  const { burst, pool, pod } = await startMeasuredPool(100);
  await burst(3);
  pod.extra = 650;
  await pass(5000);
  expect(pool.owners).toEqual(['caller1', 'caller2']);
});

test("an owner's one process serves both eras when there is no memory for a second", async () => {
  const { burst, pool, open } = await startMeasuredPool(600);
  await burst(1);
  open.mock.contexts[0].bothEras = true;
  const legacy = toolCall({ owner: 'caller0', client: { version: '2025-11-25', capabilities: {} } });
  const [session] = await Promise.all([pool.acquire(legacy), pass(1000)]);
  expect([pool.current(legacy), pool.current(by('caller0'))]).toEqual([session, session]);
  expect(session.usable).toBe(true);
});

test('the cap on processes holds though there is memory', async () => {
  const { burst } = await startMeasuredPool(10, { maxProcesses: 2 });
  expect(await burst(3)).toEqual(['served', 'served', 'processes']);
});
