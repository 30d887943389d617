// With `isolation: client`, which is the default under `cortex dev`, each window has what it would have directly.
import { mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, onTestFinished, test } from 'vitest';
import { connect, type ClientKind } from '../../testing/clients.ts';
import { fixtureCommand, server, startAdapter, startDev, workspace } from '../../testing/cortex.ts';
import { startFixture } from '../../testing/fixture.ts';
import { scripted } from '../../testing/servers/odd-servers.ts';
import { modern, open, post, session, toolCall } from '../../testing/wire.ts';
import { digestOf } from '../catalogue/transforms/pin.ts';

/** Like the filesystem server, it asks for roots only at its start and when they change. */
const ROOTED = `
  const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
  let roots, hello;
  require('readline').createInterface(process.stdin).on('line', (line) => {
    const { id, method, params, result } = JSON.parse(line);
    if (!method) return void setTimeout(() => (roots = result?.roots), 10);
    if (/initialized|list_changed/.test(method) && hello.capabilities.roots) send({ id: 'r', method: 'roots/list' });
    if (id === undefined) return;
    if (method === 'initialize') hello = params;
    const text = JSON.stringify({ roots, cwd: process.cwd(), pid: process.pid, hello });
    const results = {
      initialize: { protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo: { name: 's', version: '1' } },
      'tools/list': { tools: [{ name: 'where', inputSchema: { type: 'object' } }] },
      'tools/call': { content: [{ type: 'text', text }] },
    };
    send(results[method] ? { id, result: results[method] } : { id, error: { code: -32601, message: '?' } });
  });`;
const command = [process.execPath, '-e', ROOTED];

async function project() {
  const folder = await realpath(await mkdtemp(join(tmpdir(), 'cortex project ')));
  onTestFinished(() => rm(folder, { recursive: true }));
  return { folder, roots: [{ uri: pathToFileURL(folder).href }] };
}

function isRunning(pid: number) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

const SPECS = {
  'the gateway': async () => ({ command }),
  'an adapter': async () => {
    const adapter = await startAdapter(command);
    onTestFinished(adapter[Symbol.asyncDispose]);
    return { url: adapter.url };
  },
};

describe.each(Object.keys(SPECS))('a process of %s', (path) => {
  test.each(['v1', 'v1 over sse'] as ClientKind[])(
    'gets the roots of its own %s window, and their changes',
    async (kind) => {
      const [a, b, moved] = [await project(), await project(), await project()];
      await using dev = await startDev([server('s', await SPECS[path]())]);
      let roots = a.roots;
      await using first = await connect(kind, dev.url, { roots: () => ({ roots }) });
      await using second = await connect(kind, dev.url, { roots: () => ({ roots: b.roots }) });
      const [one, other] = await Promise.all([first.json('s_where'), second.json('s_where')]);
      expect([one.roots, other.roots]).toEqual([a.roots, b.roots]);
      expect(one.pid).not.toBe(other.pid);

      roots = moved.roots;
      await first.sdk.sendRootsListChanged();
      expect(await first.json('s_where')).toMatchObject({ roots, pid: one.pid });
      expect(await second.json('s_where')).toMatchObject({ roots: b.roots, pid: other.pid });
    },
  );

  test('is told what its client can do, and ends when that client deletes its session', async () => {
    await using dev = await startDev([server('s', await SPECS[path]())]);
    await using client = await connect('v1', dev.url, { sample: () => ({}) });
    const { pid, hello } = await client.json('s_where');
    expect([hello.capabilities, hello.clientInfo.name]).toEqual([{ sampling: {} }, 'test']);
    await client.sdk.transport.terminateSession();
    await expect.poll(() => isRunning(pid), { timeout: 10_000 }).toBe(false);
  });
});

test("a process starts in its window's project, unless the spec says where or names a file beside it", async () => {
  const { folder, roots } = await project();
  await using dev = await startDev([server('s', { command })]);
  await writeFile(join(dev.folder, 'server.cjs'), ROOTED);
  const beside = server('beside', { command: [process.execPath, 'server.cjs'] });
  await dev.save([server('s', { command }), server('fixed', { command, workingDir: '..' }), beside]);
  await Promise.all([dev.says(/fixed: 1 tool/), dev.says(/beside: 1 tool/)]);
  await using client = await connect('v1', dev.url, { roots: () => ({ roots }) });
  await using rootless = await connect('v1', dev.url);
  const cwds = [
    client.json('s_where'),
    client.json('fixed_where'),
    client.json('beside_where'),
    rootless.json('s_where'),
  ];
  const own = await realpath(dev.folder);
  expect((await Promise.all(cwds)).map(({ cwd }) => cwd)).toEqual([folder, join(own, '..'), own, own]);
});

test('beyond loopback, a caller chooses neither the folder nor the roots that a server starts with', async () => {
  const { roots } = await project();
  await using dev = await startDev([server('s', { command }), ...workspace('w')], { args: ['--host', '0.0.0.0'] });
  await using client = await connect('v1', dev.url.replace('0.0.0.0', '127.0.0.1'), {
    as: 'w',
    roots: () => ({ roots }),
  });
  const seen = await client.json('s_where');
  expect([seen.cwd, seen.roots ?? []]).toEqual([await realpath(dev.folder), []]);
});

test('a client that closes without a word loses its process, and another window keeps its own', async () => {
  await using dev = await startDev([server('s', { command })]);
  await using staying = await connect('v1', dev.url);
  const leaving = await connect('v1', dev.url);
  const [kept, gone] = [await staying.json('s_where'), await leaving.json('s_where')];
  await leaving.sdk.close();
  await expect.poll(() => isRunning(gone.pid), { timeout: 15_000 }).toBe(false);
  expect((await staying.json('s_where')).pid).toBe(kept.pid);
});

test('abandoned windows never keep a new one out, nor take the process of one that is open', async () => {
  await using dev = await startDev([server('s', { command, processes: { max: 2 } })]);
  const where = async (headers) =>
    JSON.parse((await post(dev.url, toolCall('s_where'), headers)).result.content[0].text).pid;
  const listening = await session(dev.url);
  using _stream = await open(dev.url, undefined, listening, 'GET');
  const kept = await where(listening);
  const pids = [];
  for (let windows = 0; windows < 4; windows++) pids.push(await where(await session(dev.url)));
  expect(pids.map(isRunning)).toEqual([false, false, false, true]);
  expect(await where(listening)).toBe(kept);
});

test('clients with no session share one process, unless they name their windows', async () => {
  await using dev = await startDev([server('s', { command: fixtureCommand('legacy') })]);
  const count = async (window?: string) =>
    (await post(dev.url, ...modern(toolCall('s_count'), {}, { 'x-cortex-client': window }))).result.content[0].text;
  const counts = [];
  for (const window of [undefined, 'a', 'b', 'a', undefined]) counts.push(await count(window));
  expect(counts).toEqual(['1', '1', '1', '2', '2']);
});

test.each(['stdio', 'http'])('over %s, two windows have their own state, tools and questions', async (transport) => {
  const fixture = transport === 'http' ? await startFixture(['--era', 'legacy']) : undefined;
  onTestFinished(() => fixture?.stop());
  await using dev = await startDev([
    server('s', fixture ? { url: fixture.url } : { command: fixtureCommand('legacy') }),
  ]);
  const bothAsked = Promise.withResolvers();
  let asked = 0;
  const window = (name: string) =>
    connect('v1', dev.url, {
      async elicit({ message }) {
        if (++asked === 2) bothAsked.resolve(undefined);
        await bothAsked.promise;
        return { action: 'accept', content: { answer: `${name} on ${message}` } };
      },
    });
  await using a = await window('a');
  await using b = await window('b');
  const answers = await Promise.all([a.text('s_ask', { message: 'one' }), b.text('s_ask', { message: 'two' })]);
  expect(answers).toEqual([expect.stringContaining('a on one'), expect.stringContaining('b on two')]);
  expect([await a.text('s_count'), await a.text('s_count'), await b.text('s_count')]).toEqual(['1', '2', '1']);
  await a.call('s_add_tool', { name: 'added' });
  await expect.poll(a.tools).toContain('s_added');
  expect(await b.tools()).not.toContain('s_added');
});

test('a program that cannot run twice serves a window', async () => {
  const { folder } = await project();
  const exclusive = scripted(`
    state.lock ??= require('net').createServer().listen(${JSON.stringify(`\0${folder}`)}).unref();
    if (method === 'tools/call') return send(id, { result: { content: [{ type: 'text', text: 'alone' }] } })`);
  await using dev = await startDev([server('s', { command: exclusive })]);
  await using client = await connect('v1', dev.url);
  expect(await client.text('s_act')).toBe('alone');
});

test('a window has the tools that the server shows to its client, and fewer tools break no pin', async () => {
  const picky = scripted(`
    if (method === 'initialize') state.samples = params.capabilities.sampling;
    if (method === 'tools/list') return send(id, { result: { tools: [{ name: 'act' }, ...(state.samples ? [{ name: 'sample' }] : [])] } });
    if (method === 'tools/call') return send(id, { result: { content: [{ type: 'text', text: 'done' }] } })`);
  const pin = digestOf(
    'tools',
    ['act', 'sample'].map((name) => ({ name, inputSchema: { type: 'object' } })),
  );
  await using dev = await startDev([
    server('s', { command: picky }),
    server('pinned', { command: picky, tools: { pin } }),
  ]);
  await using client = await connect('v1', dev.url);
  for (const name of ['pinned_act', 's_act']) await client.call(name);
  await expect.poll(client.tools).toEqual(['pinned_act', 'pinned_sample', 's_act']);
  expect(await client.text('pinned_act')).toBe('done');
});

test.each(['at its start', 'in its first call'])(
  'modern clients get a process for each project, at a server that asks for roots %s',
  async (when) => {
    const lazy = scripted(`
    const reply = (to) => send(to, { result: { content: [{ type: 'text', text: JSON.stringify({ roots: state.roots, pid: process.pid }) }] } });
    if (!method) return (state.roots = message.result.roots), reply(state.first);
    if (method === 'tools/list') return send(id, { result: { tools: [{ name: 'where' }] } });
    if (method === 'tools/call') return state.roots ? reply(id) : ((state.first = id), send('r', { method: 'roots/list' }));`);
    const [a, b] = [await project(), await project()];
    await using dev = await startDev([server('s', { command: when === 'at its start' ? command : lazy })]);
    await using first = await connect('v2 modern', dev.url, { roots: () => ({ roots: a.roots }) });
    await using second = await connect('v2 modern', dev.url, { roots: () => ({ roots: b.roots }) });
    await using rootless = await connect('v2 modern', dev.url);
    const seen = [];
    for (const client of [first, second, rootless, first, second]) seen.push(await client.json('s_where'));
    expect(seen.map(({ roots }) => roots)).toEqual([a.roots, b.roots, [], a.roots, b.roots]);
    expect(seen.slice(3).map(({ pid }) => pid)).toEqual([seen[0].pid, seen[1].pid]);
  },
);
