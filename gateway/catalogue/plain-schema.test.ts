import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import * as fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { isObject } from '../../json/exact.ts';
import { SOUND, oddSchemas } from '../../testing/odd-entries.ts';
import { isPlainSchema } from './plain-schema.ts';

test('a usual schema is plain, and SDK v1 compiles every plain one', async () => {
  vi.spyOn(console, 'warn').mockImplementation(() => {});
  expect(isPlainSchema(SOUND.tools.outputSchema, '')).toBe(true);
  const sdk = new AjvJsonSchemaValidator();
  await fc.assert(
    fc.property(oddSchemas, (schema) => {
      const text = JSON.stringify(schema);
      if (isObject(schema) && isPlainSchema(schema, text)) sdk.getValidator(JSON.parse(text));
    }),
    { seed: 15, numRuns: 2000 },
  );
});
