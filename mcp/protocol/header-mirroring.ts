// The modern era repeats parts of a request's body in `Mcp-*` headers. Both directions are made from one list of them.
import { isUtf8 } from 'node:buffer';
import type { IncomingHttpHeaders } from 'node:http';
import { isObject, numberOf, type JsonObject } from '../../json/exact.ts';
import { CODE, RpcError } from './errors.ts';
import { mirroredName } from './methods.ts';

interface MirroredArgument {
  header: string;
  path: string[];
}

const TOKEN = /^[-!#$%&'*+.^_`|~0-9A-Za-z]+$/;
const WRAPPED = /^=\?base64\?(.*)\?=$/;
const PLAIN = /^(?:[!-~](?:[\t -~]*[!-~])?)?$/;
const SCALARS = ['string', 'integer', 'boolean', 'null'];

export const isHeaderToken = (name: unknown): name is string => typeof name === 'string' && TOKEN.test(name);

function annotated(schema: unknown, path: string[]): { name: unknown; path: string[]; type: unknown }[] {
  if (!isObject(schema)) return [];
  const own = 'x-mcp-header' in schema ? [{ name: schema['x-mcp-header'], path, type: schema.type }] : [];
  const properties = Object.entries(isObject(schema.properties) ? schema.properties : {});
  return [...own, ...properties.flatMap(([key, property]) => annotated(property, [...path, key]))];
}

function findMirrored({ inputSchema }: JsonObject): MirroredArgument[] | undefined {
  const found = annotated(inputSchema, []);
  const isScalar = (type: unknown): boolean => [type].flat().every((one) => SCALARS.includes(one as string));
  const valid = found.filter(({ name, type }) => isHeaderToken(name) && isScalar(type));
  const mirrored = valid.map(({ name, path }) => ({ header: `mcp-param-${(name as string).toLowerCase()}`, path }));
  // Counting the keyword also finds it where it may not stand, such as under `items` or `anyOf`.
  const written = JSON.stringify(inputSchema ?? {}).split('"x-mcp-header":').length - 1;
  return new Set(mirrored.map(({ header }) => header)).size === written ? mirrored : undefined;
}

const known = new WeakMap<JsonObject, MirroredArgument[] | undefined>();

/** Undefined when the tool's `x-mcp-header` annotations break the rules. */
export const mirroredArguments = (tool: JsonObject): MirroredArgument[] | undefined =>
  known.getOrInsertComputed(tool, findMirrored);

function mirroredValues(method: string, params: JsonObject, tool: JsonObject | undefined): [string, unknown][] {
  const values: [string, unknown][] = [['mcp-method', method]];
  const subject = mirroredName(method, params);
  if (typeof subject === 'string') values.push(['mcp-name', subject]);
  for (const { header, path } of (tool && mirroredArguments(tool)) ?? []) {
    const value = path.reduce((at, key) => (isObject(at) ? at[key] : undefined), params.arguments);
    values.push([header, numberOf(value) ?? (typeof value === 'object' ? undefined : value)]);
  }
  return values;
}

export function encodeHeaderValue(text: string): string {
  return PLAIN.test(text) && !WRAPPED.test(text) ? text : `=?base64?${Buffer.from(text).toString('base64')}?=`;
}

/** Returns undefined for a malformed value. */
export function decodeHeaderValue(value: string): string | undefined {
  const base64 = WRAPPED.exec(value)?.[1];
  if (base64 === undefined) return PLAIN.test(value) ? value : undefined;
  const bytes = Buffer.from(base64, 'base64');
  return bytes.toString('base64') === base64 && isUtf8(bytes) ? bytes.toString() : undefined;
}

export function mirrorHeaders(method: string, params: JsonObject, tool?: JsonObject): Record<string, string> {
  const headers: Record<string, string> = {};
  for (const [header, value] of mirroredValues(method, params, tool)) {
    if (value !== undefined) headers[header] = encodeHeaderValue(String(value as string | number | boolean));
  }
  return headers;
}

function disagreement(sent: string | string[] | undefined, value: unknown): string | undefined {
  if (sent === undefined) return value === undefined ? undefined : 'is missing';
  const text = decodeHeaderValue(String(sent));
  if (text === undefined) return 'is malformed';
  const equal = typeof value === 'number' ? text !== '' && Number(text) === value : text === String(value);
  return equal && value !== undefined ? undefined : 'does not match the body';
}

export function checkMirror(headers: IncomingHttpHeaders, method: string, params: JsonObject, tool?: JsonObject): void {
  for (const [header, value] of mirroredValues(method, params, tool)) {
    const fault = disagreement(headers[header], value);
    if (fault) throw new RpcError(CODE.headerMismatch, `The ${header} header ${fault}`);
  }
}
