// REST APIs as servers, through `cortex dev`.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { CLIENT_KINDS, connect, type Loose } from '../../../testing/clients.ts';
import { server, startDev } from '../../../testing/cortex.ts';
import { startHosted } from '../../connections/testing/hosted.ts';

const posting = (operationId: string, type: string, schema: object) => ({
  post: { operationId, requestBody: { content: { [type]: { schema } } } },
});
const file = { type: 'string', format: 'binary' };
const DESCRIPTION = JSON.stringify({
  openapi: '3.0.3',
  servers: [{ url: 'http://127.0.0.1:1/ignored' }],
  paths: {
    '/pages/{name}': { get: { operationId: 'page' }, delete: { operationId: 'drop' }, trace: {} },
    '/json': posting('json', 'application/json', { type: 'object' }),
    '/form': posting('form', 'application/x-www-form-urlencoded', { type: 'object' }),
    '/upload': posting('upload', 'multipart/form-data', { properties: { photo: file, note: { type: 'string' } } }),
    '/bytes': posting('bytes', 'image/png', file),
  },
});
const BYTES = Buffer.from([0, 255, 13, 10]);
const PAGES: Record<string, [number, object, (string | Buffer)?]> = {
  json: [200, { 'content-type': 'application/json', link: '</next>; rel="next"' }, '{"id":9007199254740993}'],
  latin: [200, { 'content-type': 'text/plain; charset=iso-8859-1' }, Buffer.from('café', 'latin1')],
  image: [200, { 'content-type': 'image/png' }, BYTES],
  pdf: [200, { 'content-type': 'application/pdf' }, BYTES],
  empty: [204, {}],
  missing: [404, { 'content-type': 'application/json' }, '{"detail":"No such customer"}'],
  closed: [401, { 'www-authenticate': 'Bearer' }, 'Log in'],
  moved: [302, { location: '/api/pages/latin' }],
  away: [302, { location: 'http://127.0.0.1:1/' }],
};

async function startApi(admits = (_request: IncomingMessage) => true) {
  const seen: Loose[] = [];
  async function answer(request: IncomingMessage, response: ServerResponse) {
    const { method, url = '', headers } = request;
    seen.push({ method, url, headers, body: await buffer(request) });
    if (url === '/openapi.json') return response.end(DESCRIPTION);
    const [status, own, body] = admits(request) ? (PAGES[url.split('/').at(-1)!] ?? [404, {}]) : [401, {}];
    return response.writeHead(status, own as Loose).end(body);
  }
  const listener = createServer((request, response) => void answer(request, response)).listen(0, '127.0.0.1');
  await once(listener, 'listening');
  onTestFinished(() => listener.close().closeAllConnections());
  const origin = `http://127.0.0.1:${(listener.address() as AddressInfo).port}`;
  return { seen, spec: { url: `${origin}/api`, openapi: { url: `${origin}/openapi.json` } } };
}

const headers = [{ name: 'X-Api-Key', value: 'the key' }];

test('every kind of client calls an API, whose replies arrive whole and whose errors a model can read', async () => {
  const { spec, seen } = await startApi();
  await using dev = await startDev([server('api', spec)]);
  for (const kind of CLIENT_KINDS) {
    await using one = await connect(kind, dev.url);
    expect(await one.tools()).toEqual(['page', 'drop', 'json', 'form', 'upload', 'bytes'].map((name) => `api_${name}`));
    expect(await one.text('api_page', { name: 'json' })).toBe('{"id":9007199254740993}');
  }
  await using client = await connect('v1', dev.url);
  const page = async (name: string) => {
    const { content, isError } = await client.call('api_page', { name });
    return [...content.map((block: Loose) => block.text ?? block.data ?? block.resource.blob), isError].join('|');
  };
  seen.length = 0;
  expect(await Promise.all(Object.keys(PAGES).map(page))).toEqual([
    '{"id":9007199254740993}|HTTP 200 OK\nlink: </next>; rel="next"|',
    'café|',
    'AP8NCg==|',
    'AP8NCg==|',
    'HTTP 204 No Content|',
    'HTTP 404 Not Found|{"detail":"No such customer"}|true',
    'HTTP 401 Unauthorized|Log in|true',
    'café|',
    'HTTP 302 Found\nlocation: http://127.0.0.1:1/|true',
  ]);
  expect(seen).toHaveLength(Object.keys(PAGES).length + 1);
  expect(dev.output()).toContain('does not send TRACE');
});

test('a body goes as JSON, a form, a multipart form or bytes', async () => {
  const { spec, seen } = await startApi();
  await using dev = await startDev([server('api', spec)]);
  await using client = await connect('v1', dev.url);
  const sent = async (tool: string, body: unknown) => {
    await client.call(`api_${tool}`, { body });
    return new Response(seen.at(-1).body, { headers: { 'content-type': seen.at(-1).headers['content-type'] } });
  };
  expect(await (await sent('json', { id: JSON.rawJSON('9007199254740993') })).text()).toBe('{"id":9007199254740993}');
  expect(await (await sent('form', { a: 'x&y', b: [1, 2] })).text()).toBe('a=x%26y&b=1&b=2');
  expect(Buffer.from(await (await sent('bytes', BYTES.toString('base64'))).bytes())).toEqual(BYTES);
  const form: Loose = await (await sent('upload', { photo: BYTES.toString('base64'), note: 'é' })).formData();
  expect([Buffer.from(await form.get('photo').bytes()), form.get('note')]).toEqual([BYTES, 'é']);
  expect(await client.text('api_bytes', { body: 'not base64!' })).toBe('"body" must be text in base64.');
});

test("filters, rules and overrides hold, and the server's headers go only to its own origin", async () => {
  const [api, elsewhere] = [await startApi(), await startApi()];
  const tools = { deny: ['drop'], overrides: [{ name: 'page', as: 'menu', arguments: { name: 'latin' } }] };
  const guardrails = { deny: [{ when: '!annotations.readOnlyHint', message: 'Read only.' }] };
  await using dev = await startDev([
    server('api', { ...api.spec, openapi: elsewhere.spec.openapi, headers, tools, guardrails }),
  ]);
  await using client = await connect('v1', dev.url);
  await expect(client.call('api_drop', { name: 'a' })).rejects.toThrow('Unknown tool');
  expect([await client.text('api_json'), await client.text('api_menu')]).toEqual(['Read only.', 'café']);
  const keys = [api, elsewhere].map(({ seen }) => seen.map((request) => request.headers['x-api-key']));
  expect(keys).toEqual([['the key'], [undefined]]);
});

test('a description in a ConfigMap follows a save, and one that cannot be read is named with its cause', async () => {
  const { spec } = await startApi();
  const resources = (text: string) => [
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'apis' }, data: { text } },
    server('api', { url: spec.url, openapi: { configMapKeyRef: { name: 'apis', key: 'text' } } }),
    server('absent', { url: spec.url, openapi: { url: `${spec.url}/absent` } }),
  ];
  await using dev = await startDev(resources('<html>'));
  await dev.says(/OpenAPI description cannot be read: it has no field "swagger"/);
  await dev.says(/answered HTTP 404/);
  await dev.save(resources(DESCRIPTION));
  await using client = await connect('v1', dev.url);
  await expect.poll(client.tools).toContain('api_page');
});

test('with oauth, a refused token is replaced, and only a request that changes nothing is sent again', async () => {
  using hosted = await startHosted({
    clients: [
      {
        grant_types: ['client_credentials'],
        redirect_uris: [],
        response_types: [],
        client_id: 'a',
        client_secret: 'the-secret',
      },
    ],
  });
  let refused = 0;
  const { spec, seen } = await startApi(
    ({ headers: { authorization } }) => hosted.seen.issued.indexOf(authorization?.slice(7) ?? '') >= refused,
  );
  const oauth = {
    grant: 'clientCredentials',
    issuer: hosted.issuer,
    clientId: 'a',
    clientSecretFrom: { secretKeyRef: { name: 'app', key: 'SECRET' } },
  };
  await using dev = await startDev([server('api', { ...spec, oauth })], { env: { SECRET: 'the-secret' } });
  await using client = await connect('v1', dev.url);
  expect(await client.text('api_page', { name: 'latin' })).toBe('café');
  refused = 1;
  expect(await client.text('api_page', { name: 'latin' })).toBe('café');
  refused = 99;
  await expect(client.call('api_drop', { name: 'empty' })).rejects.toThrow('unavailable');
  expect(seen.filter(({ method }) => method === 'DELETE')).toHaveLength(1);
});
