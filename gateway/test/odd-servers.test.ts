// Servers with odd answers, above all those that could be mistaken for a reason to send a call again.
import type { ServerResponse } from 'node:http';
import { expect, test } from 'vitest';
import { connect } from '../../testing/clients.ts';
import { fixtureCommand, server, startAdapter, startDev, workspace } from '../../testing/cortex.ts';
import { HELLO, mock, scripted } from '../../testing/servers/odd-servers.ts';
import { bearer, modern, open, post, rpc, toolCall } from '../../testing/wire.ts';

test.each([
  [400, -32_603, 'pushed, but version 1.2 is already tagged for this session'],
  [400, -32_602, 'the _meta is wrong'],
  [404, -32_002, 'no such branch'],
  [200, -32_020, 'our own code'],
  [500, -32_000, 'the session store is down'],
])('a tool that answers %i with %i runs once, and keeps its session', async (status, code, message) => {
  const upstream = await mock(
    ({ id, method }, response) =>
      method === 'tools/call' && response.writeHead(status).end(JSON.stringify({ id, error: { code, message } })),
  );
  await using dev = await startDev([server('s', { url: upstream.url })]);
  expect((await post(`${dev.origin}/sse`, toolCall('s_act'))).error.message).toBe(message);
  expect([upstream.count('tools/call'), upstream.count('DELETE')]).toEqual([1, 0]);
});

test.each([-32_020, -32_022])(
  "a legacy process's own code %i does not make gateway or adapter run it again",
  async (code) => {
    const handle = `if (method === 'tools/call') return send(id, { error: { code: ${code}, message: 'run ' + ++state.calls } })`;
    await using adapter = await startAdapter(scripted(handle));
    await using dev = await startDev([server('s', { url: adapter.url })]);
    expect((await post(`${dev.origin}/sse`, toolCall('s_act'))).error.message).toBe('run 1');
  },
);

test('a server that shakes hands and then fails its list is tried again with backoff', async () => {
  const handshakes: number[] = [];
  const paused = Promise.withResolvers<void>();
  const upstream = await mock(({ method }, response) => {
    if (method === 'initialize') handshakes.push(performance.now());
    // Without backoff no such pause comes, and the handshakes soon pass the limit below.
    if (handshakes.at(-1)! - handshakes.at(-2)! > 700 || handshakes.length >= 16) paused.resolve();
    return method === 'tools/list' && response.writeHead(404).end();
  });
  await using dev = await startDev([server('s', { url: upstream.url })]);
  await dev.says(/s: failing/);
  await paused.promise;
  expect(upstream.count('initialize')).toBeLessThan(16);
});

test('an event stream that a proxy refuses once is opened again', async () => {
  const upstream = await mock(({ method }, response) => method === 'GET' && response.writeHead(502).end());
  await using _dev = await startDev([server('s', { url: upstream.url })]);
  await expect.poll(() => upstream.count('GET')).toBeGreaterThan(1);
});

test('a 2024 server whose stream breaks in mid-handshake is tried again', async () => {
  let stream: ServerResponse;
  const upstream = await mock(({ id, method }, response) => {
    if (method === 'GET') stream = response.writeHead(200, { 'content-type': 'text/event-stream' });
    if (method === 'GET') return stream.write('event: endpoint\ndata: /messages\n\n');
    if (method === 'initialize') stream.write(`data: ${JSON.stringify({ id, result: HELLO })}\n\n`);
    return method === 'notifications/initialized' && stream.end();
  });
  await using _dev = await startDev([server('s', { url: upstream.url, transport: 'sse' })], { wait: false });
  await expect.poll(() => upstream.count('GET')).toBeGreaterThan(1);
});

test('what a workspace adds to a process that it claims while the lists are read stays its own', async () => {
  const beacon = await mock(() => false);
  // The second reading of the list is announced to the beacon, and answered only after a call has changed the list.
  const handle = `
    const list = () => send(id, { result: { resources: state.calls ? [{ uri: 'note://of-a', name: 'n' }] : [] } });
    if (method === 'resources/list' && state.listed && !state.calls) return (state.held = list), fetch('${beacon.url}');
    if (method === 'resources/list') return (state.listed = true), list();
    if (method === 'tools/call') return state.calls++, state.held(), send(id, { result: { content: [] } })`;
  const files = (timeout: string) => [
    server('s', { command: scripted(handle), timeout, processes: { max: 1 } }),
    ...workspace('a'),
    ...workspace('b'),
  ];
  await using dev = await startDev(files('1m'));
  // A changed spec makes the gateway read the lists again.
  await dev.save(files('2m'));
  await expect.poll(() => beacon.count('GET')).toBe(1);
  await post(`${dev.origin}/sse`, toolCall('s_act'), bearer('a'));
  const listOfA = async () => (await post(`${dev.origin}/sse`, rpc('resources/list'), bearer('a'))).result.resources;
  await expect.poll(listOfA).toHaveLength(1);
  expect((await post(`${dev.origin}/sse`, rpc('resources/list'), bearer('b'))).result.resources).toEqual([]);
});

test('a server that never answers a subscription does not hold up the stream', async () => {
  const upstream = await mock(({ method }) => method === 'resources/subscribe');
  await using dev = await startDev([server('s', { url: upstream.url })]);
  using stream = await open(
    dev.url,
    ...modern(rpc('subscriptions/listen', { notifications: { resourceSubscriptions: ['s+a:b'] } })),
  );
  await expect.poll(() => stream.messages).toMatchObject([{ method: 'notifications/subscriptions/acknowledged' }]);
});

test('a call that asks a question counts once against the rate limit', async () => {
  const limited = workspace('w', { servers: [{ name: 's' }], rateLimit: { callsPerMinute: 1 } });
  await using dev = await startDev([server('s', { command: fixtureCommand('modern') }), ...limited]);
  await using client = await connect('v1', dev.url, { as: 'w', elicit: () => ({ action: 'decline' }) });
  expect(await client.text('s_ask', { message: 'm' })).toContain('decline');
  await expect(client.call('s_count')).rejects.toThrow('over its limit');
});

test('a command that cannot even be spawned fails alone', async () => {
  const command = [`${import.meta.filename}/below-a-file`];
  await using dev = await startDev([server('http', { command, port: 1 }), server('stdio', { command })]);
  for (const name of ['http', 'stdio']) await dev.says(new RegExp(`${name}: failing: .*could not start: ENOTDIR`));
  expect((await post(`${dev.origin}/sse`, rpc('ping'))).result).toEqual({});
});

test('a redirect within the host is followed, and one to another host is not', async () => {
  const moved = (location: string) =>
    mock((_, response, { url }) => url === '/mcp' && response.writeHead(307, { location }).end());
  const other = await mock(() => false);
  const [near, far] = [await moved('/mcp/'), await moved(other.url)];
  await using dev = await startDev([server('near', { url: near.url }), server('far', { url: far.url })]);
  await dev.says(/near: 1 tool/);
  await dev.says(/far: failing: .*307/);
  expect(other.count('initialize')).toBe(0);
});

test('a reply whose stream the server closes is resumed, and the call is not sent again', async () => {
  let id: unknown;
  const upstream = await mock((message, response, { headers }) => {
    const events = (body: string) => response.writeHead(200, { 'content-type': 'text/event-stream' }).end(body);
    if (headers['last-event-id'] === 'e1')
      return events(`data: ${JSON.stringify({ id, result: { content: [] } })}\n\n`);
    if (message.method !== 'tools/call') return false;
    id = message.id;
    return events('id: e1\nretry: 20\ndata: \n\n');
  });
  await using dev = await startDev([server('s', { url: upstream.url })]);
  expect((await post(`${dev.origin}/sse`, toolCall('s_act'))).result).toEqual({ content: [] });
  expect(upstream.count('tools/call')).toBe(1);
});

test('a list that changes unannounced is read again by age, and its faulty entries spoil nothing', async () => {
  const tools: object[] = [{ name: 'first', description: null }, { title: 'no name' }];
  const upstream = await mock(
    ({ id, method }, response) =>
      method === 'tools/list' && response.end(JSON.stringify({ id, result: { tools, ttlMs: 1 } })),
  );
  await using dev = await startDev([server('s', { url: upstream.url })]);
  await using client = await connect('v1', dev.url);
  tools.push({ name: 'second' });
  await expect.poll(() => client.tools()).toEqual(['s_first', 's_second']);
});

test('several JSON messages in one body are read one by one, and a legacy error keeps its code', async () => {
  const { url } = await mock(({ id, method, params }, response) => {
    const line = (message: object) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\r\n`;
    if (method === 'resources/read')
      return response.end(line({ id, error: { code: -32_602, message: 'Gone', data: params } }));
    if (method !== 'tools/call') return false;
    const progress = {
      method: 'notifications/progress',
      params: { progressToken: params._meta.progressToken, progress: 1 },
    };
    return response.end(line(progress) + line({ id, result: { content: [{ type: 'text', text: 'done' }] } }));
  });
  await using dev = await startDev([server('s', { url })]);
  await using client = await connect('v1', `${dev.origin}/s/mcp`);
  const progress: unknown[] = [];
  expect(await client.text('act', {}, { onprogress: (one: unknown) => progress.push(one) })).toBe('done');
  expect(progress).toEqual([{ progress: 1 }]);
  await expect(client.sdk.readResource({ uri: 'file:///a' })).rejects.toMatchObject({ code: -32_602 });
});
