import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { rewriteAddress, rewriteLoopback } from './loopback.ts';

const runs = { seed: 6, numRuns: 1000 };

test.for([
  ['localhost', 'H'],
  ['LOCALHOST:80', 'H:80'],
  ['127.0.0.1:3000/app?x=1', 'H:3000/app?x=1'],
  ['[::1]', 'H'],
  ['ws://[::1]:9222/devtools', 'ws://H:9222/devtools'],
  ['HTTP://LocalHost?next=http://localhost/', 'HTTP://H?next=http://localhost/'],
  ['postgres://localhost:pw@localhost/localhost', 'postgres://localhost:pw@H/localhost'],
  ['jdbc:mysql://127.0.0.1:3306/db', 'jdbc:mysql://H:3306/db'],
])('%s becomes %s', ([before, after]) => {
  expect(rewriteAddress(before!, 'H')).toBe(after);
});

test.for([
  'the server is on localhost',
  'http://localhost:3000/ is down',
  'localhost\n',
  'fetch("http://localhost:3000")',
  '/var/www/localhost',
  'localhost/index.html',
  'localhost.pem',
  'file://localhost/etc/hosts',
  'https://example.com/?next=http://localhost/',
  'https://example.com/@localhost',
  'https://example.com\\@localhost',
  'http://localhost:80@example.com/',
  'app.localhost',
  'http://app.localhost/',
  'http://localhost.example.com/',
  '127.0.0.10',
  'root@localhost',
  'localhost:8080:80',
])('%j is left alone', (text) => {
  expect(rewriteAddress(text, 'H')).toBe(text);
});

const loopback = fc.mixedCase(fc.constantFrom('localhost', '127.0.0.1', '[::1]'));
const noise = fc.string({
  unit: fc.constantFrom('localhost', '127.0.0.1', '[::1]', 'http://', 'a', '80', ...' .:/@?#\\-'.split('')),
  maxLength: 7,
});

test('a string changes only if the URL parser finds a loopback host in it, and only that host changes', async () => {
  const parse = (text: string) => new URL(text.startsWith('http://') ? text : `http://${text}`);
  let changed = 0;
  await fc.assert(
    fc.property(fc.constantFrom('', 'http://'), noise, (scheme, rest) => {
      const text = scheme + rest;
      const rewritten = rewriteAddress(text, 'target.example');
      fc.pre(!/^(?!http:)[a-z][\w.-]*(:[a-z][\w.-]*)?:\/\/|^http:[a-z]|:808080|:8080\d/.test(text));
      if (rewritten === text) return;
      changed++;
      const expected = parse(text);
      expect(['localhost', '127.0.0.1', '[::1]']).toContain(expected.hostname);
      expected.hostname = 'target.example';
      expect(parse(rewritten).href).toBe(expected.href);
    }),
    { ...runs, numRuns: 20_000 },
  );
  expect(changed).toBeGreaterThan(200);
});

/** A value, and what it must become. */
type Pair = [unknown, unknown];
const address = fc
  .tuple(fc.constantFrom('http://', 'wss://me:pw@'), loopback, fc.constantFrom('', ':8080'), fc.webPath())
  .map(([scheme, host, port, path]): Pair => [scheme + host + port + path, `${scheme}H${port}${path}`]);
const untouched = fc
  .oneof(
    fc.jsonValue({ maxDepth: 0 }),
    loopback.map((host) => `see ${host}`),
    fc.bigInt().map((number) => JSON.rawJSON(String(number))),
  )
  .map((value): Pair => [value, value]);
const { pair } = fc.letrec<{ pair: Pair }>((tie) => ({
  pair: fc.oneof(
    { maxDepth: 6 },
    address,
    untouched,
    loopback.map((host): Pair => [host, 'H']),
    fc
      .array(tie('pair'), { maxLength: 4 })
      .map((items) => [0, 1].map((side) => items.map((item) => item[side])) as Pair),
    fc
      .array(fc.tuple(fc.oneof(loopback, fc.string(), fc.constant('__proto__')), tie('pair')), { maxLength: 4 })
      .map(
        (entries) => [0, 1].map((side) => Object.fromEntries(entries.map(([key, item]) => [key, item[side]]))) as Pair,
      ),
  ),
}));

test('at any depth every loopback host changes, and keys, numbers and all else stay', async () => {
  await fc.assert(
    fc.property(pair, ([before, after]) => {
      const text = (value: unknown) => JSON.stringify({ name: 'localhost', arguments: { value } });
      const [original, expected] = [text(before), text(after)];
      const params = { name: 'localhost', arguments: { value: before } };
      expect(rewriteLoopback(params, 'H') > 0).toBe(original !== expected);
      expect(JSON.stringify(params)).toBe(expected);
    }),
    runs,
  );
});

test('a second rewrite changes nothing', async () => {
  await fc.assert(
    fc.property(pair, fc.array(noise), fc.constantFrom('h', 'localhost', 'a.localhost'), ([value], texts, host) => {
      const params = { arguments: { value, texts } };
      rewriteLoopback(params, host);
      expect(rewriteLoopback(params, host)).toBe(0);
    }),
    runs,
  );
});
