// Writes a parameter's value in one of OpenAPI's styles, which are those of RFC 6570 and three more.
import { isObject } from '../../../json/exact.ts';
import type { Parameter } from './operation.ts';

export type Styled = Pick<Parameter, 'name' | 'style' | 'explode'>;

/** A number keeps its digits, since `JSON.stringify` writes a parsed number as it came. */
export const asText = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));

export const escaped = (text: string): string => encodeURIComponent(text.toWellFormed());

const [MAX_PAIRS, MAX_NAMES_LENGTH] = [10_000, 1024 * 1024];

/** A name is written once for each item of its array, so small arguments could otherwise make a huge request. */
export function bounded<Pair extends readonly [name: string, ...rest: unknown[]]>(pairs: Pair[]): Pair[] {
  if (pairs.length <= MAX_PAIRS && pairs.reduce((sum, [name]) => sum + name.length, 0) <= MAX_NAMES_LENGTH)
    return pairs;
  throw new Error(`The arguments make more than ${MAX_PAIRS} fields, or more than 1 MiB of their names.`);
}

/** An object's keys and values in turn, an array's items, or the one value. */
function piecesOf(value: unknown): string[] {
  return (isObject(value) ? Object.entries(value).flat() : Array.isArray(value) ? value : [value]).map(asText);
}

/** Gives the name and the value of each pair. An array's items all have the parameter's name. */
function exploded(name: string, value: unknown): [string, string][] {
  if (isObject(value))
    return Object.entries(value).flatMap(([key, one]) =>
      Array.isArray(one) ? exploded(key, one) : [[key, asText(one)]],
    );
  return piecesOf(value).map((piece) => [name, piece]);
}

function deepPairs(name: string, value: unknown): [string, string][] {
  if (isObject(value)) return Object.entries(value).flatMap(([key, one]) => deepPairs(`${name}[${key}]`, one));
  return Array.isArray(value) ? value.flatMap((one, at) => deepPairs(`${name}[${at}]`, one)) : [[name, asText(value)]];
}

/** For a query or a form. The names are as they are, and the values are escaped. */
export function pairsOf({ name, style, explode }: Styled, value: unknown): [string, string][] {
  if (style === 'json') return [[name, escaped(JSON.stringify(value))]];
  const separator = { spaceDelimited: '%20', pipeDelimited: '%7C' }[style] ?? ',';
  if (style !== 'deepObject' && !explode) return [[name, piecesOf(value).map(escaped).join(separator)]];
  return (style === 'deepObject' ? deepPairs : exploded)(name, value).map(([key, text]) => [key, escaped(text)]);
}

/** For a path or a header. `escape` is applied to each name and value. */
export function inlineOf({ name, style, explode }: Styled, value: unknown, escape: (text: string) => string): string {
  if (style === 'json') return escape(JSON.stringify(value));
  const lead = { label: '.', matrix: ';' }[style] ?? '';
  if (!explode) return lead + (style === 'matrix' ? `${escape(name)}=` : '') + piecesOf(value).map(escape).join();
  const isNamed = style === 'matrix' || isObject(value);
  return (
    lead +
    bounded(exploded(name, value))
      .map(([key, text]) => (isNamed ? `${escape(key)}=` : '') + escape(text))
      .join(lead || ',')
  );
}
