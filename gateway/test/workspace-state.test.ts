// What a server keeps for a workspace stays that workspace's, and when it is lost the workspace is told.
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startFixture } from '../../testing/fixture.ts';
import { server, startAdapter, startDev, workspace, type Dev } from '../../testing/cortex.ts';
import { NOTEBOOK } from '../../testing/servers/notebook.ts';
import { scripted } from '../../testing/servers/odd-servers.ts';
import { bearer, open, post, rpc, toolCall } from '../../testing/wire.ts';

const TOLD = expect.stringContaining('this server was restarted or reconnected');
const BOTH = [...workspace('a'), ...workspace('b')];

/** A user with a home and a temporary folder of their own. */
function user() {
  const [HOME, TMPDIR] = ['home', 'tmp'].map((name) => mkdtempSync(join(tmpdir(), `cortex-${name}-`)));
  onTestFinished(() => [HOME!, TMPDIR!].forEach((folder) => rmSync(folder, { recursive: true })));
  return { HOME: HOME!, TMPDIR: TMPDIR!, XDG_STATE_HOME: join(HOME!, 'state') };
}

async function act({ origin }: Dev, as?: string, note?: string) {
  const { result, error } = await post(`${origin}/sse`, toolCall('s_act', { note }), bearer(as));
  if (error) throw new Error(error.message);
  return { ...JSON.parse(result.content[0].text), told: result.content[1]?.text };
}

const ended = (pid: number) => expect.poll(() => existsSync(`/proc/${pid}`)).toBe(false);

const SPECS: Record<string, (env: Record<string, string>, max: number) => Promise<object>> = {
  'the gateway': async (_, max) => ({ command: NOTEBOOK, processes: { max } }),
  'an adapter': async (env, max) => {
    const adapter = await startAdapter(NOTEBOOK, ['--max-processes', String(max)], env);
    onTestFinished(adapter[Symbol.asyncDispose]);
    return { url: adapter.url };
  },
};

describe.each(Object.keys(SPECS))('a process of %s', (path) => {
  test.each([2, 8])('has its own folders, and its home outlasts it, with at most %i processes', async (max) => {
    const env = user();
    await using dev = await startDev([server('s', await SPECS[path]!(env, max)), ...BOTH], { env });
    const first = await act(dev, 'a', 'of a');
    expect(await act(dev, 'b')).toMatchObject({ notes: { home: null, temporary: null }, told: undefined });

    process.kill(first.pid);
    await expect.poll(() => existsSync(first.places.temporary)).toBe(false);
    expect(await act(dev, 'a')).toMatchObject({ calls: 1, notes: { home: 'of a' }, told: TOLD });
    expect(await act(dev, 'a')).toMatchObject({ calls: 2, told: undefined });
    expect(await act(dev, 'b')).toMatchObject({ calls: 2, notes: { home: null }, told: undefined });
    await dev.says(/state was lost/);
  });

  test('ends with its workspace, and a new workspace of the same name starts afresh', async () => {
    const env = user();
    const s = server('s', await SPECS[path]!(env, 8));
    await using dev = await startDev([s, ...BOTH], { env });
    const [a, b] = [await act(dev, 'a', 'of the old a'), await act(dev, 'b', 'of b')];
    await dev.save([s, ...workspace('b')]);
    await ended(a.pid);
    await dev.save([s, ...BOTH]);
    const fresh = await expect
      .poll(() => act(dev, 'a'))
      .toBeDefined()
      .then(() => act(dev, 'a'));
    expect(fresh).toMatchObject({ calls: 2, notes: { home: null, temporary: null } });
    expect(await act(dev, 'b')).toMatchObject({ pid: b.pid, notes: { home: 'of b' } });
  });
});

test('a loss is told in an error, and again in the next result', async () => {
  const command = scripted(`
    if (params?.arguments?.note) return send(id, { error: { code: -32602, message: 'no page is open' } });
    if (method === 'tools/call') return send(id, { result: { content: [{ type: 'text', text: '{"pid":' + process.pid + '}' }] } })`);
  await using dev = await startDev([server('s', { command })]);
  process.kill((await act(dev)).pid);
  await dev.says(/process or session has ended/);
  await expect(act(dev, undefined, 'fail')).rejects.toThrow(/no page is open\n.*this server was restarted/);
  expect(await act(dev)).toMatchObject({ told: TOLD });
  await expect(act(dev, undefined, 'fail')).rejects.toThrow(/^no page is open$/);
});

test('a workspace is told when a suspended server returns, unless the workspace was made anew', async () => {
  const [s, suspended] = [false, true].map((suspend) => server('s', { command: NOTEBOOK, suspend }));
  await using dev = await startDev([s, ...BOTH], { env: user() });
  const [a] = [await act(dev, 'a'), await act(dev, 'b')];
  await dev.save([suspended, ...BOTH]);
  await ended(a.pid);
  await dev.save([suspended, ...workspace('a')]);
  await expect.poll(async () => (await open(dev.url, rpc('ping'), bearer('b'))).status).toBe(401);
  await dev.save([s, ...BOTH]);
  await expect.poll(() => act(dev, 'a')).toMatchObject({ calls: 1, told: TOLD });
  expect(await act(dev, 'b')).toMatchObject({ calls: 1, told: undefined });
});

test('a suspended workspace keeps its process', async () => {
  const s = server('s', { command: NOTEBOOK });
  await using dev = await startDev([s, ...BOTH], { env: user() });
  await act(dev, 'a');
  await dev.save([s, ...workspace('a', { suspend: true }), ...workspace('b')]);
  await dev.says(/a: suspended/);
  await dev.save([s, ...BOTH]);
  await expect.poll(() => act(dev, 'a')).toMatchObject({ calls: 2, told: undefined });
});

test.each([
  ['the one user of a laptop', {}, [], undefined],
  ['the one workspace of a laptop', {}, workspace('a'), 'a'],
  ['a shared process', { isolation: 'shared' }, BOTH, 'a'],
])('%s has the real home', async (_, spec, workspaces, as) => {
  const env = user();
  await using dev = await startDev([server('s', { command: NOTEBOOK, ...spec }), ...workspaces], { env });
  expect((await act(dev, as)).places.home).toBe(env.HOME);
});

test("an adapter's caller who names no workspace has the real home", async () => {
  const env = user();
  await using adapter = await startAdapter(NOTEBOOK, [], env);
  const { result } = await post(`${adapter.origin}/sse`, toolCall('act'));
  expect(JSON.parse(result.content[0].text).places.home).toBe(env.HOME);
});

test('a workspace whose idle process was ended at the limit is told, and the loss is logged', async () => {
  await using dev = await startDev(
    [server('s', { command: NOTEBOOK, processes: { max: 2 } }), ...BOTH, ...workspace('c')],
    { env: user() },
  );
  await act(dev, 'a');
  await act(dev, 'b');
  // A process is ended for another workspace only after it has been idle for a minute.
  await sleep(60_500);
  expect(await act(dev, 'c')).toMatchObject({ calls: 1, told: undefined });
  await dev.says(/another caller needed its place/);
  expect(await act(dev, 'a')).toMatchObject({ calls: 1, told: TOLD });
}, 100_000);

test('a workspace is told once when its adapter is replaced, also through a gateway that started later', async () => {
  const env = user();
  const first = await startAdapter(NOTEBOOK, [], env);
  const files = [server('s', { url: first.url }), ...BOTH];
  await using earlier = await startDev(files, { env });
  await act(earlier, 'a');
  await using later = await startDev(files, { env });
  await first.stop();
  await using _second = await startAdapter(NOTEBOOK, ['--port', new URL(first.url).port], env);
  await expect.poll(() => act(later, 'a')).toMatchObject({ calls: 1, told: TOLD });
  await expect.poll(() => act(earlier, 'a')).toMatchObject({ calls: 2, told: undefined });
  expect(await act(later, 'b')).toMatchObject({ calls: 1, told: undefined });
});

test('a workspace is told when an HTTP server has forgotten its session', async () => {
  const fixture = await startFixture(['--era', 'legacy']);
  onTestFinished(fixture.stop);
  await using dev = await startDev([server('s', { url: fixture.url })]);
  await post(`${dev.origin}/sse`, toolCall('s_forget_sessions'));
  expect((await post(`${dev.origin}/sse`, toolCall('s_count'))).result).toEqual({
    content: [
      { type: 'text', text: '1' },
      { type: 'text', text: TOLD },
    ],
    _meta: { 'dev.cortex/stateLost': true },
  });
});
