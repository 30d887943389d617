// Extensions that Cortex does not know cross at a server's own endpoint, where no rule could be lifted by them.
import { expect, onTestFinished, test } from 'vitest';
import { connect } from '../../testing/clients.ts';
import { server, startAdapter, startDev, workspace } from '../../testing/cortex.ts';
import { scripted } from '../../testing/servers/odd-servers.ts';
import { bearer, modern, post, rpc, session } from '../../testing/wire.ts';

const TOKEN = `ghp_${'a1B2'.repeat(9)}`;
const command = scripted(`
  Object.assign(results.initialize.capabilities, { extensions: { 'acme/jobs': {} }, experimental: { acme: {} } });
  if (method === 'initialize') state.hello = params;
  if (method === 'acme/hello') return send(id, { result: state.hello });
  if (/^(acme|TOOLS)/.test(method)) {
    send(undefined, { method: 'notifications/acme/done', params: { text: '${TOKEN}' } });
    return send(id, { result: { echoed: params, text: '${TOKEN}' } });
  }`);

test.each(['the gateway', 'an adapter'])('methods, notifications and capabilities cross %s, redacted', async (way) => {
  const adapter = way === 'an adapter' ? await startAdapter(command) : undefined;
  if (adapter) onTestFinished(adapter[Symbol.asyncDispose]);
  const spec = adapter ? { url: adapter.url } : { command };
  await using dev = await startDev([server('s', { ...spec, guardrails: { redactSecrets: true } })]);
  const url = `${dev.origin}/s/mcp`;

  await using client = await connect('v1', url);
  const { extensions, experimental } = client.sdk.getServerCapabilities();
  expect([extensions, experimental]).toEqual([{ 'acme/jobs': {} }, { acme: {} }]);
  const headers = { 'mcp-session-id': client.sdk.transport.sessionId };
  const { result } = await post(url, rpc('acme/run', { job: 1 }), headers);
  expect(result).toEqual({ echoed: { job: 1 }, text: expect.not.stringContaining(TOKEN) });
  await expect
    .poll(() => client.heard)
    .toMatchObject([{ method: 'notifications/acme/done', params: { text: result.text } }]);
  expect((await post(url, ...modern(rpc('acme/run')))).result.text).toBe(result.text);

  const capabilities = { extensions: { 'acme/jobs': { level: 2 } } };
  const hello = await post(url, rpc('acme/hello'), await session(url, {}, { capabilities }));
  expect(hello.result.capabilities).toEqual(capabilities);
  for (const [at, method] of [
    [dev.url, 'acme/run'],
    [url, 'TOOLS/call'],
    [url, 'dev.cortex/release'],
  ] as const)
    expect((await post(at, rpc(method), await session(at))).error.code).toBe(-32_601);
});

test('none of it crosses where a filter, a pin, a rule, a limit or a shared process stands', async () => {
  const specs = {
    filtered: { tools: { deny: ['drop'] } },
    pinned: { tools: { pin: `sha256:${'0'.repeat(64)}` } },
    ruled: { guardrails: { deny: [{ when: 'tool == "drop"', message: 'Not that' }] } },
    shared: { isolation: 'shared' },
    open: {},
  };
  await using dev = await startDev([
    ...Object.entries(specs).map(([name, spec]) => server(name, { command, ...spec })),
    ...workspace('all'),
    ...workspace('some', { servers: [{ name: '*', resources: { deny: ['file:///*'] } }] }),
    ...workspace('limited', { servers: [{ name: '*' }], rateLimit: { callsPerMinute: 100 } }),
  ]);
  const crosses = async (as: string, name: string) => {
    const ask = (method: string) => post(`${dev.origin}/${name}/mcp`, ...modern(rpc(method), {}, bearer(as)));
    return [(await ask('server/discover')).text.includes('acme'), (await ask('acme/run')).error?.code !== -32_601];
  };
  for (const name of Object.keys(specs))
    expect(await crosses('all', name), name).toEqual(Array(2).fill(name === 'open'));
  for (const as of ['some', 'limited']) expect(await crosses(as, 'open'), as).toEqual([false, false]);
});

test('a tool that is not listed, and a change that changes nothing, cross only where nothing is restricted', async () => {
  const hidden = scripted(`if (method === 'tools/call') {
    send(undefined, { method: 'notifications/tools/list_changed' });
    return send(id, { result: { content: [{ type: 'text', text: params.name }] } });
  }`);
  await using dev = await startDev([
    server('open', { command: hidden }),
    server('filtered', { command: hidden, tools: { deny: ['x'] } }),
  ]);
  await using open = await connect('v1', `${dev.origin}/open/mcp`);
  await using filtered = await connect('v1', `${dev.origin}/filtered/mcp`);
  await using all = await connect('v1', dev.url);
  await expect(filtered.call('hidden')).rejects.toThrow('Unknown tool');
  await expect(all.call('open_hidden')).rejects.toThrow('Unknown tool');
  await Promise.all([filtered.call('act'), all.call('open_act')]);
  expect(await open.text('hidden')).toBe('hidden');
  await expect.poll(() => open.heard).toMatchObject([{ method: 'notifications/tools/list_changed' }]);
  expect([...filtered.heard, ...all.heard]).toEqual([]);
});
