import { readFileSync } from 'node:fs';
import { Environment, evaluate, parse } from '@marcbachmann/cel-js';
import { expect, test, vi } from 'vitest';
import { beforeEachIteration, passAsMap, redirectMethod, REPLACEMENTS } from './cel-patches.ts';

test('the library is the release that the patches were checked against', () => {
  const manifest = new URL('../../node_modules/@marcbachmann/cel-js/package.json', import.meta.url);
  const advice =
    'read its changes for new loops and new uses of RegExp, check cel-patches.ts, and then update this test';
  expect(JSON.parse(readFileSync(manifest, 'utf8')).version, advice).toBe('8.0.0');
});

test.for([
  ['matches', 'bool', true],
  ['split', 'list<string>', ['ours']],
] as const)("the library's %s cannot be replaced, and a redirected call runs ours", ([method, type, answer]) => {
  const register = (name: string) =>
    new Environment().registerFunction(`string.${name}(string): ${type}`, () => answer);
  expect(() => register(method)).toThrow(/overlaps|already/);
  const call = register(REPLACEMENTS[method]).parse(`'a'.${method}('b')`);
  redirectMethod(call.ast);
  expect(call()).toEqual(answer);
});

test.for([
  'all(n, n > 0)',
  'exists(n, n < 0)',
  'exists_one(n, n < 0)',
  'map(n, n)',
  'map(n, n > 0, n)',
  'filter(n, n > 0)',
])('the hook runs before each iteration of %s, and an error in the hook ends the loop', (macro) => {
  const [loop, hook] = [parse(`[1, 2, 3].${macro}`), vi.fn()];
  beforeEachIteration(loop.ast, hook);
  expect(loop()).toEqual(evaluate(`[1, 2, 3].${macro}`));
  expect(hook).toHaveBeenCalledTimes(3);

  hook.mockClear().mockImplementation(() => {
    throw new Error('overdue');
  });
  expect(() => loop()).toThrow('overdue');
  expect(hook).toHaveBeenCalledOnce();
});

test('the library reads a subclass of Map only once it passes as a Map', () => {
  class Subclass extends Map {}
  const read = () => evaluate('fields.a', { fields: new Subclass([['a', true]]) });
  expect(read).toThrow(/Unsupported type/);
  passAsMap(Subclass);
  expect(read()).toBe(true);
});
