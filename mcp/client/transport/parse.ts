// Reading what a server sends, with the result left as bytes.
import { isUtf8 } from 'node:buffer';
import { isObject, numberOf } from '../../../json/exact.ts';
import { RawObject } from '../../../json/raw.ts';
import { elementsOf } from '../../../json/scan.ts';
import type { Notification } from '../../protocol/call.ts';
import { RpcError } from '../../protocol/errors.ts';
import { LIMITS, mebibytes } from '../../protocol/limits.ts';
import { UpstreamFailure } from '../failure.ts';

export type ServerMessage =
  | { type: 'reply'; id: number | undefined; outcome: RawObject | RpcError }
  | { type: 'question'; id: string; notification: Notification }
  | { type: 'notification'; notification: Notification };

export const tooLarge = (): UpstreamFailure =>
  new UpstreamFailure('BadReply', `the server's reply is larger than the limit of ${mebibytes(LIMITS.messageBytes)}`);

export const malformed = (error: unknown): UpstreamFailure =>
  new UpstreamFailure('BadReply', `the server's reply is not JSON-RPC: ${(error as Error).message}`);

/** Our ids are numbers, but some servers give them back as strings. */
export const ownIdOf = (id: unknown): number | undefined => (typeof id === 'string' ? Number(id) : numberOf(id));

export function readServerMessage(bytes: Buffer): ServerMessage {
  // Bytes that are not UTF-8 become U+FFFD, as they would in the caller's own client.
  const message = RawObject.validate(isUtf8(bytes) ? bytes : Buffer.from(bytes.toString()), 'result');
  const [id, method] = [message.get('id') ?? undefined, message.get('method')];
  if (typeof method === 'string') {
    const params = message.get('params');
    const notification = { method, params: isObject(params) ? params : {} };
    return id === undefined
      ? { type: 'notification', notification }
      : { type: 'question', id: JSON.stringify(id), notification };
  }
  const error = message.get('error') ?? undefined;
  const outcome = error === undefined ? message.object('result') : RpcError.fromWire(error);
  if (!outcome) throw new SyntaxError('it has no method, no error, and no result that is an object');
  return { type: 'reply', id: ownIdOf(id), outcome };
}

/** One message, or those of a batch. */
export const readServerMessages = (bytes: Buffer): ServerMessage[] => elementsOf(bytes).map(readServerMessage);
