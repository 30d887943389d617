// The operator's metrics, and a span for each reconcile.
import type { BatchObservableCallback } from '@opentelemetry/api';
import type { McpServer } from '../crds/mcp-server.ts';
import type { WatchCache } from '../kube/cache.ts';
import type { Run, WorkQueue } from '../kube/queue.ts';
import { DURATION_BUCKETS, meter } from '../telemetry/metrics.ts';
import { endSpan, startSpan } from '../telemetry/spans.ts';
import { readyCondition } from './status/conditions.ts';

const NO_SERVERS = { awake: 0, asleep: 0, suspended: 0, failing: 0 };

const seconds = (description: string) => ({
  unit: 's',
  description,
  advice: { explicitBucketBoundaries: DURATION_BUCKETS },
});

const duration = meter.createHistogram('cortex.reconcile.duration', seconds('How long a reconcile took.'));
const wait = meter.createHistogram('cortex.operator.queue.wait', seconds('How long a name waited in its queue.'));
const depth = meter.createObservableGauge('cortex.operator.queue.depth', { description: 'Names that wait.' });
const servers = meter.createObservableGauge('cortex.servers', { description: 'McpServers, by state.' });
const leader = meter.createObservableGauge('cortex.operator.leader', { description: '1 while it holds the lease.' });

export const writes = meter.createCounter('cortex.operator.writes', {
  description: "Write requests to the API server, the lease's aside.",
});
export const watchFailures = meter.createCounter('cortex.operator.watch.failures', {
  description: 'Lists and watches that failed.',
});

export function recordRun(kind: string, { name, waitedMs, tookMs, error }: Run): void {
  wait.record(waitedMs / 1000, { kind });
  duration.record(tookMs / 1000, { kind, result: error ? 'error' : 'success' });
  const options = { startTime: new Date(Date.now() - tookMs), attributes: { 'cortex.resource.name': name } };
  endSpan(startSpan(`reconcile ${kind}`, undefined, options), error?.name);
}

function stateOf(server: McpServer): keyof typeof NO_SERVERS {
  const ready = readyCondition(server);
  if (server.spec.suspend) return 'suspended';
  if (ready?.status !== 'True') return 'failing';
  return ready.reason === 'Sleeping' ? 'asleep' : 'awake';
}

/** Reports the gauges that only the leader knows. Returns a function that stops the reporting. */
export function observeController(queues: Record<string, WorkQueue>, cache: WatchCache<McpServer>): () => void {
  const callback: BatchObservableCallback = (result) => {
    for (const [kind, queue] of Object.entries(queues)) result.observe(depth, queue.depth, { kind });
    const counts = { ...NO_SERVERS };
    for (const server of cache.list()) counts[stateOf(server)]++;
    for (const [state, count] of Object.entries(counts)) result.observe(servers, count, { state });
  };
  meter.addBatchObservableCallback(callback, [depth, servers]);
  return () => meter.removeBatchObservableCallback(callback, [depth, servers]);
}

export function observeLeadership(isLeading: () => boolean): void {
  leader.addCallback((gauge) => gauge.observe(Number(isLeading())));
}
