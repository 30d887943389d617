import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseExact } from '../../../json/exact.ts';
import { convert } from './convert/tools.ts';
import { requestOf } from './request.ts';

function senderOf(paths: object, base = '/v1', version: object = { openapi: '3.0.3' }) {
  const api = convert(Buffer.from(JSON.stringify({ ...version, paths })), { header: ['x-api-key'], query: ['key'] });
  return (args: object, tool = 'op') => Promise.try(requestOf, api, api.operations.get(tool), base, args);
}

const withParameter = (parameter: object, path = '/{color}') =>
  senderOf({ [path]: { get: { operationId: 'op', parameters: [{ name: 'color', ...parameter }] } } }, '/');
const VALUES = ['blue', ['blue', 'black'], { R: 1, G: 2 }];

test.for([
  ['path', 'simple', false, '/blue /blue,black /R,1,G,2'],
  ['path', 'simple', true, '/blue /blue,black /R=1,G=2'],
  ['path', 'label', false, '/.blue /.blue,black /.R,1,G,2'],
  ['path', 'label', true, '/.blue /.blue.black /.R=1.G=2'],
  ['path', 'matrix', false, '/;color=blue /;color=blue,black /;color=R,1,G,2'],
  ['path', 'matrix', true, '/;color=blue /;color=blue;color=black /;R=1;G=2'],
  ['query', undefined, undefined, '/?color=blue /?color=blue&color=black /?R=1&G=2'],
  ['query', 'form', false, '/?color=blue /?color=blue,black /?color=R,1,G,2'],
  ['query', 'spaceDelimited', false, '/?color=blue /?color=blue%20black /?color=R%201%20G%202'],
  ['query', 'pipeDelimited', false, '/?color=blue /?color=blue%7Cblack /?color=R%7C1%7CG%7C2'],
  ['query', 'deepObject', true, '/?color=blue /?color%5B0%5D=blue&color%5B1%5D=black /?color%5BR%5D=1&color%5BG%5D=2'],
])('a parameter in the %s with the style %s and explode %s', async ([place, style, explode, expected]) => {
  const send = withParameter({ in: place, style, explode }, place === 'path' ? '/{color}' : '/');
  const paths = await Promise.all(VALUES.map(async (color) => (await send({ color })).path));
  expect(paths.join(' ')).toBe(expected);
});

test.for([
  [undefined, '/?a=1,2'],
  ['multi', '/?a=1&a=2'],
  ['pipes', '/?a=1%7C2'],
])("Swagger's collectionFormat %s", async ([collectionFormat, expected]) => {
  const parameters = [{ name: 'a', in: 'query', type: 'array', items: { type: 'integer' }, collectionFormat }];
  const send = senderOf({ '/': { get: { operationId: 'op', parameters } } }, '/', { swagger: '2.0' });
  expect((await send({ a: [1, 2] })).path).toBe(expected);
});

const parameters = [
  { name: 'id', in: 'query' },
  { name: 'filter', in: 'query' },
  { name: 'KEY', in: 'query' },
  { name: 'text', in: 'query', schema: { type: 'string' } },
  ...['X-Note', 'Host', 'Authorization', 'X_Api_Key', 'X-Forwarded-For'].map((name) => ({ name, in: 'header' })),
];
const send = senderOf(
  {
    '/users/{id}': { get: { operationId: 'op', parameters } },
    '/users/me': { get: {} },
    '/users/{id}:purge': { get: {} },
    '/users/{id}/keys': { get: {} },
  },
  '/v1/?key=secret',
);

test('numbers keep their digits, and two parameters of one name are two arguments', async () => {
  const { path } = await send(parseExact('{"id":9007199254740993,"id_query":1.50}'));
  expect(path).toBe('/v1/users/9007199254740993?key=secret&id=1.50');
});

test.for<[object, string]>([
  ...['', '.', '..', '../admin', 'a/..', '..\\a', '..;', ['..']].map((id) => [{ id }, 'must not be empty']),
  [{ id: 'me' }, 'another operation, GET /users/me'],
  [{ id: '1/keys' }, 'another operation, GET /users/{id}/keys'],
  [{ id: '1:purge' }, 'another operation, GET /users/{id}:purge'],
  [{ id: 1, text: { sudo: 'root' } }, 'must not be an object'],
  [{}, '"id" is required'],
  [{ id: 1, 'X-Note': 'a\r\nhost: b' }, 'one line of ASCII'],
  ...['Key', 'id', 'id[]', 'id.x', '_method'].map((name) => [
    { id: 1, filter: { [name]: 'x' } },
    `must not set "${name}"`,
  ]),
  ...['Host', 'Authorization', 'X_Api_Key', 'X-Forwarded-For', 'KEY'].map((name) => [
    { id: 1, [name]: 'x' },
    'no argument',
  ]),
])('%j is refused', ([args, cause]) => expect(send(args)).rejects.toThrow(cause));

test('whatever the arguments, a request stays at its own path and arrives as it was given', async () => {
  const text = fc.array(fc.constantFrom(...'./\\?#%&=@:; a\né'.split(''), '%2e', '%2F')).map((parts) => parts.join(''));
  let sent = 0;
  const holds = async (id: string, filter: string) => {
    const request = await send({ id, filter }).catch(() => undefined);
    if (!request) return;
    sent++;
    const { host, pathname, searchParams } = new URL(request.path, 'http://api');
    expect([host, ...pathname.split('/').map(decodeURIComponent)]).toEqual(['api', '', 'v1', 'users', id]);
    expect(Object.fromEntries(searchParams)).toEqual({ key: 'secret', filter });
  };
  await fc.assert(fc.asyncProperty(text, text, holds), { seed: 19, numRuns: 1000 });
  expect(sent).toBeGreaterThan(500);
});

test('small arguments cannot make a huge request', () =>
  expect(send({ id: 1, filter: { ['k'.repeat(10_000)]: Array(9000).fill(0) } })).rejects.toThrow(
    '1 MiB of their names',
  ));

const posting = (type: string, media: object, version?: object) =>
  senderOf(
    {
      '/': {
        post: {
          operationId: 'op',
          parameters: [{ name: 'tenant', in: 'query' }],
          requestBody: { content: { [type]: media } },
        },
      },
    },
    '/',
    version,
  );

test.for([{ tenant: 'theirs' }, { _method: 'DELETE' }, { to: 'a', meta: { to: 'b' } }, { TO: 'b' }])(
  'a form with %j is refused',
  (body) =>
    expect(
      posting('application/x-www-form-urlencoded', { schema: { properties: { to: {} } } })({ body }),
    ).rejects.toThrow('must not set'),
);

test('an optional file is sent as a file, an object as a part of JSON, and a body of any type as its bytes', async () => {
  const file = { type: 'string', format: 'binary' };
  const schema = { properties: { file: { anyOf: [file, { type: 'null' }] }, meta: { type: 'object' } } };
  const form = await posting(
    'multipart/form-data',
    { schema },
    { openapi: '3.1.0' },
  )({ body: { file: 'aGk=', meta: { a: 1 } } });
  expect(String(form.body)).toMatch(
    /filename="file"\r\n.*\r\n\r\nhi\r\n[^]*"meta"\r\nContent-Type: application\/json\r\n\r\n\{"a":1\}/,
  );
  expect(String((await posting('*/*', { schema: file })({ body: 'aGk=' })).body)).toBe('hi');
});

test("Swagger's form with no file and no consumes is not multipart", async () => {
  const post = { operationId: 'op', parameters: [{ name: 'a', in: 'formData', type: 'string' }] };
  expect(String((await senderOf({ '/': { post } }, '/', { swagger: '2.0' })({ body: { a: 'b' } })).body)).toBe('a=b');
});
