// Between a call and its telemetry record, for the gateway and the adapter alike.
import type { JsonObject } from '../json/exact.ts';
import type { RawObject } from '../json/raw.ts';
import type { Call } from './protocol/call.ts';
import { CODE, RpcError } from './protocol/errors.ts';

type Outcome = 'ok' | 'tool_error' | 'error' | 'timeout' | 'cancelled';

const OUTCOME_OF = new Map<number, Outcome>([
  [CODE.timeout, 'timeout'],
  [CODE.cancelled, 'cancelled'],
]);
const WORD_OF = new Map<number, string>(
  Object.entries(CODE)
    .filter(([, code]) => code > -32_000)
    .map(([word, code]) => [code, word.replaceAll(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)]),
);

const text = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);

/** What the record of a call starts with. */
export const startOf = ({ method, meta, client, id }: Call) => ({
  method,
  traceparent: text(meta.traceparent),
  tracestate: text(meta.tracestate),
  protocolVersion: client.version,
  requestId: id?.startsWith('"') ? id.slice(1, -1) : id,
});

/** What the record of a call ends with. */
export function endOf(answer: RawObject | RpcError): { outcome: Outcome; errorType?: string | number } {
  if (!(answer instanceof RpcError)) return { outcome: answer.get('isError') === true ? 'tool_error' : 'ok' };
  return { outcome: OUTCOME_OF.get(answer.code) ?? 'error', errorType: WORD_OF.get(answer.code) ?? answer.code };
}

/** The `_meta` to send upstream, with this hop as the parent. */
export function traced({ meta }: Call, traceparent: string | undefined): JsonObject {
  return traceparent === undefined ? meta : { ...meta, traceparent };
}
