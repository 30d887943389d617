// A modern client leaves out a tool that has an `x-mcp-header` which it cannot follow, so each such keyword is removed.
// The server still gets its headers, because Cortex builds them from the server's own definition.
import { isObject, type JsonObject } from '../../../json/exact.ts';
import { isHeaderToken } from '../../../mcp/protocol/header-mirroring.ts';

const KEYWORD = 'x-mcp-header';
const TYPES: unknown[] = ['string', 'integer', 'boolean'];
/** The keywords whose value is a schema or a list of schemas, and those whose value has a schema under each key. */
const NESTING = new Set([
  ...'items prefixItems contains additionalProperties unevaluatedProperties unevaluatedItems propertyNames'.split(' '),
  ...'oneOf anyOf allOf not if then else'.split(' '),
]);
const NAMING = new Set(['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions']);

function takesHeader({ [KEYWORD]: header, type }: JsonObject, taken: Set<string>): boolean {
  if (!isHeaderToken(header) || !TYPES.includes(type) || taken.has(header.toLowerCase())) return false;
  taken.add(header.toLowerCase());
  return true;
}

/** `taken` holds the headers so far. It is given only along a chain of `properties`, where alone the keyword may stand. */
function mended(schema: unknown, taken?: Set<string>): unknown {
  if (Array.isArray(schema)) return schema.map((one) => mended(one));
  if (!isObject(schema)) return schema;
  const copy = { ...schema };
  if (!taken || !takesHeader(schema, taken)) delete copy[KEYWORD];
  for (const [key, value] of Object.entries(copy)) {
    if (NESTING.has(key) || (NAMING.has(key) && !isObject(value))) copy[key] = mended(value);
    else if (NAMING.has(key)) copy[key] = eachMended(value as JsonObject, key === 'properties' ? taken : undefined);
  }
  return copy;
}

const eachMended = (schemas: JsonObject, taken?: Set<string>): JsonObject =>
  Object.fromEntries(Object.entries(schemas).map(([name, schema]) => [name, mended(schema, taken)]));

export function withSoundHeaders(tool: JsonObject): JsonObject {
  const written = JSON.stringify(tool.inputSchema);
  if (!written?.includes(KEYWORD)) return tool;
  const inputSchema = mended(tool.inputSchema, new Set());
  return JSON.stringify(inputSchema) === written ? tool : { ...tool, inputSchema };
}
