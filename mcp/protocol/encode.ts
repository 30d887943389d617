// JSON-RPC messages as text. An id is given as JSON text, so that it goes back exactly as it came.
import { isObject, type JsonObject } from '../../json/exact.ts';
import { joinParts, type Part } from '../../json/parts.ts';
import type { RawObject } from '../../json/raw.ts';
import type { Notification } from './call.ts';
import type { RpcError } from './errors.ts';

export function encodeResult(id: string, result: RawObject): Part[] {
  return result.parts(`{"jsonrpc":"2.0","id":${id},"result":`, '}');
}

export function encodeError(id: string | undefined, error: RpcError): string {
  return `{"jsonrpc":"2.0","id":${id ?? 'null'},"error":${JSON.stringify(error)}}`;
}

export function encodeNotification({ method, params }: Notification): string {
  return JSON.stringify({ jsonrpc: '2.0', method, params });
}

/** The text in which large arguments came. It is on one line, and reads the same to every parser. */
interface Source {
  whole: Buffer;
  /** See json/abridged.ts. */
  abridged: Buffer;
  mark: string;
}

/** A source stays valid, because nothing changes arguments in place. */
const sources = new WeakMap<JsonObject, Source>();

export function keepSource(args: JsonObject, source: Source): void {
  sources.set(args, source);
}

const sourceOf = (params: JsonObject): Source | undefined =>
  isObject(params.arguments) ? sources.get(params.arguments) : undefined;

function withArguments(params: JsonObject, text: Buffer, before = '', after = ''): Buffer {
  const others = JSON.stringify({ ...params, arguments: undefined });
  return joinParts([`${before}${others.slice(0, -1)}${others === '{}' ? '' : ','}"arguments":`, text, `}${after}`]);
}

/** The JSON text of `params`, between `before` and `after`. */
export function encodeParams(params: JsonObject, before = '', after = ''): Part {
  const source = sourceOf(params);
  return source ? withArguments(params, source.whole, before, after) : before + JSON.stringify(params) + after;
}

/** The JSON text of `params` with the long strings of its arguments cut short, if it has any. */
export function abridgedParams(params: JsonObject): { text: Buffer; mark: string } | undefined {
  const source = sourceOf(params);
  return source?.mark ? { text: withArguments(params, source.abridged), mark: source.mark } : undefined;
}

export function encodeRequest(id: string | number, { method, params }: Notification): Part {
  const envelope = `{"jsonrpc":"2.0","id":${JSON.stringify(id)},"method":${JSON.stringify(method)},"params":`;
  return encodeParams(params, envelope, '}');
}
