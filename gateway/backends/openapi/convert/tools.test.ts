import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ListToolsResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, test } from 'vitest';
import { REPOSITORY } from '../../../../testing/cortex.ts';
import { convert } from './tools.ts';

const read = (text: string | Buffer) => convert(Buffer.from(text), { header: [], query: [] });
const EXAMPLES = join(REPOSITORY, 'node_modules/@readme/oas-examples');

test.for(globSync('[23].*/{json,yaml}/**/*.{json,yaml}', { cwd: EXAMPLES }))('%s loads, or names its cause', (file) => {
  const text = readFileSync(join(EXAMPLES, file), 'utf8');
  if (!/^\s*"?paths"?:(?!\s*\{\})/m.test(text)) return expect(() => read(text)).toThrow('it describes no operation');
  const { tools, notes, described } = read(text);
  const listed = ListToolsResultSchema.parse({ tools: JSON.parse(tools) }).tools;
  const ajv = new Ajv2020({ strict: false, validateFormats: false });
  for (const { inputSchema } of listed) ajv.compile(inputSchema);
  expect(listed.length + notes.length).toBeGreaterThanOrEqual(described.length);
  for (const { text: cause } of notes) expect(cause).toMatch(/because (Cortex|it |its )/);
});

const YAML = `\uFEFFopenapi: 3.0
paths:
  /trees:
    post:
      operationId: trees/plant
      summary: Plant a tree
      requestBody: { required: true, content: { application/json: { schema: { $ref: '#/components/schemas/Tree' } } } }
    get: { parameters: [{ name: id, in: query, schema: { enum: [9007199254740993] } }] }
    put: { requestBody: { content: { application/json: { schema: { $ref: 'http://127.0.0.1:1/tree.json' } } } } }
    delete: { parameters: [{ name: id, in: query, schema: { $ref: '#/components/schemas/Loop' } }] }
    trace: {}
  /../admin: { get: {} }
components:
  schemas:
    Loop: { $ref: '#/components/schemas/Loop' }
    Unused: { type: string }
    Tree:
      required: [id, name]
      properties:
        id: { type: integer, readOnly: true }
        name: { type: string, nullable: true, pattern: '[a-', xml: { name: n } }
        children: { type: array, items: { $ref: '#/components/schemas/Tree' } }
`.replaceAll('\n', '\r\n');

test('a tool has only the definitions that it reaches, cycles included, and numbers keep their digits', () => {
  const { tools } = read(YAML);
  const Tree = {
    required: ['name'],
    properties: { name: { type: ['string', 'null'] }, children: { type: 'array', items: { $ref: '#/$defs/Tree' } } },
  };
  const [plant, list] = JSON.parse(tools);
  expect(plant).toEqual({
    name: 'trees_plant',
    description: 'Plant a tree\n\nPOST /trees',
    annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: false },
    inputSchema: {
      type: 'object',
      properties: { body: { $ref: '#/$defs/Tree' } },
      required: ['body'],
      additionalProperties: false,
      $defs: { Tree },
    },
  });
  expect(list).toMatchObject({ name: 'get_trees', annotations: { readOnlyHint: true } });
  expect(tools).toContain('"enum":[9007199254740993]');
});

test('an operation that cannot be offered is named with its cause', () => {
  expect(read(YAML).notes.map(({ id, text }) => `${id} ${text}`)).toEqual([
    expect.stringMatching(/^put_trees .* outside the description/),
    expect.stringMatching(/^delete_trees .* leads only to itself/),
    expect.stringMatching(/^trace_trees .* does not send TRACE/),
    expect.stringMatching(/^get_admin .* leaves the API's base/),
  ]);
});

test('a read-only property is not required by another part of an allOf', () => {
  const schema = { allOf: [{ $ref: '#/components/schemas/Pet' }, { required: ['id', 'name'] }] };
  const post = { requestBody: { content: { 'application/json': { schema } } } };
  const components = { schemas: { Pet: { properties: { id: { readOnly: true }, name: {} } } } };
  const [{ inputSchema }] = JSON.parse(
    read(JSON.stringify({ openapi: '3.1.0', paths: { '/': { post } }, components })).tools,
  );
  expect(inputSchema.properties.body.allOf[1]).toEqual({ required: ['name'] });
});
