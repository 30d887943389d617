import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { isListed, parseTarget } from './target.ts';

const HOSTS = ['example.com', '*.example.org', 'git.example.net:22'];
const allows = (authority: string) => {
  const target = parseTarget(authority);
  return target !== undefined && isListed(target, HOSTS);
};

test.for([
  'example.com:443',
  'example.com:80',
  'Example.COM.:443',
  'a.example.org:443',
  'a.b.example.org:80',
  'git.example.net:22',
])('%s is allowed', (authority) => expect(allows(authority)).toBe(true));

test.for([
  'example.com:22',
  'example.com',
  'example.com:0443',
  'a.example.com:443',
  'badexample.com:443',
  'example.org:443',
  '.example.org:443',
  'badexample.org:443',
  'git.example.net:443',
  'evil.test\0.example.org:443',
  'evil.test#.example.org:443',
  'evil.test:443@example.com:443',
  'example.com:443\n',
  '203.0.113.1:443',
  '[2001:db8::1]:443',
])('%j is not allowed', (authority) => expect(allows(authority)).toBe(false));

test('whatever is allowed, a URL reads the same host and port in it', async () => {
  const pieces = fc.constantFrom(...'example.com .example.org a B . : @ / # \\ % \0 \n \u212a _ -'.split(' '));
  const authorities = fc.tuple(fc.array(pieces, { maxLength: 4 }), fc.constantFrom(':443', '.example.org:443'));
  let allowed = 0;
  const holds = ([parts, end]: [string[], string]) => {
    const authority = parts.join('') + end;
    if (!allows(authority)) return;
    allowed++;
    expect(new URL(`http://${authority}`).host.replace('.:', ':')).toMatch(
      /^(example\.com|[\w.-]+\.example\.org):443$/,
    );
  };
  await fc.assert(fc.property(authorities, holds), { seed: 18, numRuns: 3000 });
  expect(allowed).toBeGreaterThan(50);
});
