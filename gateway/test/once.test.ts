// A call runs once, and what a server says about it reaches its own caller or nobody.
import type { ServerResponse } from 'node:http';
import { describe, expect, test } from 'vitest';
import type { Loose } from '../../testing/clients.ts';
import { server, startDev, workspace } from '../../testing/cortex.ts';
import { mock } from '../../testing/servers/odd-servers.ts';
import { bearer, open, post, rpc, session, toolCall } from '../../testing/wire.ts';

const errorBody = (id: unknown, code: number, message: string) => JSON.stringify({ id, error: { code, message } });

describe.each([false, true])('with sessions: %s', (sessions) => {
  test('a tool whose answer looks like a lost session runs once, and its session stays', async () => {
    const answers: [number, (id: number) => string][] = [
      [404, () => '{"detail":"Customer not found"}'],
      [404, () => ''],
      [405, () => 'Method Not Allowed'],
      [400, () => 'Checkout session has expired'],
      [400, () => errorBody(null, -32_000, 'Checkout session has expired')],
      [400, (id) => errorBody(id, -32_000, 'The session is not initialized')],
      [400, (id) => errorBody(id, -32_022, 'Unsupported protocol version')],
    ];
    const upstream = await mock(
      ({ id, method, params }, response) => {
        const [status, body] = answers[params?.arguments?.index] ?? [];
        return method === 'tools/call' && response.writeHead(status!).end(body!(id));
      },
      { sessions },
    );
    await using dev = await startDev([server('s', { url: upstream.url })]);
    for (const index of answers.keys()) {
      expect(await post(`${dev.origin}/sse`, toolCall('s_act', { index }))).toHaveProperty('error');
      expect(upstream.count('tools/call')).toBe(index + 1);
    }
    expect(upstream.count('DELETE')).toBe(0);
  });
});

/** A server that turns every request away, from a call with the argument `forget` until the next handshake. */
function forgetful(status: number, sessions: boolean, times = 1) {
  let forgotten = false;
  return mock(
    ({ id, method, params }, response) => {
      if (method === 'initialize') forgotten = false;
      if (params?.arguments?.forget && times-- > 0) forgotten = true;
      if (forgotten) return response.writeHead(status).end('Ungültig');
      return method === 'tools/call' && response.end(JSON.stringify({ id, result: { content: [] } }));
    },
    { sessions },
  );
}

const FORGET = toolCall('s_act', { forget: true });

test.each([400, 404])('a call is sent again when its whole session is answered %i, in any words', async (status) => {
  await using dev = await startDev([server('s', { url: (await forgetful(status, true)).url })]);
  await post(`${dev.origin}/sse`, toolCall('s_act'));
  expect(await post(`${dev.origin}/sse`, FORGET)).toHaveProperty('result');
});

test('a call that ends each session that it meets is sent again once, and never from a new session', async () => {
  const upstream = await forgetful(404, true, Infinity);
  await using dev = await startDev([server('s', { url: upstream.url })]);
  expect((await post(`${dev.origin}/sse`, FORGET)).error.message).toContain('HTTP 404');
  expect(upstream.count('tools/call')).toBe(1);

  await post(`${dev.origin}/sse`, toolCall('s_act'));
  expect((await post(`${dev.origin}/sse`, FORGET)).error.message).toContain('HTTP 404');
  expect(upstream.count('tools/call')).toBe(2 + 2);
});

test('a call that carried no session id is never sent again, and the next one finds a new handshake', async () => {
  const upstream = await forgetful(404, false);
  await using dev = await startDev([server('s', { url: upstream.url })]);
  expect((await post(`${dev.origin}/sse`, FORGET)).error.message).toContain('HTTP 404');
  expect(upstream.count('tools/call')).toBe(1);
  expect(await post(`${dev.origin}/sse`, toolCall('s_act'))).toHaveProperty('result');
});

test('a call whose headers a modern server refuses is sent again only if the tool has changed', async () => {
  const region: Loose = { type: 'string' };
  const results: Loose = {
    'server/discover': { supportedVersions: ['2026-07-28'], capabilities: { tools: {} } },
    'tools/list': { tools: [{ name: 'act', inputSchema: { type: 'object', properties: { region } } }] },
    'tools/call': { content: [] },
  };
  const upstream = await mock(
    ({ id, method }, response, { headers }) =>
      method === 'tools/call' && !headers['mcp-param-region']
        ? response.writeHead(400).end(errorBody(id, -32_020, 'a header is missing'))
        : response.end(JSON.stringify({ id, result: results[method] })),
    { sessions: false },
  );
  await using dev = await startDev([server('s', { url: upstream.url })]);
  const call = () => post(`${dev.origin}/sse`, toolCall('s_act', { region: 'eu' }));
  expect((await call()).error.message).toContain('a header is missing');
  expect(upstream.count('tools/call')).toBe(1);
  region['x-mcp-header'] = 'Region';
  expect(await call()).toHaveProperty('result');
});

test("a server that writes b's id on a's response fails a's call, and b hears nothing of it", async () => {
  const waiting = Promise.withResolvers<{ id: number; response: ServerResponse }>();
  const result = (id: number, text: string) => JSON.stringify({ id, result: { content: [{ type: 'text', text }] } });
  const upstream = await mock(
    ({ id, method, params }, response) => {
      if (method !== 'tools/call') return false;
      if (params.arguments.waits) return (waiting.resolve({ id, response }), true);
      return waiting.promise.then((other) => {
        const progress = { method: 'notifications/progress', params: { progressToken: other.id, message: 'of a' } };
        response.writeHead(200, { 'content-type': 'text/event-stream' });
        response.write(`data: ${JSON.stringify(progress)}\n\ndata: ${result(other.id, 'of a')}\n\n`);
      });
    },
    { sessions: false },
  );
  const files = [server('s', { url: upstream.url, timeout: '10s' }), ...workspace('a'), ...workspace('b')];
  await using dev = await startDev(files);
  const waits = rpc('tools/call', { name: 's_act', arguments: { waits: true }, _meta: { progressToken: 1 } });
  const ofB = open(dev.url, waits, await session(dev.url, bearer('b')));
  const { id, response } = await waiting.promise;

  const ofA = await post(`${dev.origin}/sse`, toolCall('s_act'), bearer('a'));
  expect(ofA.error.message).toContain("the server answered with another request's id");
  response.end(result(id, 'of b'));
  await (
    await ofB
  ).text;
  expect((await ofB).messages).toMatchObject([{ result: { content: [{ text: 'of b' }] } }]);
});
