// Chooses the media type in which an operation's body is sent, and the schema of the argument that holds it.
import type { JsonObject } from '../../../../json/exact.ts';
import { objectAt } from '../../../../mcp/protocol/call.ts';
import { isJson, isText, type Body, type Field } from '../operation.ts';
import { entriesOf, listOf, resolve, textOf } from './document.ts';
import { BASE64 } from './schemas.ts';

/** In order of preference. A merge patch has the shape that the schema describes, and other kinds of patch do not. */
const FORMATS: [Body['format'], (mediaType: string) => boolean][] = [
  ['json', (type) => /^(application\/(merge-patch\+)?json|\*\/\*)/i.test(type) && !type.includes('json-')],
  ['json', isJson],
  ['form', (type) => /^application\/x-www-form-urlencoded/i.test(type)],
  ['multipart', (type) => /^multipart\/form-data/i.test(type)],
  ['text', isText],
  ['binary', (type) => !/^multipart\//i.test(type)],
];
/** What is sent where a description takes a range of types, such as `text/*`. */
const FOR_ANY_TYPE: Record<string, string> = { json: 'application/json', text: 'text/plain' };
const MAX_DEPTH = 16;

const isBinary = ({ format, type, contentMediaType: media, contentEncoding }: JsonObject): boolean =>
  format === 'binary' ||
  type === 'file' ||
  (typeof media === 'string' && !isText(media) && contentEncoding === undefined);

/** The schema and all that its `allOf` holds, since a form's fields may be spread over them. */
function partsOf(document: JsonObject, schema: unknown, depth = 0): JsonObject[] {
  const resolved = resolve(document, schema);
  return [
    resolved,
    ...(depth < MAX_DEPTH ? listOf(resolved.allOf).flatMap((part) => partsOf(document, part, depth + 1)) : []),
  ];
}

/** A file is given in base64, so a form that has one gets a schema which says so. */
function formOf(document: JsonObject, media: JsonObject): { fields: Body['fields']; schema: unknown } {
  const [parts, fields] = [partsOf(document, media.schema), new Map<string, Field>()];
  const properties = parts
    .flatMap((part) => entriesOf(part.properties))
    .map(([name, given]): [string, unknown] => {
      const [schema, encoding] = [resolve(document, given), objectAt(media.encoding, name) ?? {}];
      const [isList, style] = [schema.type === 'array', textOf(encoding.style) ?? 'form'];
      const item = isList ? resolve(document, schema.items) : schema;
      const contentType = textOf(encoding.contentType ?? item.contentMediaType)?.match(/^[\w.+-]+\/[\w.+-]+/)?.[0];
      fields.set(name, {
        style,
        explode: (encoding.explode ?? style === 'form') === true,
        isBinary: isBinary(item),
        contentType,
      });
      const inBase64 = isList ? { type: 'array', items: BASE64 } : BASE64;
      return [name, isBinary(item) ? { ...inBase64, description: schema.description } : given];
    });
  const withFiles = {
    type: 'object',
    properties: Object.fromEntries(properties),
    required: parts.flatMap((part) => listOf(part.required)),
  };
  return { fields, schema: fields.values().some((field) => field.isBinary) ? withFiles : media.schema };
}

function argumentOf(
  document: JsonObject,
  format: Body['format'],
  type: string,
  media: JsonObject,
): ReturnType<typeof formOf> {
  if (format === 'form' || format === 'multipart') return formOf(document, media);
  const schemas = { json: media.schema, text: { type: 'string', contentMediaType: type }, binary: BASE64 };
  return { fields: new Map(), schema: schemas[format] };
}

export function bodyOf(document: JsonObject, requestBody: unknown): { body: Body; schema: unknown } | undefined {
  const { content, required, description } = resolve(document, requestBody);
  const types = entriesOf(content)
    .map(([type]) => type)
    .filter((type) => /^[ -~]+$/.test(type));
  if (types.length === 0) return undefined;
  const [chosen] = FORMATS.flatMap(([format, fits]) => types.filter(fits).map((type) => ({ format, type })));
  if (!chosen) throw new Error(`Cortex cannot send its body as ${types.join(' or ')}`);
  const media = objectAt(content, chosen.type) ?? {};
  const format = isBinary(resolve(document, media.schema)) && !isText(chosen.type) ? 'binary' : chosen.format;
  const { fields, schema } = argumentOf(document, format, chosen.type, media);
  const mediaType = chosen.type.includes('*') ? (FOR_ANY_TYPE[format] ?? 'application/octet-stream') : chosen.type;
  return {
    body: { mediaType, format, required: required === true, fields },
    schema: { description, ...(schema as object) },
  };
}
