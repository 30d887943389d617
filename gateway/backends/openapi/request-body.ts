// Writes the argument `body` in the media type that its operation takes.
import { randomUUID } from 'node:crypto';
import { isObject } from '../../../json/exact.ts';
import { quoted } from '../../../mcp/protocol/errors.ts';
import { BODY, type Body } from './operation.ts';
import { guardNames, writePairs } from './pairs.ts';
import { asText, bounded, type Styled } from './styles.ts';

function bytesOf(name: string, value: unknown): Uint8Array<ArrayBuffer> {
  try {
    return Uint8Array.fromBase64(value as string);
  } catch {
    throw new Error(`${quoted(name)} must be text in base64.`);
  }
}

/** Many servers read a form's fields and the query as one, so an undescribed field must not have a name of the query. */
function fieldsOf({ fields }: Body, value: unknown, queryNames: string[]): [string, unknown][] {
  if (!isObject(value)) throw new Error(`"${BODY}" must be an object.`);
  const [given, guard] = [
    Object.entries(value).filter(([, one]) => one !== null),
    guardNames([...queryNames, ...fields.keys()]),
  ];
  for (const [name] of given) if (!fields.has(name)) guard(name);
  return given;
}

function formOf({ fields }: Body, given: [string, unknown][], queryNames: string[]): string {
  const styled = given.map(([name, one]): [Styled, unknown] => [
    { name, style: 'form', explode: true, ...fields.get(name) },
    one,
  ]);
  return writePairs(styled, [...queryNames, ...fields.keys(), ...given.map(([name]) => name)]).join('&');
}

/** FormData would give a part its type only as a file, which servers then take for an upload. */
function multipartOf({ fields }: Body, given: [string, unknown][], boundary: string): Buffer {
  const parts = bounded(given.flatMap(([name, some]) => [some].flat().map((one) => [name, one] as const))).flatMap(
    ([name, one]) => {
      const { isBinary, contentType = isBinary ? 'application/octet-stream' : undefined } = fields.get(name) ?? {};
      const safe = name.replaceAll(/["\r\n\\]/g, encodeURIComponent);
      const disposition = `Content-Disposition: form-data; name="${safe}"${isBinary ? `; filename="${safe}"` : ''}`;
      const head = [`--${boundary}`, disposition, ...(contentType ? [`Content-Type: ${contentType}`] : []), '', ''];
      return [
        Buffer.from(head.join('\r\n')),
        isBinary ? bytesOf(name, one) : Buffer.from(asText(one)),
        Buffer.from('\r\n'),
      ];
    },
  );
  return Buffer.concat([...parts, Buffer.from(`--${boundary}--\r\n`)]);
}

export function writeBody(body: Body, value: unknown, queryNames: string[]): { contentType: string; bytes: Buffer } {
  const { format, mediaType: contentType } = body;
  if (format === 'binary') return { contentType, bytes: Buffer.from(bytesOf(BODY, value)) };
  if (format === 'json' || format === 'text')
    return { contentType, bytes: Buffer.from(format === 'json' ? JSON.stringify(value) : asText(value)) };
  const [given, boundary] = [fieldsOf(body, value, queryNames), randomUUID()];
  if (format === 'form') return { contentType, bytes: Buffer.from(formOf(body, given, queryNames)) };
  return { contentType: `multipart/form-data; boundary=${boundary}`, bytes: multipartOf(body, given, boundary) };
}
