// Between a call and its telemetry record, for the gateway and the adapter alike.
import type { JsonObject } from '../json/exact.ts';
import type { RawObject } from '../json/raw.ts';
import type { Call } from './protocol/call.ts';
import { CODE, RpcError } from './protocol/errors.ts';

type Outcome = 'ok' | 'tool_error' | 'error' | 'timeout' | 'cancelled';

interface Start {
  method: string;
  workspace?: string;
  traceparent?: string;
  tracestate?: string;
  protocolVersion?: string;
  requestId?: string;
}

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

export function beginRecord<R>(recorder: { begin(start: Start): R }, { method, workspace, meta, client, id }: Call): R {
  return recorder.begin({
    method,
    workspace,
    traceparent: text(meta.traceparent),
    tracestate: text(meta.tracestate),
    protocolVersion: client.version,
    requestId: id?.startsWith('"') ? id.slice(1, -1) : id,
  });
}

export function endRecord(
  record: { end(end: { outcome: Outcome; errorType?: string | number }): void },
  outcome: RawObject | RpcError,
): void {
  if (!(outcome instanceof RpcError))
    return record.end({ outcome: outcome.get('isError') === true ? 'tool_error' : 'ok' });
  record.end({
    outcome: OUTCOME_OF.get(outcome.code) ?? 'error',
    errorType: WORD_OF.get(outcome.code) ?? outcome.code,
  });
}

/** The `_meta` to send upstream, with this hop as the parent. */
export function traced({ meta }: Call, traceparent: string | undefined): JsonObject {
  return traceparent === undefined ? meta : { ...meta, traceparent };
}
