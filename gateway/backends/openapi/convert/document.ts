// Reads a description as OpenAPI 3.1, and follows the references within it.
import { upgrade } from '@scalar/openapi-upgrader';
import { parse } from 'yaml';
import { isObject, type JsonObject } from '../../../../json/exact.ts';
import { quoted } from '../../../../mcp/protocol/errors.ts';

const MAX_HOPS = 32;

/** A double would change the digits of a large integer, which may be an id in an `enum` or a `default`. */
const keepLargeIntegers = (_key: string, value: unknown, { source = '' } = {}): unknown =>
  typeof value === 'number' && /^-?\d{16,}$/.test(source) ? BigInt(source) : value;

/** YAML would read JSON too, and takes fifty times as long. */
function parseText(text: string): unknown {
  if (/^\s*\{\s*"/.test(text))
    return JSON.parse(text, /:\s*-?\d{16}|[[,]\s*-?\d{16}/.test(text) ? keepLargeIntegers : undefined);
  const small = (_key: unknown, value: unknown): unknown =>
    typeof value === 'bigint' && Number.isSafeInteger(Number(value)) ? Number(value) : value;
  return parse(text, small, {
    merge: true,
    uniqueKeys: false,
    intAsBigInt: true,
    prettyErrors: true,
    logLevel: 'error',
  });
}

/** The upgrader makes a multipart form where `consumes` names no form. Swagger's own tools do so only for a file. */
function assumeForms({ paths, consumes: usual }: JsonObject): void {
  for (const operation of entriesOf(paths)
    .flatMap(([, item]) => entriesOf(item).map(([, one]) => one))
    .filter(isObject)) {
    const fields = listOf(operation.parameters)
      .filter(isObject)
      .filter((one) => one.in === 'formData');
    const isNamed = listOf(operation.consumes ?? usual).some((type) => String(type).includes('form'));
    if (!isNamed && fields.length > 0 && fields.every(({ type }) => type !== 'file'))
      operation.consumes = ['application/x-www-form-urlencoded'];
  }
}

export function readDocument(bytes: Uint8Array): JsonObject {
  const parsed = parseText(new TextDecoder().decode(bytes));
  const { swagger, openapi } = isObject(parsed) ? parsed : {};
  // An unquoted `swagger: 2.0` or `openapi: 3.0` is a number in YAML.
  const version = [swagger ?? openapi].map((one) => (typeof one === 'number' ? one.toFixed(1) : one))[0];
  if (!isObject(parsed) || typeof version !== 'string' || !/^(2\.0|3\.\d)/.test(version)) {
    throw new Error('it has no field "swagger" of 2.0 and no field "openapi" of 3');
  }
  if (swagger) assumeForms(parsed);
  return upgrade({ ...parsed, [swagger ? 'swagger' : 'openapi']: version }, '3.1');
}

export function targetOf(document: JsonObject, reference: string): unknown {
  if (!reference.startsWith('#/')) throw new Error(`it refers to ${quoted(reference)}, outside the description`);
  const keys = reference
    .split('/')
    .slice(1)
    .map((key) => decodeURIComponent(key).replaceAll('~1', '/').replaceAll('~0', '~'));
  const step = (at: unknown, key: string): unknown =>
    at instanceof Object && Object.hasOwn(at, key) ? (at as JsonObject)[key] : undefined;
  const target = keys.reduce(step, document);
  if (target === undefined) throw new Error(`it refers to ${quoted(reference)}, which does not exist`);
  return target;
}

/** The object itself, or the one that its `$ref` leads to, with the fields beside the `$ref` laid over that. */
export function resolve(document: JsonObject, value: unknown, hops = 0): JsonObject {
  const { $ref, ...own } = isObject(value) ? value : {};
  if (typeof $ref !== 'string') return own;
  if (hops === MAX_HOPS) throw new Error(`its reference ${quoted($ref)} leads only to itself`);
  return { ...resolve(document, targetOf(document, $ref), hops + 1), ...own };
}

/** The schema, and all that these keywords of it hold, at any depth. */
export function partsOf(
  document: JsonObject,
  schema: unknown,
  keywords = ['allOf'],
  seen = new Set<unknown>(),
): JsonObject[] {
  if (seen.has(schema)) return [];
  seen.add(schema);
  const resolved = resolve(document, schema);
  return [
    resolved,
    ...keywords
      .flatMap((keyword) => listOf(resolved[keyword]))
      .flatMap((part) => partsOf(document, part, keywords, seen)),
  ];
}

export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const entriesOf = (value: unknown): [string, unknown][] => (isObject(value) ? Object.entries(value) : []);
export const textOf = (value: unknown): string | undefined => (typeof value === 'string' && value ? value : undefined);
