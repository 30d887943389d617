import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { ROOT } from '../testing/command.ts';

const SCHEMA = join(ROOT, '../shared/schemas/skaffold-v4beta13.json');

test.skipIf(!existsSync(SCHEMA))("skaffold.yaml passes Skaffold's schema, which refuses a misspelt field", () => {
  const check = new Ajv({ strict: false, validateSchema: false }).compile(JSON.parse(readFileSync(SCHEMA, 'utf8')));
  const text = readFileSync(join(ROOT, 'skaffold.yaml'), 'utf8');
  expect(check(parse(text)) || check.errors).toBe(true);
  expect(check(parse(text.replace('localPort', 'localPrt')))).toBe(false);
});
