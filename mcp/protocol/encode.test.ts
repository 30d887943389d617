import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { encodeRequest } from './encode.ts';
import { readClientMessage, type ClientRequest } from '../server/parse.ts';
import { LIMITS } from './limits.ts';

const LARGE = 'é"'.repeat(LIMITS.smallBytes / 2);
const passedOn = (text: string) =>
  String(encodeRequest(1, readClientMessage(Buffer.from(text), () => {}) as ClientRequest));
const request = (params: object) => ({ jsonrpc: '2.0', id: 1, method: 'tools/call', params });

test('a request is passed on with the same meaning and on one line, however it was written', async () => {
  const value = fc.oneof(fc.jsonValue(), fc.constant(LARGE));
  const args = fc.oneof(fc.dictionary(fc.string(), value), value, fc.constant(undefined));
  const manner = fc.tuple(fc.constantFrom('', '', '\uFEFF', ' '), fc.constantFrom('', '', '\t', '\r'));
  await fc.assert(
    fc.property(fc.dictionary(fc.string(), value), args, manner, (others, given, [start, indent]) => {
      const text = JSON.stringify(request({ arguments: given, ...others }), null, indent);
      const written = passedOn(start + text);
      expect(JSON.parse(written)).toEqual(JSON.parse(text));
      expect(written).not.toMatch(/[\r\n]/);
    }),
    { seed: 9, numRuns: 300 },
  );
});

test('large arguments keep their bytes, unless a key stands twice', () => {
  const text = JSON.stringify(request({ arguments: { path: 'PATH', text: LARGE } }));
  expect(passedOn(text.replace('PATH', String.raw`\u0061`))).toContain(String.raw`"path":"\u0061"`);
  expect(passedOn(text.replace('PATH', '/etc","path":"/tmp'))).toBe(text.replace('PATH', '/tmp'));
});
