// Makes the HTTP request of one tool call. It throws, with a message for the model, where the arguments allow none.
import type { JsonObject } from '../../../json/exact.ts';
import type { HttpRequest } from '../../../mcp/client/transport/http/exchange.ts';
import { quoted } from '../../../mcp/protocol/errors.ts';
import { BODY, type Api, type Operation, type Parameter } from './operation.ts';
import { writeBody } from './request-body.ts';
import { escaped, inlineOf, pairsOf } from './styles.ts';

type Given = [Parameter, value: unknown];

/** A segment of dots climbs. Some servers find one after they have decoded a slash, or before a `;`. */
const CLIMBS = /(^|[/\\])\.{1,2}([/\\;]|$)/;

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

const literalsIn = (segments: string[]): number => segments.filter((segment) => !segment.includes('{')).length;
const segmentsOf = (path: string): string[] => path.replace(/\?.*/s, '').split('/').filter(Boolean);

/** `/users/{id}` with `me`, or with `1/keys` at a server that decodes slashes, would run an operation that may be denied. */
function otherOperation({ described }: Api, own: Operation, path: string): string | undefined {
  const [ownSegments, sent] = [segmentsOf(own.path), segmentsOf(path.replaceAll(/%2f/gi, '/'))];
  return described.find((other) => {
    const segments = other.method === own.method ? segmentsOf(other.path) : [];
    const fits =
      segments.length === sent.length &&
      segments.every((one, at) => one.includes('{') || one.toLowerCase() === sent[at]?.toLowerCase());
    return fits && (segments.length > ownSegments.length || literalsIn(segments) > literalsIn(ownSegments));
  })?.path;
}

/** An object's own keys become names in the query, so they must not be those of another parameter, or of the base. */
function queryOf({ parameters }: Operation, given: Given[], preset: string[]): string[] {
  const taken = [...parameters.map(({ name }) => name), ...new URLSearchParams(preset.join('&')).keys(), '_method'].map(
    (name) => name.toLowerCase(),
  );
  const pairs = given.flatMap(([parameter, value]) =>
    pairsOf(parameter, value).map(([name, text]) => {
      if (name !== parameter.name && taken.includes(name.toLowerCase()))
        throw new Error(`${quoted(parameter.argument)} must not set ${quoted(name)}.`);
      return `${escaped(name)}=${text}`;
    }),
  );
  return [...preset, ...pairs];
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
  const other = inPath.length > 0 ? otherOperation(api, operation, path) : undefined;
  if (other) throw new Error(`With these values the path is that of another operation, ${operation.method} ${other}.`);
  const preset = [baseQuery, ownQuery && segmentOf(ownQuery, inPath)].flatMap((one) => one || []);
  const query = queryOf(operation, inQuery, preset).join('&');
  return basePath.replace(/\/$/, '') + path + (query && `?${query}`);
}

export async function requestOf(api: Api, operation: Operation, base: string, args: JsonObject): Promise<HttpRequest> {
  checkNames(operation, args);
  const given = operation.parameters.flatMap((one): Given[] =>
    Object.hasOwn(args, one.argument) && args[one.argument] !== null ? [[one, args[one.argument]]] : [],
  );
  const body = operation.body && Object.hasOwn(args, BODY) ? await writeBody(operation.body, args[BODY]) : undefined;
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
