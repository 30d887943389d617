// A process that records calls as the gateway does: `caller.ts COUNT [TRACEPARENT]`. It reports on standard error.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { CallRecord } from '../calls.ts';
import { createLogger } from '../log.ts';
import { startTelemetry } from '../start.ts';

const [count, traceparent] = process.argv.slice(2);
const telemetry = await startTelemetry('gateway');
const options = { log: createLogger('gateway'), audit: true };
let sent: string | undefined;

async function heapAfterCalls(): Promise<number> {
  for (let requestId = 0; requestId < Number(count) / 2; requestId++) {
    const record = new CallRecord(options, { method: 'tools/call', workspace: 'alice', traceparent, requestId });
    record.resolved({ server: 'files', name: 'read' });
    record.decided('rewritten', 'rewriteLoopback');
    sent = record.dispatch('stdio');
    record.end({ outcome: 'error', errorType: -32602 });
    if (requestId % 100 === 0) await nextTurn();
  }
  globalThis.gc?.();
  return process.memoryUsage().heapUsed;
}

const heaps = [await heapAfterCalls(), await heapAfterCalls()];
await telemetry.shutdown();
console.error(JSON.stringify({ sent, heaps, serviceName: process.env.OTEL_SERVICE_NAME }));
process.exit(0);
