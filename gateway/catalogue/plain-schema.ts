// Tells at a glance that a schema will compile, as nearly all do. Compiling it would take a hundred times as long.
import { isObject, numberOf, type JsonObject } from '../../json/exact.ts';
import { objectAt } from '../../mcp/protocol/call.ts';

type Test = (value: unknown, root: JsonObject) => boolean;

const TYPES: unknown[] = ['object', 'array', 'string', 'number', 'integer', 'boolean', 'null'];

/** Ajv follows references by recursion, so a long chain of them overflows its stack. */
const MAX_REFERENCES = 100;

const isText = (value: unknown): value is string => typeof value === 'string';
const listOf =
  (test: Test): Test =>
  (value, root) =>
    Array.isArray(value) && value.length > 0 && value.every((one) => test(one, root));

function isPattern(value: unknown): boolean {
  try {
    return isText(value) && new RegExp(value, 'u').unicode;
  } catch {
    return false;
  }
}

/** A definition that is only a further reference may be part of a loop. */
const isDefinition: Test = (ref, root) => {
  const [, holder = '', name = ''] = (isText(ref) && /^#\/(\$defs|definitions)\/([\w.-]+)$/.exec(ref)) || [];
  const definitions = objectAt(root, holder) ?? {};
  return Object.hasOwn(definitions, name) && isObject(definitions[name]) && !('$ref' in definitions[name]);
};

const isPlain: Test = (schema, root) =>
  typeof schema === 'boolean' ||
  (isObject(schema) &&
    Object.entries(schema).every(([key, one]) => TESTS.get(key)?.(one, root) ?? key.startsWith('x-')));

const KEYWORDS: [keywords: string, Test][] = [
  ['title description default example examples deprecated readOnly writeOnly const discriminator', () => true],
  ['$schema $comment format contentEncoding contentMediaType', isText],
  ['minimum maximum exclusiveMinimum exclusiveMaximum multipleOf', (value) => numberOf(value) !== undefined],
  ['minLength maxLength minItems maxItems minProperties maxProperties', (value) => numberOf(value) !== undefined],
  ['uniqueItems', (value) => typeof value === 'boolean'],
  ['type', (value) => [value].flat().every((one) => TYPES.includes(one))],
  ['enum', listOf(() => true)],
  ['required', (value) => Array.isArray(value) && value.every(isText)],
  ['pattern', isPattern],
  ['$ref', isDefinition],
  ['items additionalProperties propertyNames not', isPlain],
  ['anyOf oneOf allOf prefixItems', listOf(isPlain)],
  [
    'properties $defs definitions',
    (value, root) => isObject(value) && Object.values(value).every((one) => isPlain(one, root)),
  ],
];
const TESTS = new Map(KEYWORDS.flatMap(([keywords, test]) => keywords.split(' ').map((key) => [key, test] as const)));

/** False says nothing about the schema. Ajv finds an id even within an example, so `text` is searched for those. */
export const isPlainSchema = (schema: JsonObject, text: string): boolean =>
  !/"\$(id|anchor|dynamicAnchor)"/.test(text) &&
  text.split('"$ref"').length <= MAX_REFERENCES &&
  isPlain(schema, schema);
