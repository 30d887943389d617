// Payloads that must arrive as they were sent, and input that must be refused.
import { connect as dial } from 'node:net';
import { PassThrough } from 'node:stream';
import { request } from 'undici';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { LIMITS } from '../../mcp/protocol/limits.ts';
import { startFixture } from '../../testing/fixture.ts';
import type { Loose } from '../../testing/clients.ts';
import { fixtureCommand, server, startAdapter, startDev, tokenOf, workspace, type Dev } from '../../testing/cortex.ts';
import { bearer, modern, open, post, rpc, session, toolCall } from '../../testing/wire.ts';

const MiB = 1024 * 1024;
const SERVERS = ['stdio', 'events', 'json', 'adapted'];
let dev: Dev;
let others: Loose[];
const once = (body: object | string | Buffer, headers = {}) =>
  post(`${dev.origin}/sse`, body, { ...bearer('w'), ...headers });

beforeAll(async () => {
  others = await Promise.all([
    startFixture(['--era', 'legacy', '--replies', 'sse']),
    startFixture(['--era', 'modern', '--replies', 'json']),
    startAdapter(fixtureCommand('legacy')),
  ]);
  const guardrails = { rewriteLoopback: 'elsewhere' };
  const remote = SERVERS.slice(1).map((name, at) => server(name, { url: others[at].url, guardrails }));
  const files = [
    server('stdio', { command: fixtureCommand('legacy'), guardrails }),
    ...remote,
    ...workspace('w'),
    ...workspace('other'),
  ];
  dev = await startDev(files, { args: ['--allow-origin', 'https://app.example', '--allow-host', 'cortex.example'] });
});
afterAll(() => Promise.all([dev, ...others].map((one) => one.stop())));

describe.each(SERVERS)('through the %s server', (name) => {
  const NUMBERS = '[9007199254740993,1.0,-0,1e400,0.1000000000000000055511]';

  test('numbers keep their digits on the way in, also past a rewrite, and so does the id', async () => {
    const params = `{"name":"${name}_echo_raw","arguments":{"n":${NUMBERS},"url":"http://localhost:1"}}`;
    const { text, result } = await once(
      `{"jsonrpc":"2.0","id":18446744073709551615,"method":"tools/call","params":${params}}`,
    );
    expect(result.content[0].text).toContain(`{"n":${NUMBERS},"url":"http://elsewhere:1"}`);
    expect(text).toContain('"id":18446744073709551615,');
  });

  test.each([false, true])(
    'a result keeps its bytes when a chunk ends inside a character (id last: %s)',
    async (idLast) => {
      const content = String.raw`[{"type":"text","text":"😀\u00e9 \"id\":1}"},{"type":"resource_link","name":"n","uri":"a:b","size":1.0}]`;
      const json = `{"content":${content},"structuredContent":{"id":7,"n":${NUMBERS}}}`;
      const call = toolCall('reply_raw', { json, idLast, splitAt: json.indexOf('😀') + 2 });
      expect((await post(`${dev.origin}/${name}/sse`, call, bearer('w'))).text).toBe(
        `{"jsonrpc":"2.0","id":1,"result":${json}}`,
      );
      const federated = await once(toolCall(`${name}_reply_raw`, { json, idLast }));
      expect(federated.text).toContain(`"uri":"${name}+a:b","size":1.0}],"structuredContent":{"id":7,"n":${NUMBERS}}`);
    },
  );

  test('32 MiB pass in each direction', async () => {
    const text = 'é'.repeat(16 * MiB);
    expect((await once(toolCall(`${name}_echo_raw`, { text }))).result.content[0].text.includes(text)).toBe(true);
  });

  test('a result that is too large, or no JSON, fails its own call alone', async () => {
    const beside = once(toolCall(`${name}_wait`, { ms: 300, label: 'unharmed' }));
    expect((await once(toolCall(`${name}_big`, { bytes: LIMITS.messageBytes + MiB }))).error.message).toContain(
      'limit of 48 MiB',
    );
    expect((await once(toolCall(`${name}_reply_raw`, { json: '{"content":[' }))).error.message).toContain(
      'not JSON-RPC',
    );
    expect((await beside).text).toContain('unharmed');
  });
});

test('a result that was written over several lines survives an event stream', async () => {
  const call = toolCall('json_reply_raw', { json: '{"content":\r\n[\n],"resultType":"complete"}' });
  const answer = await post(dev.url, ...modern(call, {}, { ...bearer('w'), accept: 'text/event-stream' }));
  expect(answer).toMatchObject({ headers: { 'content-type': 'text/event-stream' }, result: { content: [] } });
});

test.each([
  ['nothing', ' ', -32_700, 'not valid JSON'],
  ['half a message', '{"jsonrpc":', -32_700, 'not valid JSON'],
  ['Latin-1', Buffer.from('{"a":"é"}', 'latin1'), -32_700, 'utf-8'],
  ['deep nesting', '['.repeat(1_000_000), -32_700, 'nested more than 256'],
  ['too many values', `[${'0,'.repeat(LIMITS.messageValues)}0]`, -32_600, 'limit of 1000000 values'],
  ['a number', '7', -32_600, 'must be an object'],
  ['no version', { id: 1, method: 'ping' }, -32_600, '"jsonrpc"'],
  ['a null id', rpc('ping', {}, null), -32_600, '"id"'],
  ['no method', { jsonrpc: '2.0', id: 1 }, -32_600, 'no method'],
  ['a list as params', rpc('ping', []), -32_602, '"params"'],
  ['no tool name', rpc('tools/call'), -32_602, '"name"'],
  ['text as arguments', rpc('tools/call', { name: 'stdio_count', arguments: '{}' }), -32_602, '"arguments"'],
  ['a foreign cursor', rpc('tools/list', { cursor: 'x' }), -32_602, 'cursor'],
  ['a method of Object', rpc('constructor'), -32_601, 'constructor'],
])('%s gets an error that names the cause', async (_, body, code, words) => {
  expect((await once(body)).error).toMatchObject({ code, message: expect.stringContaining(words) });
});

test('a byte order mark and a charset do no harm, and another type of body is refused', async () => {
  const ping = JSON.stringify(rpc('ping'));
  expect((await once(`\uFEFF${ping}`, { 'content-type': 'application/json; charset=utf-8' })).result).toEqual({});
  expect(await once(ping, { 'content-type': 'text/plain' })).toMatchObject({ status: 415, error: { code: -32_600 } });
});

/** Sends the head of a request, and reads nothing. */
function begin(body: string, length = body.length) {
  const socket = dial(Number(new URL(dev.origin).port), '127.0.0.1').on('error', () => {});
  const head = [
    'POST /sse HTTP/1.1',
    'host: localhost',
    `authorization: Bearer ${tokenOf('w')}`,
    'content-type: application/json',
  ];
  socket.write(`${head.join('\r\n')}\r\ncontent-length: ${length}\r\n\r\n${body}`);
  return socket;
}

test('a message past the limit is refused before it is sent', async () => {
  const answer = (await begin('', LIMITS.messageBytes + 1).toArray()).join('');
  expect(answer).toMatch(/^HTTP\/1.1 413.*limit of 48 MiB/s);
});

test('a workspace that reads none of its replies is refused more, and others are not', async () => {
  const sockets = [];
  for (let held = 0; (await once(toolCall('json_count'))).error === undefined; held++) {
    expect(held).toBeLessThan(8);
    const socket = begin(JSON.stringify(toolCall('json_big', { bytes: 40 * MiB })));
    await new Promise((resolve) => socket.once('readable', resolve));
    sockets.push(socket);
  }
  expect((await once(toolCall('json_count'))).error.message).toContain('unread replies');
  expect((await once(toolCall('json_count'), bearer('other'))).result).toBeDefined();
  for (const socket of sockets) socket.destroy();
  await expect.poll(async () => (await once(toolCall('json_count'))).result).toBeDefined();
});

test('uploads of no declared length count against the limit as they come', async () => {
  const [bodies, piece] = [[1, 2, 3, 4].map(() => new PassThrough()), Buffer.alloc(40 * MiB, ' ')];
  const headers = { ...bearer('w'), 'content-type': 'application/json' };
  const answers = bodies.map((body) =>
    request(`${dev.origin}/sse`, { method: 'POST', headers, body }).then(
      async (response) => ((await response.body.json()) as Loose).result,
      // The refusal closes the connection, which a client that is still writing may notification first.
      () => undefined,
    ),
  );
  for (const body of bodies) body.write(piece);
  expect(await Promise.race(answers)).toBeUndefined();
  for (const body of bodies) body.end(JSON.stringify(rpc('ping')));
  expect((await Promise.all(answers)).filter(Boolean)).toEqual([{}, {}, {}]);
});

test('replies to calls that began before their caller stopped reading are dropped past the limit', async () => {
  const sockets = Array.from({ length: 6 }, () => begin(JSON.stringify(toolCall('stdio_big', { bytes: 40 * MiB }))));
  const heads = await Promise.all(
    sockets.map((socket) => new Promise((resolve) => socket.once('readable', () => resolve(String(socket.read()))))),
  );
  expect(heads.filter((head) => String(head).includes('the call was run, but its reply was dropped'))).toHaveLength(2);
  for (const socket of sockets) socket.destroy();
  await expect.poll(async () => (await once(toolCall('json_count'))).result).toBeDefined();
});

test('calls past the limit in flight are refused, and a cancellation still gets through', async () => {
  const headers = await session(dev.url, bearer('w'), { protocolVersion: '2025-03-26' });
  const batch = (from: number) =>
    Array.from({ length: 100 }, (_, at) => toolCall('stdio_wait', { ms: 25_000, label: '' }, from + at));
  const batches = Array.from({ length: 21 }, (_, at) => post(dev.url, batch(at * 100), headers));
  await expect.poll(async () => (await once(toolCall('stdio_count'))).error?.message).toContain('2048 calls in flight');
  expect((await once(toolCall('json_count'), bearer('other'))).result).toBeDefined();
  await open(dev.url, undefined, headers, 'DELETE');
  await Promise.all(batches);
  expect((await once(toolCall('stdio_count'))).result).toBeDefined();
});

test('foreign hosts and origins are refused, and an allowed origin gets CORS', async () => {
  const status = async (headers: object) => (await once(rpc('ping'), headers)).status;
  expect(await status({ host: 'rebound.example' })).toBe(403);
  expect(await status({ origin: 'http://localhost:3000' })).toBe(403);
  expect(await status({ origin: 'null' })).toBe(403);
  expect(await status({ host: 'Cortex.Example:443' })).toBe(200);

  const origin = 'https://app.example';
  const asks = {
    origin,
    'access-control-request-method': 'POST',
    'access-control-request-headers': 'authorization,mcp-param-a',
  };
  const allowed = { 'access-control-allow-origin': origin };
  expect((await open(dev.url, undefined, asks, 'OPTIONS')).headers).toMatchObject({
    ...allowed,
    'access-control-allow-headers': 'authorization,mcp-param-a',
  });
  expect((await once(rpc('ping'), { origin })).headers).toMatchObject(allowed);
  expect(await post(dev.url, rpc('ping'), { origin })).toMatchObject({ status: 401, headers: allowed });
});
