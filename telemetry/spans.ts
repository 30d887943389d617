// Spans whose parents are W3C trace context strings. Nothing here relies on an ambient context, which costs CPU.
import { createTraceState, ROOT_CONTEXT, SpanStatusCode, trace } from '@opentelemetry/api';
import type { Span, SpanContext, SpanOptions, Tracer } from '@opentelemetry/api';

const TRACEPARENT = /^(?!ff)[0-9a-f]{2}-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}$/;

let tracer: Tracer | undefined;

export function traceWith(next: Tracer | undefined): void {
  tracer = next;
}

export const isTracing = (): boolean => tracer !== undefined;

export function validTraceparent(text: unknown): string | undefined {
  return typeof text === 'string' && TRACEPARENT.test(text) ? text : undefined;
}

export function parseTraceparent(text: string | undefined, tracestate?: string): SpanContext | undefined {
  if (!text || !validTraceparent(text)) return undefined;
  return {
    traceId: text.slice(3, 35),
    spanId: text.slice(36, 52),
    traceFlags: Number.parseInt(text.slice(53), 16),
    traceState: typeof tracestate === 'string' ? createTraceState(tracestate) : undefined,
    isRemote: true,
  };
}

export function traceparentOf(span: Span): string {
  const { traceId, spanId, traceFlags } = span.spanContext();
  return `00-${traceId}-${spanId}-0${traceFlags & 1}`;
}

/** Returns undefined while tracing is off. */
export function startSpan(name: string, parent: SpanContext | undefined, options: SpanOptions): Span | undefined {
  return tracer?.startSpan(name, options, parent ? trace.setSpanContext(ROOT_CONTEXT, parent) : ROOT_CONTEXT);
}

export function endSpan(span: Span | undefined, errorType?: string): void {
  if (errorType !== undefined) span?.setAttribute('error.type', errorType).setStatus({ code: SpanStatusCode.ERROR });
  span?.end();
}
