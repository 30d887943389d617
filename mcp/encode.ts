// JSON-RPC messages as text. An id is given as JSON text, so that it goes back exactly as it came.
import { isObject, type JsonObject } from '../json/exact.ts';
import { joinParts, type Part } from '../json/parts.ts';
import type { RawObject } from '../json/raw.ts';
import type { Notice } from './call.ts';
import type { RpcError } from './errors.ts';

export function encodeResult(id: string, result: RawObject): Part[] {
  return result.parts(`{"jsonrpc":"2.0","id":${id},"result":`, '}');
}

export function encodeError(id: string | undefined, error: RpcError): string {
  return `{"jsonrpc":"2.0","id":${id ?? 'null'},"error":${JSON.stringify(error)}}`;
}

export function encodeNotification({ method, params }: Notice): string {
  return JSON.stringify({ jsonrpc: '2.0', method, params });
}

const WORTH_KEEPING = 16_384;
/** Large arguments are written once, for the guardrails and the server alike. Nothing changes them in place. */
const writtenArguments = new WeakMap<JsonObject, Buffer>();

/** The JSON text of `params`, between `before` and `after`. */
export function encodeParams(params: JsonObject, before = '', after = ''): Part {
  if (!isObject(params.arguments)) return before + JSON.stringify(params) + after;
  const args = writtenArguments.get(params.arguments) ?? JSON.stringify(params.arguments);
  const others = JSON.stringify({ ...params, arguments: undefined });
  const head = `${before}${others.slice(0, -1)}${others === '{}' ? '' : ','}"arguments":`;
  const tail = `}${after}`;
  if (typeof args === 'string' && args.length < WORTH_KEEPING) return head + args + tail;
  const json = joinParts([head, args, tail]);
  // A view of the newest copy, so that the earlier one can be freed.
  writtenArguments.set(params.arguments, json.subarray(Buffer.byteLength(head), -Buffer.byteLength(tail)));
  return json;
}

export function encodeRequest(id: string | number, { method, params }: Notice): Part {
  return encodeParams(
    params,
    `{"jsonrpc":"2.0","id":${JSON.stringify(id)},"method":${JSON.stringify(method)},"params":`,
    '}',
  );
}
