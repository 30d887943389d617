import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { RawObject } from '../../../json/raw.ts';
import { mapResultUris } from './expose-uris.ts';

test("each URI of a result gets the server's name, and nothing else changes", async () => {
  const text = fc.oneof(fc.string({ unit: 'grapheme' }), fc.constant('"uri":"a"'));
  const shape = fc.constantFrom('link', 'embedded', 'text', 'other');
  const blockOf = ([kind, uri, other]: [string, string, unknown], prefix: string) =>
    ({
      link: { other: { uri }, uri: prefix + uri, type: 'resource_link' },
      embedded: { type: 'resource', uri, resource: { text: uri, uri: prefix + uri } },
      text: { type: 'text', uri },
      other: [other],
    })[kind];
  await fc.assert(
    fc.property(fc.array(fc.tuple(shape, text, fc.jsonValue())), fc.constantFrom('', ' '), (blocks, indent) => {
      const results = (prefix: string) => ({
        'tools/call': { content: blocks.map((one) => blockOf(one, prefix)) },
        'prompts/get': { messages: blocks.map((one) => ({ role: 'user', content: blockOf(one, prefix) })) },
        'resources/read': { contents: [null, { uri: 7 }, ...blocks.map(([, uri]) => ({ uri: prefix + uri }))] },
      });
      for (const [method, result] of Object.entries(results(''))) {
        const exposed = mapResultUris(
          method,
          RawObject.scan(Buffer.from(JSON.stringify(result, null, indent))),
          (uri) => `s+${uri}`,
        );
        expect(JSON.stringify(exposed.parse())).toBe(JSON.stringify(results('s+')[method]));
      }
    }),
    { seed: 9, numRuns: 200 },
  );
});
