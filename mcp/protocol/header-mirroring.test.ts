import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkMirror, mirrorHeaders, mirroredArguments } from './header-mirroring.ts';

const toolWith = (properties: object) => ({ inputSchema: { type: 'object', properties } });

test('the headers that are built for a call are valid, and pass the check for that call alone', async () => {
  const tool = toolWith({ a: { type: 'object', properties: { b: { type: 'string', 'x-mcp-header': 'B' } } } });
  const text = fc.oneof(fc.string({ unit: 'grapheme' }), fc.constantFrom(' a', 'a\r\nb: c', '=?base64?YQ==?=', ''));
  await fc.assert(
    fc.property(text, fc.oneof(text, fc.integer(), fc.boolean()), (name, b) => {
      const headers = mirrorHeaders('tools/call', { name, arguments: { a: { b } } }, tool);
      for (const value of Object.values(headers)) expect(value).toMatch(/^([!-~]([\t -~]*[!-~])?)?$/);
      checkMirror(headers, 'tools/call', { name, arguments: { a: { b } } }, tool);
      expect(() => checkMirror(headers, 'tools/call', { name, arguments: { a: { b: `${b}!` } } }, tool)).toThrow(
        'mcp-param-b',
      );
    }),
    { seed: 2027, numRuns: 300 },
  );
});

test.each([
  ['on a number', { a: { type: 'number', 'x-mcp-header': 'A' } }],
  ['with a space', { a: { type: 'string', 'x-mcp-header': 'A B' } }],
  ['twice', { a: { type: 'string', 'x-mcp-header': 'A' }, b: { type: 'string', 'x-mcp-header': 'a' } }],
  ['inside a list', { a: { type: 'array', items: { type: 'string', 'x-mcp-header': 'A' } } }],
])('an annotation %s makes the tool invalid', (_, properties) => {
  expect(mirroredArguments(toolWith(properties))).toBeUndefined();
});
