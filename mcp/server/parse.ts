// Reading what a client sends.
import { isUtf8 } from 'node:buffer';
import { Abridged } from '../../json/abridged.ts';
import { hasDuplicateKeys } from '../../json/duplicate-keys.ts';
import { isObject, numberOf, parseExact, type JsonObject } from '../../json/exact.ts';
import { countGarbage } from '../../json/parts.ts';
import { RawObject } from '../../json/raw.ts';
import { MAX_NESTING, NestingError, OPEN_OBJECT, elementsOf, scanStats, type ScanStats } from '../../json/scan.ts';
import { objectAt } from '../protocol/call.ts';
import { keepSource } from '../protocol/encode.ts';
import { CODE, Refusal, RpcError } from '../protocol/errors.ts';
import { LIMITS } from '../protocol/limits.ts';

interface Invocation {
  method: string;
  /** Without `_meta`. */
  params: JsonObject;
  meta: JsonObject;
  bytes: Buffer;
  /** What it counts for against its caller's quota. */
  size: number;
}

/** An id is kept as JSON text. */
export type ClientRequest = Invocation & { type: 'request'; id: string };
export type ClientNotification = Invocation & { type: 'notification' };
export type ClientAnswer = { type: 'answer'; id: unknown; outcome: unknown; bytes: Buffer };
export type ClientMessage = ClientRequest | ClientNotification | ClientAnswer;

/** A message that is refused although its id could be read. */
export class Malformed extends Refusal {
  readonly id: string | undefined;

  constructor(code: number, message: string, id?: string) {
    super(400, code, message);
    this.id = id;
  }
}

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** About what a parsed value takes beyond its text. */
const VALUE_BYTES = 64;

const notJson = (error: unknown): Malformed =>
  new Malformed(CODE.parse, `The body is not valid JSON: ${error instanceof Error ? error.message : ''}`);

function refuseExcess({ depth, values }: ScanStats): void {
  if (depth > MAX_NESTING) throw notJson(new NestingError());
  if (values > LIMITS.messageValues) {
    throw new Malformed(CODE.invalidRequest, `The message holds more than the limit of ${LIMITS.messageValues} values`);
  }
}

function asJson<T>(read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw notJson(error);
  }
}

interface Body {
  value: unknown;
  size: number;
}

const sizeOf = (bytes: Buffer, { values }: ScanStats): number => bytes.length + values * VALUE_BYTES;

function parseWhole(bytes: Buffer): Body {
  const found = scanStats(bytes);
  refuseExcess(found);
  return { value: asJson(() => parseExact(utf8.decode(bytes), found)), size: sizeOf(bytes, found) };
}

/** Writing large arguments again would cost more than reading them did. A key that stands twice is never passed on. */
function keepArguments(body: unknown, abridged: Abridged, found: ScanStats): void {
  const [args, { bytes, mark }] = [objectAt(objectAt(body, 'params'), 'arguments'), abridged];
  if (!args || bytes[0] !== OPEN_OBJECT || hasDuplicateKeys(found, body)) return;
  const text = RawObject.scan(bytes, 'params').object('params')?.bytes('arguments');
  if (text && !text.includes('\n') && !text.includes('\r'))
    keepSource(args, { whole: abridged.wholeOf(text), abridged: text, mark });
}

/** Long strings are checked here, and decoded only if something reads them. */
function parseLarge(bytes: Buffer, admit: (size: number) => void): Body {
  if (!isUtf8(bytes)) throw notJson(new TypeError('it is not UTF-8'));
  const abridged = asJson(() => new Abridged(bytes));
  const found = scanStats(abridged.bytes);
  refuseExcess(found);
  const size = sizeOf(bytes, found);
  admit(size);
  let value: unknown;
  try {
    value = parseExact(utf8.decode(abridged.bytes), found);
  } catch {
    // The error has to name a place in the text that was sent.
    return parseWhole(bytes);
  }
  keepArguments(value, abridged, found);
  abridged.restore(value);
  return { value, size };
}

export function idTextOf(id: unknown): string | undefined {
  return typeof id === 'string' || numberOf(id) !== undefined ? JSON.stringify(id) : undefined;
}

function readAnswer(message: JsonObject, bytes: Buffer): ClientAnswer {
  if (!('result' in message || 'error' in message)) {
    throw new Malformed(CODE.invalidRequest, 'The message has no method', idTextOf(message.id));
  }
  const outcome = 'error' in message ? RpcError.fromWire(message.error) : message.result;
  return { type: 'answer', id: message.id, outcome, bytes };
}

function readInvocation(message: JsonObject, bytes: Buffer, size: number): ClientRequest | ClientNotification {
  const { method } = message;
  const [id, given] = [idTextOf(message.id), message.params ?? {}];
  if (typeof method !== 'string') throw new Malformed(CODE.invalidRequest, '"method" must be a string', id);
  if ('id' in message && id === undefined)
    throw new Malformed(CODE.invalidRequest, '"id" must be a string or a number');
  if (!isObject(given)) throw new Malformed(CODE.invalidParams, '"params" must be an object', id);
  const { _meta: meta = {}, ...params } = given;
  if (!isObject(meta)) throw new Malformed(CODE.invalidParams, '"params._meta" must be an object', id);
  if (id === undefined) return { type: 'notification', method, params, meta, bytes, size };
  return { type: 'request', id, method, params, meta, bytes, size };
}

function readOne(message: unknown, bytes: Buffer, size: number): ClientMessage {
  if (!isObject(message)) throw new Malformed(CODE.invalidRequest, 'A JSON-RPC message must be an object');
  if (message.jsonrpc !== '2.0')
    throw new Malformed(CODE.invalidRequest, '"jsonrpc" must be "2.0"', idTextOf(message.id));
  return 'method' in message ? readInvocation(message, bytes, size) : readAnswer(message, bytes);
}

/** An array is a batch, which only revision 2025-03-26 has. `admit` may refuse a large one before it is parsed. */
export function readClientMessage(bytes: Buffer, admit: (size: number) => void): ClientMessage | ClientMessage[] {
  countGarbage(bytes.length);
  const { value: body, size } = bytes.length < LIMITS.smallBytes ? parseWhole(bytes) : parseLarge(bytes, admit);
  if (!Array.isArray(body)) return readOne(body, bytes, size);
  if (body.length === 0 || body.length > LIMITS.batchLength) {
    throw new Malformed(CODE.invalidRequest, `A batch must hold 1 to ${LIMITS.batchLength} messages`);
  }
  const elements = elementsOf(bytes);
  return body.map((message, at) => readOne(message, elements[at] ?? bytes, Math.ceil(size / body.length)));
}
