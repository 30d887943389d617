// Decides which of an operation's parameters become arguments of its tool.
import type { JsonObject } from '../../../../json/exact.ts';
import { objectAt } from '../../../../mcp/protocol/call.ts';
import { quoted } from '../../../../mcp/protocol/errors.ts';
import type { Parameter } from '../operation.ts';
import { entriesOf, partsOf, resolve, textOf } from './document.ts';

/** What the McpServer itself sends with every request, in lower case. No argument may take its place. */
export interface Preset {
  header: string[];
  query: string[];
}

/** These say who calls, where the request goes or how it is framed, so they are never the caller's to set. */
const RESERVED_HEADER =
  /^(host|authorization|cookie|accept|accept-encoding|connection|content-(length|type|encoding)|expect|keep-alive|te|trailer|transfer-encoding|upgrade|forwarded|(proxy|mcp|x-cortex|x-forwarded|x-original|x-rewrite)-.*|x-real-ip|x-(http-)?method(-override)?)$/;

function isOffered({ name: given, in: place, required }: JsonObject, preset: Preset): boolean {
  const name = textOf(given)?.toLowerCase();
  if (name === undefined) throw new Error('one of its parameters has no name');
  if (place === 'header')
    return (
      /^[\w-]+$/.test(name) &&
      !RESERVED_HEADER.test(name.replaceAll('_', '-')) &&
      !preset.header.includes(name.replaceAll('_', '-'))
    );
  if (place === 'path' || place === 'query') return place === 'path' || !preset.query.includes(name);
  if (required !== true || (place === 'cookie' && preset.header.includes('cookie'))) return false;
  throw new Error(`it needs the parameter ${quoted(name)} in ${quoted(String(place))}, which Cortex cannot send`);
}

function takesObject(document: JsonObject, schema: unknown): boolean {
  const types = partsOf(document, schema, ['allOf', 'anyOf', 'oneOf']).flatMap(({ type }) => type ?? []);
  return types.length === 0 || types.includes('object');
}

function describe(
  document: JsonObject,
  given: JsonObject,
  taken: Set<string>,
): { parameter: Parameter; schema: unknown } {
  const [name, place] = [given.name as string, given.in as Parameter['in']];
  const [media] = entriesOf(given.content);
  const style = media?.[0].includes('json') ? 'json' : (textOf(given.style) ?? (place === 'query' ? 'form' : 'simple'));
  let argument = name;
  while (taken.has(argument)) argument += `_${place}`;
  taken.add(argument);
  const schema = objectAt(media?.[1] ?? given, 'schema');
  const [required, explode] = [
    place === 'path' || given.required === true,
    (given.explode ?? style === 'form') === true,
  ];
  return {
    parameter: { argument, name, in: place, required, style, explode, takesObject: takesObject(document, schema) },
    schema: { ...schema, description: given.description ?? schema?.description },
  };
}

/** `declared` has the path's parameters and then the operation's, which replace them. `taken` holds other arguments' names. */
export function parametersOf(
  document: JsonObject,
  path: string,
  declared: unknown[],
  { preset, taken }: { preset: Preset; taken: string[] },
): ReturnType<typeof describe>[] {
  const inPath = Array.from(path.matchAll(/\{([^{}]*)\}/g), ([, name]) => name);
  const all = [...inPath.map((name) => ({ name, in: 'path', schema: { type: 'string' } })), ...declared].map((one) =>
    resolve(document, one),
  );
  const distinct = new Map(all.map((one) => [JSON.stringify([one.in, one.name]), one]));
  const names = new Set(taken);
  return [...distinct.values()]
    .filter((one) => isOffered(one, preset) && (one.in !== 'path' || inPath.includes(one.name as string)))
    .map((one) => describe(document, one, names));
}
