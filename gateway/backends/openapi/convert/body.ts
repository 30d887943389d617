// Chooses the media type in which an operation's body is sent, and the schema of the argument that holds it.
import type { JsonObject } from '../../../../json/exact.ts';
import { objectAt } from '../../../../mcp/protocol/call.ts';
import { isJson, isText, type Body, type Field } from '../operation.ts';
import { entriesOf, listOf, partsOf, resolve, textOf } from './document.ts';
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

const isBinary = ({ format, type, contentMediaType: media, contentEncoding }: JsonObject): boolean =>
  format === 'binary' ||
  type === 'file' ||
  (typeof media === 'string' && !isText(media) && contentEncoding === undefined);

const ANY_OF = ['allOf', 'anyOf', 'oneOf'];

/** A file is given in base64, so a form that has one gets a schema which says so. */
function formOf(document: JsonObject, media: JsonObject): { fields: Body['fields']; schema: unknown } {
  const [parts, fields] = [partsOf(document, media.schema), new Map<string, Field>()];
  const properties = parts
    .flatMap((part) => entriesOf(part.properties))
    .map(([name, given]): [string, unknown] => {
      const [schema, encoding] = [resolve(document, given), objectAt(media.encoding, name) ?? {}];
      // An optional file is often written as any of a file and null.
      const ways = partsOf(document, given, ANY_OF);
      const [list, style] = [
        ways.find(({ type }) => [type].flat().includes('array')),
        textOf(encoding.style) ?? 'form',
      ];
      const items = list ? partsOf(document, list.items, ANY_OF) : ways;
      const item = items.find(isBinary) ?? {
        contentMediaType: items.some(({ type }) => type === 'object') ? 'application/json' : undefined,
      };
      const contentType = textOf(encoding.contentType ?? item.contentMediaType)?.match(/^[\w.+-]+\/[\w.+-]+/)?.[0];
      fields.set(name, {
        style,
        explode: (encoding.explode ?? style === 'form') === true,
        isBinary: isBinary(item),
        contentType,
      });
      const inBase64 = list ? { type: 'array', items: BASE64 } : BASE64;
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
  const described = resolve(document, media.schema);
  // The upgrader takes the schema off a body of bytes.
  const isBytes = isBinary(described) || (chosen.type === '*/*' && Object.keys(described).length === 0);
  const format = isBytes && !isText(chosen.type) ? 'binary' : chosen.format;
  const { fields, schema } = argumentOf(document, format, chosen.type, media);
  const mediaType = chosen.type.includes('*') ? (FOR_ANY_TYPE[format] ?? 'application/octet-stream') : chosen.type;
  return {
    body: { mediaType, format, required: required === true, fields },
    schema: { description, ...(schema as object) },
  };
}
