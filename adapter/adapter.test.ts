import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { CLIENT_KINDS, connect } from '../testing/clients.ts';
import { folderWith } from '../testing/command.ts';
import { cortex, fixtureCommand, startAdapter, tokenOf } from '../testing/cortex.ts';
import { silentPort } from '../testing/servers/silent-port.ts';
import { bearer, open, post, rpc, session, toolCall } from '../testing/wire.ts';

test.each(['legacy', 'modern'])('every kind of client reaches one and the same %s process', async (era) => {
  await using adapter = await startAdapter(fixtureCommand(era));
  for (const [at, kind] of CLIENT_KINDS.entries()) {
    await using client = await connect(kind, adapter.url, {
      elicit: () => ({ action: 'accept', content: { answer: kind } }),
    });
    expect(await client.text('count')).toBe(String(at + 1));
    expect(await client.text('ask', { message: 'which?' })).toContain(kind);
  }
  expect((await fetch(`${adapter.origin}/readyz`)).status).toBe(200);
});

test('beyond loopback it does not start without a token', async () => {
  const { code, output } = await cortex([
    'adapter',
    '--host',
    '0.0.0.0',
    '--port',
    '0',
    '--',
    ...fixtureCommand('legacy'),
  ]);
  expect([code, output]).toEqual([1, expect.stringContaining('CORTEX_TOKEN')]);
});

test('on :: it answers over IPv4 and IPv6, and prints an address that parses', async () => {
  await using adapter = await startAdapter(fixtureCommand('legacy'), ['--host', '::'], { CORTEX_TOKEN: tokenOf('a') });
  const { port } = new URL(adapter.origin);
  for (const host of ['127.0.0.1', '[::1]']) expect((await fetch(`http://${host}:${port}/healthz`)).status).toBe(200);
});

test('it demands its token, and keeps it from the child', async () => {
  await using adapter = await startAdapter(fixtureCommand('legacy'), [], {
    CORTEX_TOKEN: tokenOf('gateway'),
    OWN: 'kept',
  });
  const whoami = (as?: string) => post(`${adapter.origin}/sse`, toolCall('whoami'), bearer(as));
  expect([(await whoami()).status, (await whoami('other')).status]).toEqual([401, 401]);
  const { env } = JSON.parse((await whoami('gateway')).result.content[0].text);
  expect(env.OWN).toBe('kept');
  expect(env).not.toHaveProperty('CORTEX_TOKEN');
  expect((await fetch(`${adapter.origin}/healthz`)).status).toBe(200);
});

test('on SIGTERM it turns unready, and answers the calls that are running', async () => {
  const adapter = await startAdapter(fixtureCommand('legacy'));
  const headers = {
    'mcp-session-id': (await post(adapter.url, rpc('initialize', { protocolVersion: '2025-11-25' }))).headers[
      'mcp-session-id'
    ],
  };
  const call = rpc('tools/call', {
    name: 'wait',
    arguments: { ms: 2500, label: 'answered' },
    _meta: { progressToken: 1 },
  });
  const running = await open(adapter.url, call, headers);
  const stopped = adapter.stop();
  await expect.poll(async () => (await fetch(`${adapter.origin}/readyz`)).status).toBe(503);
  expect(await running.text).toContain('answered');
  expect(await stopped).toBe(0);
});

test('after SIGTERM it serves for as long as a proxy that lags goes on sending to it', async () => {
  const adapter = await startAdapter(fixtureCommand('legacy'));
  const headers = await session(adapter.url);
  const wait = (ms) => rpc('tools/call', { name: 'wait', arguments: { ms, label: 'ok' }, _meta: { progressToken: 1 } });
  const running = await open(adapter.url, wait(1000), headers);
  const stopped = adapter.stop();
  await expect.poll(async () => (await fetch(`${adapter.origin}/readyz`)).status).toBe(503);
  for (let count = 0; count < 8; count++) {
    expect(await (await open(adapter.url, wait(0), headers)).text).toContain('ok');
    await sleep(300);
  }
  expect([await running.text, await stopped]).toEqual([expect.stringContaining('ok'), 0]);
});

test.each([
  [[process.execPath, '-e', 'console.error("set API_KEY"); process.exit(2)'], 'exited with code 2: set API_KEY'],
  [['cat'], 'refused the MCP handshake'],
])('it ends with the cause when %j never works', async (command, cause) => {
  expect(await cortex(['adapter', '--port', '0', '--', ...command])).toEqual({
    code: 1,
    output: expect.stringContaining(cause),
  });
});

describe.runIf(process.platform === 'linux')('a program that does not answer', { timeout: 90_000 }, () => {
  const run = (flags: string[], command: string[]) =>
    cortex(['adapter', '--port=0', '--isolation=shared', ...flags, '--', ...command]);

  test('is quoted', async () => {
    const { output } = await run(['--startup-timeout=2000'], ['sh', '-c', 'echo "Enter your key:" >&2; sleep 600']);
    expect(output).toContain('gives it longer: Enter your key:');
  });

  test.for([
    ['127.0.0.1', '127.0.0.1'],
    ['::1', '[::1]'],
  ])('is shown to be waiting for %s, also where a child of it is', async ([host, shown]) => {
    using silent = await silentPort(host);
    const command = ['sh', '-c', `"$0" -e "net.connect(${silent.port}, '${host}')"; exit`, process.execPath];
    const { output } = await run(['--startup-timeout=8000'], command);
    expect(output).toContain(`gives it longer: no answer comes from ${shown}:${silent.port}`);
  });

  test('is not waited for to the end, if it is npx and its registry is silent', async () => {
    using silent = await silentPort('127.0.0.1');
    const registry = `127.0.0.1:${silent.port}`;
    expect(await run([], ['npx', '-y', `--cache=${folderWith({})}`, `--registry=http://${registry}`, 'any'])).toEqual({
      code: 1,
      output: expect.stringContaining(`npx cannot reach its registry: no answer comes from ${registry}`),
    });
  });
});
