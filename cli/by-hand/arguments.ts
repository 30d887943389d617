// A tool's arguments as people type them: KEY=VALUE, where the tool's schema says whether the value is text or JSON.
import { isObject, parseExact, type JsonObject } from '../../json/exact.ts';
import { objectAt } from '../../mcp/protocol/call.ts';
import { didYouMean } from '../../routes/near-name.ts';

const propertiesOf = (tool: JsonObject | undefined): JsonObject => objectAt(tool?.inputSchema, 'properties') ?? {};

/** Empty when the schema does not say. */
function typesOf(schema: unknown): string[] {
  if (!isObject(schema)) return [];
  const listed = [schema.enum ?? []].flat().map((value) => typeof value);
  const alternatives = [schema.anyOf, schema.oneOf].flat().flatMap(typesOf);
  return [...new Set([schema.type ?? listed, alternatives].flat().map(String))];
}

export function describeParameters(tool: JsonObject): string[][] {
  const required = [objectAt(tool, 'inputSchema')?.required].flat();
  return Object.entries(propertiesOf(tool)).map(([name, schema]) => [
    `  ${name}`,
    [typesOf(schema).join(' or '), required.includes(name) && 'required'].filter(Boolean).join(', '),
    isObject(schema) && typeof schema.description === 'string' ? schema.description.replaceAll(/\s+/g, ' ') : '',
  ]);
}

function valueOf(key: string, text: string, types: string[]): unknown {
  if (types.includes('string')) return text;
  try {
    return parseExact(text);
  } catch {
    if (types.length === 0) return text;
    throw new Error(`${key} must be JSON of the type ${types.join(' or ')}`);
  }
}

/** `KEY:=JSON` is JSON whatever the schema says. */
export function argumentsIn(pairs: string[], tool: JsonObject | undefined): JsonObject {
  const properties = propertiesOf(tool);
  const entries = pairs.map((pair): [string, unknown] => {
    const [, key, isJson, text = ''] = /^([^=]+?)(:?)=(.*)$/s.exec(pair) ?? [];
    if (key === undefined) throw new Error(`write an argument as KEY=VALUE, not as ${JSON.stringify(pair)}`);
    const isKnown = Object.hasOwn(properties, key) || objectAt(tool, 'inputSchema')?.additionalProperties;
    // A server would pass over a misspelt argument, and act without it.
    const near = isKnown ? undefined : didYouMean(key, Object.keys(properties));
    if (near) throw new Error(`${String(tool?.name)} has no argument "${key}"; ${near} --json sends any name`);
    return [key, valueOf(key, text, isJson ? ['any'] : typesOf(properties[key]))];
  });
  return Object.fromEntries(entries);
}
