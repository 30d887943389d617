// `cortex stdio`, started by the official SDKs' clients as an agent starts it.
import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { stringify } from 'yaml';
import { formIn } from '../../gateway/oauth/testing/install.ts';
import { connect } from '../../testing/clients.ts';
import { fixtureCommand, runCortex, server, startDev, tokenOf, workspace } from '../../testing/cortex.ts';
import { isRunning, newHome } from '../../testing/home.ts';
import { freePort } from '../../testing/port.ts';
import { browserOf, startProvider } from '../../testing/provider.ts';

vi.setConfig({ testTimeout: 120_000, expect: { poll: { timeout: 30_000 } } });

const fixture = (name = 's', era = 'legacy') => server(name, { command: fixtureCommand(era) });

async function laptop(...resources) {
  const home = newHome({
    '.config/cortex/all.yaml': resources.map((one) => stringify(one)).join('---\n'),
    'a/x': '',
    'b é/x': '',
  });
  const port = String(await freePort());
  return {
    ...home,
    port,
    window: (kind, folder, options) => connect(kind, home.launch(['stdio', '--port', port], folder), options),
  };
}

describe.each(['v1', 'v2 modern'])('a %s client', (kind) => {
  test('starts one gateway for two windows, and each window has its own process in its own project', async () => {
    const own = { ...fixture('own'), metadata: { name: 'own', annotations: { 'cortex.dev/project': '../../a' } } };
    const home = await laptop(fixture(), own);
    const [a, b] = await Promise.all([home.window(kind, 'a'), home.window(kind, 'b é')]);
    await using _b = b;
    const [inA, inB] = [await a.json('s_whoami'), await b.json('s_whoami')];
    expect([inA.cwd, inB.cwd]).toEqual([join(home.path, 'a'), join(home.path, 'b é')]);
    expect(home.gateways()).toHaveLength(1);
    expect((await a.json('own_whoami')).cwd).toBe(join(home.path, 'a'));
    expect((await b.tools()).filter((name) => name.startsWith('own_'))).toEqual([]);

    await a[Symbol.asyncDispose]();
    await expect.poll(() => isRunning(inA.pid)).toBe(false);
    expect((await b.json('s_whoami')).pid).toBe(inB.pid);
  });

  test('gets questions and progress, and cancels', async () => {
    const home = await laptop(fixture());
    await using client = await home.window(kind, 'a', {
      elicit: () => ({ action: 'accept', content: { answer: 'forty-two' } }),
    });
    expect(await client.text('s_ask', { message: 'Well?' })).toContain('forty-two');
    const stop = new AbortController();
    const waiting = client.call(
      's_wait',
      { ms: 60_000, label: 'long' },
      { signal: stop.signal, onprogress: () => stop.abort() },
    );
    await expect(waiting).rejects.toThrow();
    await expect.poll(() => client.text('s_history')).toMatch(/cancel/);
  });

  test('goes on after the gateway is killed, and is told that the call under way may have run', async () => {
    const home = await laptop(fixture());
    await using client = await home.window(kind, 'a');
    const began = Promise.withResolvers();
    const waiting = client.call('s_wait', { ms: 60_000 }, { onprogress: began.resolve }).catch((error) => error);
    await began.promise;
    await home.endGateways('SIGKILL');
    expect((await waiting).message).toContain('may or may not have run');
    expect((await client.json('s_whoami')).cwd).toBe(join(home.path, 'a'));
  });
});

test('a gateway that the user starts takes the place of one in the background, and the window hears of its tools', async () => {
  const home = await laptop(fixture());
  await using client = await home.window('v1', 'a');
  await client.call('s_count');
  home.write('other.yaml', stringify(fixture('other')));
  await using dev = runCortex(['dev', '-f', join(home.path, 'other.yaml'), '--port', home.port], home.env);
  await dev.says(/Client config/);
  await expect.poll(() => client.heard.map(({ method }) => method)).toContain('notifications/tools/list_changed');
  expect(await client.text('other_count')).toBe('1');
  expect(home.gateways()).toMatchObject([{ pid: dev.child.pid }]);
});

test('lines keep their digits, bad ones are refused, and all are answered before it ends', async () => {
  const home = await laptop(fixture());
  const json = JSON.stringify('{"content":[],\r"n":12345678901234567890}');
  const input = [
    '{"jsonrpc":"2.0","id":"a","method":"initialize","params":{"protocolVersion":"2025-11-25"}}\r',
    'not json',
    '',
    `{"jsonrpc":"2.0","id":9007199254740993,"method":"tools/call","params":{"name":"s_reply_raw","arguments":{"json":${json}}}}`,
  ].join('\n');
  const { code, stdout } = await home.run(['stdio', '--port', home.port], { input });
  expect([code, ...stdout.trimEnd().split(/[\r\n]/)]).toEqual([
    0,
    expect.stringContaining('-32700'),
    expect.stringContaining('"id":"a","result"'),
    expect.stringMatching(/"id":9007199254740993.*"n":12345678901234567890/),
  ]);
});

test('the handshake fails with the cause when the files have a fault, or another program has the port', async () => {
  const home = await laptop(server('s', { comand: ['x'] }));
  await expect(home.window('v1', 'a')).rejects.toThrow(/the gateway did not start.*did you mean "command"/s);
  const paths = [];
  const other = createServer((request, response) => response.end(String(paths.push(request.url))));
  await once(other.listen(home.port, '127.0.0.1'), 'listening');
  onTestFinished(() => other.close().closeAllConnections());
  await expect(home.window('v1', 'a')).rejects.toThrow('another program listens');
  expect(paths).toEqual(['/healthz']);
});

test('with --url it shows a token, or logs in once through the browser for every later window', async () => {
  await using provider = await startProvider();
  const grant = { servers: [{ name: '*' }] };
  const files = [fixture(), workspace('staff', { ...grant, oidc: { groups: ['staff'] } })[0], ...workspace('ci')];
  await using dev = await startDev(files, provider.dev);
  const home = newHome({ browser: '#!/bin/sh\necho "$1" >>"$HOME/links"\n', links: '' });
  const window = (env) => connect('v1', home.launch(['stdio', '--url', dev.origin], '.', env));
  await using ci = await window({ CORTEX_TOKEN: tokenOf('ci') });
  expect(await ci.text('s_count')).toBe('1');
  await expect(window({ CORTEX_TOKEN: 'wrong' })).rejects.toThrow('belongs to no workspace');

  chmodSync(join(home.path, 'browser'), 0o755);
  const opening = window({ BROWSER: join(home.path, 'browser') });
  await expect.poll(() => home.read('links')).toMatch(/\n$/);
  const browser = browserOf('ada');
  const form = { form: formIn(await browser.visit(home.read('links').trim())), answer: 'allow' };
  expect((await browser.visit(`${dev.origin}/oauth/authorize`, { form })).text).toContain('close this page');
  await using ada = await opening;
  await ada.call('s_count');
  await dev.says(/ada@example.com staff → s count ok/);
  expect(await home.run(['call', '--url', dev.url, 's_greet', 'name=Ada'])).toEqual({
    code: 0,
    stdout: 'Hello, Ada!\n',
    stderr: '',
  });
  expect((await home.run(['status', '--url', dev.url])).stdout).toMatch(/^s +ready/m);
});
