import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { proxiesIn, proxyFor, proxyVariables } from './proxies.ts';

const isDirect = (url: string, NO_PROXY: string) => !proxyFor(new URL(url), proxiesIn({ ALL_PROXY: 'p:1', NO_PROXY }));

test.each([
  ['http://localhost:1', '', true],
  ['http://app.localhost', '', true],
  ['http://127.8.0.1', '', true],
  ['http://[::1]', '', true],
  ['https://a.test', 'b.test, A.test', true],
  ['https://x.a.test.', '.a.test', true],
  ['https://x.a.test', '*.a.test', true],
  ['https://xa.test', 'a.test', false],
  ['https://a.test', 'a.test:443', true],
  ['http://a.test', 'a.test:443', false],
  ['https://a.test', 'b.test,*', true],
  ['http://192.0.2.7', '192.0.2.0/24', true],
  ['http://192.0.2.7', '192.0.2.8,2.7,192.0.2.0/99,192.0.2.0/', false],
  ['http://[2001:db8::1]:81', '[2001:db8::1]:81', true],
  ['http://[2001:db8::1]', '2001:db8::/32', true],
])('%s with NO_PROXY=%s is direct: %s', (url, noProxy, direct) => {
  expect(isDirect(url, noProxy)).toBe(direct);
});

test('no text in NO_PROXY is an error, or undoes an entry beside it', async () => {
  const text = fc.string({
    unit: fc.constantFrom('192.0.2.7', '::', ':', '/', '8', '999', '[', ']', '.', ',', '%', ' '),
  });
  const holds = fc.property(text, fc.constantFrom('192.0.2.7', '[2001:db8::1]', 'a.test'), (noise, host) => {
    expect(isDirect(`http://${host}`, `${noise},${host}`)).toBe(true);
  });
  await fc.assert(holds, { seed: 15, numRuns: 500 });
});

test('each scheme has its own variable, and the lower case wins', () => {
  const proxies = proxiesIn({ https_proxy: 'low:1', HTTPS_PROXY: 'http://up:1', HTTP_PROXY: '' });
  expect(proxies).toEqual({ https: 'http://low:1', http: undefined, noProxy: [] });
});

test('a program gets no variables without a proxy, and a lone * stays alone', () => {
  expect(proxyVariables({ NO_PROXY: 'a.test' })).toEqual({});
  expect(proxyVariables({ http_proxy: 'p:1', NO_PROXY: '*' })).toEqual({
    http_proxy: 'p:1',
    NO_PROXY: '*',
    no_proxy: '*',
  });
});
