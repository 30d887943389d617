// Writes the argument `body` in the media type that its operation takes.
import { isObject } from '../../../json/exact.ts';
import { quoted } from '../../../mcp/protocol/errors.ts';
import { BODY, type Body } from './operation.ts';
import { asText, escaped, pairsOf } from './styles.ts';

function bytesOf(name: string, value: unknown): Uint8Array<ArrayBuffer> {
  try {
    return Uint8Array.fromBase64(value as string);
  } catch {
    throw new Error(`${quoted(name)} must be text in base64.`);
  }
}

function fieldsOf(value: unknown): [string, unknown][] {
  if (!isObject(value)) throw new Error(`"${BODY}" must be an object.`);
  return Object.entries(value).filter(([, one]) => one !== null);
}

function formOf({ fields }: Body, value: unknown): string {
  const pairs = fieldsOf(value).flatMap(([name, one]) =>
    pairsOf({ name, style: 'form', explode: true, ...fields.get(name) }, one),
  );
  return pairs.map(([name, text]) => `${escaped(name)}=${text}`).join('&');
}

function multipartOf({ fields }: Body, value: unknown): Response {
  const form = new FormData();
  for (const [name, given] of fieldsOf(value)) {
    const { isBinary, contentType } = fields.get(name) ?? {};
    for (const one of [given].flat()) {
      // A part can have a type only as a file, which most servers then take for an upload.
      if (isBinary) form.append(name, new File([bytesOf(name, one)], name, { type: contentType }));
      else form.append(name, asText(one));
    }
  }
  return new Response(form);
}

export async function writeBody(body: Body, value: unknown): Promise<{ contentType: string; bytes: Buffer }> {
  const { format, mediaType: contentType } = body;
  if (format === 'binary') return { contentType, bytes: Buffer.from(bytesOf(BODY, value)) };
  if (format !== 'multipart') {
    const text = format === 'json' ? JSON.stringify(value) : format === 'form' ? formOf(body, value) : asText(value);
    return { contentType, bytes: Buffer.from(text) };
  }
  const written = multipartOf(body, value);
  return { contentType: written.headers.get('content-type') ?? '', bytes: Buffer.from(await written.arrayBuffer()) };
}
