// The process's instruments. They count from the start, for /metrics and for OTLP alike.
import type { Meter } from '@opentelemetry/api';
import { MeterProvider, MetricReader, type MetricData, type MetricProducer } from '@opentelemetry/sdk-metrics';

/** The bucket bounds, in seconds, of the MCP semantic conventions. */
export const DURATION_BUCKETS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300];

export const PROMETHEUS_CONTENT_TYPE = 'text/plain; version=0.0.4; charset=utf-8';

class OnDemandReader extends MetricReader {
  protected async onForceFlush(): Promise<void> {}
  protected async onShutdown(): Promise<void> {}
}

const reader = new OnDemandReader({ cardinalitySelector: () => 10_000 });

export const meter: Meter = new MeterProvider({ readers: [reader] }).getMeter('cortex');

/** The OTLP exporter reads the instruments from here. */
export const metricSource: MetricProducer = reader;

meter
  .createObservableGauge('process.memory.usage', { unit: 'By', description: 'Resident memory.' })
  .addCallback((gauge) => gauge.observe(process.memoryUsage.rss()));

meter
  .createObservableCounter('process.cpu.time', { unit: 's', description: 'CPU time used.' })
  .addCallback((counter) => {
    const { user, system } = process.cpuUsage();
    counter.observe(user / 1e6, { 'cpu.mode': 'user' });
    counter.observe(system / 1e6, { 'cpu.mode': 'system' });
  });

const UNIT_SUFFIXES: Record<string, string> = { s: '_seconds', By: '_bytes' };

/** Adds the unit to the name, as Prometheus does for OTLP, so that one query fits both ways of collecting. */
function withUnitInName(metric: MetricData): MetricData {
  const { name, unit } = metric.descriptor;
  return { ...metric, descriptor: { ...metric.descriptor, name: name + (UNIT_SUFFIXES[unit] ?? ''), unit: '' } };
}

/** The body of a /metrics answer. */
export async function prometheusText(): Promise<string> {
  const { PrometheusSerializer } = await import('@opentelemetry/exporter-prometheus');
  const { resource, scopeMetrics } = (await reader.collect()).resourceMetrics;
  const [withTimestamps, withoutTargetInfo, withoutScopeInfo] = [false, true, true];
  return new PrometheusSerializer('', withTimestamps, undefined, withoutTargetInfo, withoutScopeInfo).serialize({
    resource,
    scopeMetrics: scopeMetrics.map(({ scope, metrics }) => ({ scope, metrics: metrics.map(withUnitInName) })),
  });
}
