// The messages that cross the bridge. They keep their bytes, and are read only as far as routing them needs.
import { isObject, parseExact, type JsonObject } from '../../json/exact.ts';
import { RawObject } from '../../json/raw.ts';
import { objectAt } from '../../mcp/protocol/call.ts';
import { META } from '../../mcp/protocol/versions.ts';

export interface ClientMessage {
  bytes: Buffer;
  /** Empty for an answer, and for a batch. */
  method: string;
  params: JsonObject;
  /** The ids, as JSON text, of the requests in it. Only a batch has several. */
  ids: string[];
  isModern: boolean;
}

export const idText = (id: unknown): string => JSON.stringify(id);

/** Throws if the line is not JSON. */
export function readMessage(bytes: Buffer): ClientMessage {
  const value = parseExact(bytes);
  const params = objectAt(value, 'params') ?? {};
  const requests = [value]
    .flat()
    .filter(isObject)
    .filter((one) => one.id !== undefined && one.method !== undefined);
  const method = isObject(value) && typeof value.method === 'string' ? value.method : '';
  const isModern = objectAt(params, '_meta')?.[META.version] !== undefined;
  return { bytes, method, params, ids: requests.map(({ id }) => idText(id)), isModern };
}

/** Undefined for a notification or a question, which are not the answer that a request waits for. */
export function answerIn(bytes: Buffer): RawObject | undefined {
  // The answer to a batch is a list.
  if (bytes[0] === 0x5b) return RawObject.empty;
  const message = RawObject.scan(bytes);
  return message.has('method') ? undefined : message;
}

/** JSON may have line breaks between its tokens, and stdio allows none. */
export function asLine(bytes: Buffer): Buffer {
  const line = Buffer.concat([bytes, Buffer.from('\n')]);
  for (const byte of [0x0a, 0x0d])
    for (let at = bytes.indexOf(byte); at >= 0; at = bytes.indexOf(byte, at + 1)) line[at] = 0x20;
  return line;
}
