import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { exposedNames, exposedUri, serverOfName, splitUri } from './names.ts';
import { digestOf } from './transforms/pin.ts';

const seeded = { seed: 2027, numRuns: 400 };
const server = fc.stringMatching(/^[a-z][-a-z0-9]{0,39}$/);
const name = fc.oneof(
  fc.string({ unit: 'binary' }),
  fc.stringMatching(/^a{40,60}[._/b]{0,3}$/),
  fc.stringMatching(/^[a._]{1,3}$/),
);

test('exposed names are short, plain, distinct, and lead back to their server', async () => {
  await fc.assert(
    fc.property(server, fc.uniqueArray(name), (own, names) => {
      const exposed = [...exposedNames(own, names).values()];
      expect(new Set(exposed).size).toBe(names.length);
      for (const one of exposed) expect(one).toMatch(/^[A-Za-z0-9_-]{1,51}$/);
      for (const one of exposed) expect(serverOfName(one)).toBe(own);
    }),
    seeded,
  );
});

test('a name does not change when other tools come and go', async () => {
  await fc.assert(
    fc.property(server, fc.uniqueArray(name, { minLength: 1 }), (own, [first = '', ...others]) => {
      expect(exposedNames(own, [...others, first]).get(first)).toBe(exposedNames(own, [first]).get(first));
    }),
    seeded,
  );
});

test("a tool that is named like another's short form keeps its name, and the other gives way", () => {
  const short = exposedNames('s', ['a.b']).get('a.b')!;
  const both = exposedNames('s', ['a.b', short.slice(2)]);
  expect(both.get(short.slice(2))).toBe(short);
  expect(both.get('a.b')).not.toBe(short);
});

test('an exposed URI gives back its server and its URI', async () => {
  await fc.assert(
    fc.property(
      server,
      fc.oneof(fc.webUrl(), fc.string(), fc.constantFrom('git+ssh://a/b', 'ui://a+b/c')),
      (own, uri) => {
        expect(splitUri(exposedUri(own, uri))).toEqual({ server: own, uri });
      },
    ),
    seeded,
  );
});

test('the digest of tools ignores their order and that of their keys, and nothing else', () => {
  const [a, b] = [
    { name: 'a', inputSchema: { type: 'object', required: ['x', 'y'] } },
    { name: 'b', description: 'B' },
  ];
  const reordered = [
    { description: 'B', name: 'b' },
    { inputSchema: { required: ['x', 'y'], type: 'object' }, name: 'a' },
  ];
  expect(digestOf('tools', reordered)).toBe(digestOf('tools', [a, b]));
  expect(digestOf('tools', [a, { ...b, description: 'B.' }])).not.toBe(digestOf('tools', [a, b]));
});
