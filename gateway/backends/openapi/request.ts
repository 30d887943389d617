// Makes the HTTP request of one tool call. It throws, with a message for the model, where the arguments allow none.
import { unescape } from 'node:querystring';
import { isObject, type JsonObject } from '../../../json/exact.ts';
import type { HttpRequest } from '../../../mcp/client/transport/http/exchange.ts';
import { quoted } from '../../../mcp/protocol/errors.ts';
import { matchesGlob } from '../../../routes/grants/glob.ts';
import { BODY, type Api, type Operation, type Parameter } from './operation.ts';
import { writePairs } from './pairs.ts';
import { writeBody } from './request-body.ts';
import { escaped, inlineOf } from './styles.ts';

type Given = [Parameter, value: unknown];

/** A segment of dots climbs. Some servers find one after they have decoded a slash, or before a `;`. */
const CLIMBS = /(^|[/\\])\.{1,2}([/\\;]|$)/;

const MAX_PATH_LENGTH = 16_384;

const at = (place: Parameter['in'], given: Given[]): Given[] => given.filter(([parameter]) => parameter.in === place);

function checkNames({ parameters, body }: Operation, given: JsonObject): void {
  const inputs = [...parameters, ...(body ? [{ argument: BODY, required: body.required }] : [])];
  const known = inputs.map(({ argument }) => argument);
  const unknown = Object.keys(given).find((name) => !known.includes(name));
  if (unknown !== undefined) throw new Error(`There is no argument ${quoted(unknown)}.`);
  const missing = inputs.find(
    ({ argument, required }) => required && (!Object.hasOwn(given, argument) || given[argument] === null),
  );
  if (missing) throw new Error(`The argument ${quoted(missing.argument)} is required.`);
  const odd = parameters.find(
    ({ argument, takesObject }) => !takesObject && Object.hasOwn(given, argument) && isObject(given[argument]),
  );
  if (odd) throw new Error(`The argument ${quoted(odd.argument)} must not be an object.`);
}

/** The names in the operation's query: its parameters, and what its path or the server's `url` holds. */
function queryNames({ parameters, path }: Operation, base: string): string[] {
  const preset = [base, path].flatMap((one) => [...new URLSearchParams(/\?.*/s.exec(one)?.[0]).keys()]);
  return [...parameters.map(({ name }) => name), ...preset];
}

function segmentOf(template: string, given: Given[]): string {
  const segment = template.replaceAll(/\{([^{}]*)\}|[^!-~]+/g, (whole, name?: string) => {
    const found = given.find(([parameter]) => parameter.name === name);
    return found ? inlineOf(...found, escaped) : escaped(whole);
  });
  if (
    template.includes('{') &&
    (segment === '' || CLIMBS.test(segment.replaceAll(/%(2f|5c|3b)/gi, decodeURIComponent)))
  ) {
    throw new Error(`The value for ${template} in the path must not be empty, and must have no "." or ".." as a part.`);
  }
  return segment;
}

const PLACEHOLDER = /\{[^{}]*\}/g;
const literalLength = (template: string): number => template.replaceAll(PLACEHOLDER, '').length;
const withoutQuery = (template: string): string => template.replace(/\?.*/s, '');
const segmentsOf = (path: string): string[] => path.toLowerCase().split('/').filter(Boolean);

/** `/users/{id}` with `me`, or with `1/keys` at a server that decodes slashes, would run an operation that may be denied. */
function otherOperation({ described }: Api, own: Operation, path: string): string | undefined {
  const [ownTemplate, sent] = [withoutQuery(own.path), segmentsOf(unescape(path))];
  const hasMoreSegments = sent.length > segmentsOf(ownTemplate).length;
  return described.find((other) => {
    const template = withoutQuery(other.path);
    if (other.method !== own.method || (!hasMoreSegments && literalLength(template) <= literalLength(ownTemplate)))
      return false;
    const segments = segmentsOf(template);
    return (
      segments.length === sent.length &&
      segments.every((one, place) => matchesGlob(one.replaceAll(PLACEHOLDER, '?*'), sent[place] ?? ''))
    );
  })?.path;
}

function headerOf([parameter, value]: Given): [string, string] {
  const text = inlineOf(parameter, value, (same) => same);
  if (!/^[\t -~]*$/.test(text))
    throw new Error(`${quoted(parameter.argument)} is a header, and must be one line of ASCII.`);
  return [parameter.name.toLowerCase(), text];
}

/** `base` is the path and the query of the server's `url`. */
function pathOf(api: Api, operation: Operation, base: string, given: Given[]): string {
  const [inPath, inQuery] = [at('path', given), at('query', given)];
  const [[basePath = '', baseQuery], [template = '', ownQuery]] = [
    base.split(/\?(.*)/s),
    operation.path.split(/\?(.*)/s),
  ];
  const path = template
    .split('/')
    .map((segment) => segmentOf(segment, inPath))
    .join('/');
  if (path.length > MAX_PATH_LENGTH) throw new Error(`The path would be longer than ${MAX_PATH_LENGTH} characters.`);
  const other = inPath.length > 0 ? otherOperation(api, operation, path) : undefined;
  if (other) throw new Error(`With these values the path is that of another operation, ${operation.method} ${other}.`);
  const preset = [baseQuery, ownQuery && segmentOf(ownQuery, inPath)].flatMap((one) => one || []);
  const query = [...preset, ...writePairs(inQuery, queryNames(operation, base))].join('&');
  return basePath.replace(/\/$/, '') + path + (query && `?${query}`);
}

export function requestOf(api: Api, operation: Operation, base: string, args: JsonObject): HttpRequest {
  checkNames(operation, args);
  const given = operation.parameters.flatMap((one): Given[] =>
    Object.hasOwn(args, one.argument) && args[one.argument] !== null ? [[one, args[one.argument]]] : [],
  );
  const body =
    operation.body && Object.hasOwn(args, BODY)
      ? writeBody(operation.body, args[BODY], queryNames(operation, base))
      : undefined;
  return {
    method: operation.method,
    path: pathOf(api, operation, base, given),
    headers: {
      ...Object.fromEntries(at('header', given).map(headerOf)),
      accept: operation.accept,
      'content-type': body?.contentType,
    },
    body: body?.bytes,
  };
}
