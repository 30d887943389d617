// Turns an API's reply into the result of a tool call.
import { isUtf8 } from 'node:buffer';
import type { JsonObject } from '../../../json/exact.ts';
import type { Response } from '../../../mcp/client/transport/http/exchange.ts';
import { nameOf, succeeded } from '../../../mcp/client/transport/http/status.ts';
import { isText } from './operation.ts';

/** The headers that tell a caller how to go on. */
const SHOWN_HEADERS = ['location', 'link', 'retry-after'];

const text = (words: string): JsonObject => ({ type: 'text', text: words });

function decoded(body: Buffer, contentType: string): string | undefined {
  const charset = /charset="?([\w-]+)/i.exec(contentType)?.[1];
  try {
    return isText(contentType) || (!/^(image|audio)\//i.test(contentType) && isUtf8(body) && !body.includes(0))
      ? new TextDecoder(charset).decode(body)
      : undefined;
  } catch {
    return undefined;
  }
}

/** JSON stays the text that it came as, so that its numbers keep their digits. */
function contentOf(body: Buffer, contentType: string, tool: string): JsonObject {
  const words = decoded(body, contentType);
  if (words !== undefined) return text(words);
  const mimeType = contentType.replace(/;.*/s, '').trim().toLowerCase() || 'application/octet-stream';
  const [type, data] = [mimeType.split('/')[0], body.toString('base64')];
  if (type === 'image' || type === 'audio') return { type, mimeType, data };
  return { type: 'resource', resource: { uri: `reply:${tool}`, mimeType, blob: data } };
}

/** The query of the server's `url` may hold a key, which a link to the next page would repeat. */
function withoutPreset(link: string, base: string): string {
  const preset = new URLSearchParams(/\?.*/s.exec(base)?.[0]);
  return link.replaceAll(/(?<=[?&])([^=&>]+)=[^&>]*&?/g, (pair, name: string) => (preset.has(name) ? '' : pair));
}

export function resultOf(response: Response, tool: string, base: string): JsonObject {
  const { status, headers, body } = response;
  const lines = SHOWN_HEADERS.flatMap((name) =>
    headers[name] === undefined ? [] : `${name}: ${withoutPreset(String(headers[name]), base)}`,
  );
  const head = text([nameOf(status), ...lines].join('\n'));
  const content = body.length > 0 ? [contentOf(body, String(headers['content-type'] ?? ''), tool)] : [];
  if (!succeeded(response)) return { content: [head, ...content], isError: true };
  return { content: content.length === 0 || lines.length > 0 ? [...content, head] : content };
}
