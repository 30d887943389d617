import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { connect } from '../../testing/clients.ts';
import { REPOSITORY, cortex, fixtureCommand, runCortex, server, startDev, workspace } from '../../testing/cortex.ts';
import { post, rpc, toolCall } from '../../testing/wire.ts';
import { freePort } from '../../testing/port.ts';

const EVERYTHING = [process.execPath, join(REPOSITORY, 'node_modules/.bin/mcp-server-everything')];
const fenced = process.env.CORTEX_LOOPBACK_ONLY === '1';

test.runIf(fenced)('the quickstart runs with no internet, and prints a config that works', async () => {
  const args = ['dev', '-f', join(REPOSITORY, 'examples/quickstart'), '--port', '0'];
  await using dev = runCortex(args, { XDG_STATE_HOME: join(tmpdir(), 'cortex-test-state') });
  await dev.says(/McpServer everything: 17 tools/);
  const [config] = await dev.says(/\{"mcpServers.*/);
  await using client = await connect('v1', JSON.parse(config).mcpServers.cortex.url);
  expect(await client.text('everything_echo', { message: 'hello' })).toBe('Echo: hello');
});

test.runIf(fenced)('a stdio server, an HTTP server and a workspace work as they do in a cluster', async () => {
  const port = await freePort();
  const guardrails = { rewriteLoopback: 'host.docker.internal' };
  await using dev = await startDev([
    server('stdio', { command: EVERYTHING, guardrails }),
    server('http', {
      command: EVERYTHING,
      args: ['streamableHttp'],
      port,
      env: [{ name: 'PORT', value: String(port) }],
    }),
    server('own', { command: EVERYTHING, guardrails: { rewriteLoopback: 'caller' } }),
    server('podded', {
      command: EVERYTHING,
      env: [{ name: 'IP', valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } }],
    }),
    ...workspace('laptop'),
  ]);
  await using client = await connect('v1', dev.url, { as: 'laptop' });
  const message = 'http://localhost:3000/a';
  expect(await client.text('stdio_echo', { message })).toBe('Echo: http://host.docker.internal:3000/a');
  expect(await client.text('http_echo', { message })).toBe(`Echo: ${message}`);
  expect(await client.text('own_echo', { message })).toBe(`Echo: ${message}`);
  expect((await post(dev.url, rpc('ping'))).status).toBe(401);
  expect(dev.output()).toContain('McpServer podded: needs a cluster');
});

test('an HTTP program is started again when it dies, and a port that is taken is named', async () => {
  const port = await freePort();
  const command = [...fixtureCommand('modern'), '--transport', 'http', '--port', String(port)];
  await using dev = await startDev([server('s', { command, port })]);
  const call = (name: string) => post(`${dev.origin}/sse`, toolCall(name));
  await call('s_exit');
  await dev.says(/s: failing/);
  await expect.poll(async () => (await call('s_count')).result?.content[0].text).toBe('1');
  await dev.save([server('s', { command, port }), server('second', { command, port })]);
  await dev.says(new RegExp(`second: failing: another program already listens on port ${port}`));
});

test.each([
  [server('a', { comand: ['x'] }), '-:6: McpServer a: spec.comand: unknown field; did you mean "command"?'],
  [
    server('a', { command: ['x'], url: 'https://example.com' }),
    '-:6: McpServer a: spec.command: url and command exclude each other',
  ],
  [server('a'.repeat(60), { command: ['x'] }), 'metadata.name must be at most 40 characters'],
  [server('sse', { command: ['x'] }), 'metadata.name is reserved'],
])('a faulty resource is refused, with its field (%#)', async (resource, words) => {
  expect(await cortex(['dev', '-f', '-', '--port', '0'], stringify(resource))).toEqual({
    code: 1,
    output: expect.stringContaining(words),
  });
});

test('a save restarts only what it changed, and a faulty save changes nothing', async () => {
  const [kept, command] = [server('kept', { command: fixtureCommand('legacy') }), fixtureCommand('modern')];
  await using dev = await startDev([kept, server('changed', { command })]);
  await using client = await connect('v1', dev.url);
  await client.call('kept_count');
  await dev.save('kind: [McpServer');
  await dev.says(/all\.yaml:1: .*\nThe last good files stay in effect/);
  await dev.save([kept, server('changed', { command, env: [{ name: 'NEW', value: 'set' }] })]);
  await expect.poll(async () => (await client.json('changed_whoami')).env.NEW).toBe('set');
  expect(await client.text('kept_count')).toBe('2');
});

test('a workspace with no token of its own gets one, which is the same at the next start', async () => {
  const tokens = [];
  for (let starts = 0; starts < 2; starts++) {
    await using dev = await startDev([workspace('w')[0]!]);
    const [authorization] = await dev.says(/Bearer cortex_[\w-]+/);
    expect((await post(`${dev.origin}/sse`, rpc('ping'), { authorization })).status).toBe(200);
    tokens.push(authorization);
  }
  expect(tokens[0]).toBe(tokens[1]);
});

test('a workspace that is left out a second time is reported again', async () => {
  const suspended = workspace('w', { suspend: true });
  await using dev = await startDev([...workspace('other'), ...suspended]);
  await dev.save([...workspace('other'), ...workspace('w')]);
  await dev.says(/Client config for workspace w/);
  await dev.save([...workspace('other'), ...suspended]);
  await expect.poll(() => dev.output().match(/AgentWorkspace w: suspended/g)).toHaveLength(2);
});

test('beyond loopback, dev does not start without a workspace', async () => {
  const { code, output } = await cortex(
    ['dev', '-f', '-', '--host', '0.0.0.0'],
    stringify(server('a', { command: ['x'] })),
  );
  expect([code, output]).toEqual([1, expect.stringContaining('add an AgentWorkspace')]);
});

test('it says which servers are not held to their egress', async () => {
  const command = fixtureCommand('legacy');
  await using dev = await startDev([
    server('listed', { command, egress: { hosts: ['api.example.com'] } }),
    server('closed', { command, egress: { internet: false } }),
    server('suspended', { command, egress: { internet: false }, suspend: true }),
    server('open', { command }),
  ]);
  expect(dev.output().match(/\w+(?=: spec.egress applies only in a cluster)/g)).toEqual(['listed', 'closed']);
});
