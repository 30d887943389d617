// Exports over OTLP with the OpenTelemetry SDK, whose bounded queues drop what does not fit.
import { setTimeout as sleep } from 'node:timers/promises';
import { diag, DiagLogLevel, logs, ROOT_CONTEXT, SeverityNumber, trace, type Attributes } from '@opentelemetry/api';
import { OTLPMetricExporter as GrpcMetrics } from '@opentelemetry/exporter-metrics-otlp-grpc';
import { OTLPMetricExporter as JsonMetrics } from '@opentelemetry/exporter-metrics-otlp-http';
import { OTLPMetricExporter as ProtobufMetrics } from '@opentelemetry/exporter-metrics-otlp-proto';
import { PeriodicExportingMetricReader, type MetricReader } from '@opentelemetry/sdk-metrics';
import { startNodeSdk } from '@opentelemetry/sdk-node';
import { createLogger, forwardLogs } from './log.ts';
import { metricSource } from './metrics.ts';
import type { LogEntry } from './pretty.ts';
import { traceWith } from './spans.ts';
import type { Settings, Signal } from './settings.ts';

const SHUTDOWN_WAIT_MS = 2000;
const WARN_EVERY_MS = 60_000;

/** The SDK takes its settings only from process.env, and reads them all while it starts. */
function withEnvironment<T>(settings: Settings, start: () => T): T {
  const real = process.env;
  const others = Object.entries(real).filter(([name]) => !name.startsWith('OTEL_'));
  process.env = { ...Object.fromEntries(others), ...settings };
  try {
    return start();
  } finally {
    process.env = real;
  }
}

/** Made here, because the SDK's own reader would miss our instruments, which exist before the SDK starts. */
function metricReader(settings: Settings): MetricReader {
  const protocol = settings.OTEL_EXPORTER_OTLP_METRICS_PROTOCOL ?? settings.OTEL_EXPORTER_OTLP_PROTOCOL;
  const Exporter = protocol === 'grpc' ? GrpcMetrics : protocol === 'http/json' ? JsonMetrics : ProtobufMetrics;
  const millis = (text: string | undefined, fallback: number): number => (Number(text) > 0 ? Number(text) : fallback);
  const interval = millis(settings.OTEL_METRIC_EXPORT_INTERVAL, 60_000);
  return new PeriodicExportingMetricReader({
    exporter: new Exporter(),
    exportIntervalMillis: interval,
    exportTimeoutMillis: Math.min(interval, millis(settings.OTEL_METRIC_EXPORT_TIMEOUT, 30_000)),
    metricProducers: [metricSource],
  });
}

function emitLog({ level, time, msg, traceId, spanId, ...fields }: LogEntry): void {
  const inTrace = typeof traceId === 'string' && typeof spanId === 'string';
  logs.getLogger('cortex').emit({
    timestamp: new Date(time),
    severityText: level,
    severityNumber: SeverityNumber[level.toUpperCase() as Uppercase<typeof level>],
    body: msg,
    attributes: fields as Attributes,
    context: inTrace ? trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId, traceFlags: 0 }) : ROOT_CONTEXT,
  });
}

/** Logs at most one SDK fault a minute, because a collector that is down makes every batch fail. */
function reportSdkFaults(component: string): void {
  const log = createLogger(component);
  let last = -Infinity;
  const warn = (message: string): void => {
    if (performance.now() - last < WARN_EVERY_MS) return;
    last = performance.now();
    log.warn({ detail: message.slice(0, 300) }, 'telemetry is not reaching the collector');
  };
  const ignore = (): void => {};
  diag.setLogger(
    { error: warn, warn, info: ignore, debug: ignore, verbose: ignore },
    { logLevel: DiagLogLevel.WARN, suppressOverrideMessage: true },
  );
}

/** Returns the function that stops the export. */
export function startExport(component: string, given: Settings, signals: Signal[]): () => Promise<void> {
  const named = /(^|,)\s*service\.name=/.test(given.OTEL_RESOURCE_ATTRIBUTES ?? '');
  const settings: Settings = {
    ...(named ? {} : { OTEL_SERVICE_NAME: `cortex-${component}` }),
    // The `process` detector would export the command line, where a server's credentials may stand.
    OTEL_NODE_RESOURCE_DETECTORS: 'service,host',
    ...given,
  };
  const sdk = withEnvironment(settings, () =>
    startNodeSdk({
      metricReaders: signals.includes('METRICS') ? [metricReader(settings)] : [],
      spanProcessors: signals.includes('TRACES') ? undefined : [],
      logRecordProcessors: signals.includes('LOGS') ? undefined : [],
    }),
  );
  if (settings.OTEL_LOG_LEVEL === undefined) reportSdkFaults(component);
  if (signals.includes('TRACES')) traceWith(trace.getTracer('cortex'));
  if (signals.includes('LOGS')) forwardLogs(emitLog);
  return async () => {
    traceWith(undefined);
    forwardLogs(undefined);
    await Promise.race([sdk.shutdown().catch(() => {}), sleep(SHUTDOWN_WAIT_MS, undefined, { ref: false })]);
  };
}
