// Converts a description in a thread of its own, so that a large one stalls no call, and a harmful one ends only that thread.
import { once } from 'node:events';
import { parentPort, Worker, workerData } from 'node:worker_threads';
import type { Api } from '../operation.ts';
import type { Preset } from './parameters.ts';

interface Job {
  bytes: Uint8Array;
  preset: Preset;
}

const [MAX_SECONDS, MAX_HEAP_MIB] = [120, 768];

/** One runs at a time, so that many servers together cannot take the gateway's memory. */
let last: Promise<unknown> = Promise.resolve();

async function run(openapi: Job): Promise<Api> {
  const options = { workerData: { openapi }, resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MIB } };
  await using worker = new Worker(new URL(import.meta.url), options);
  const signal = AbortSignal.timeout(MAX_SECONDS * 1000);
  const [api] = (await once(worker, 'message', { signal }).catch((error: unknown) => {
    throw signal.aborted ? new Error(`reading it takes more than ${MAX_SECONDS} s`) : error;
  })) as [Api];
  return api;
}

export function convertInWorker(job: Job): Promise<Api> {
  const converted = last.then(() => run(job));
  last = converted.catch(() => {});
  return converted;
}

// This file is also the thread's program. It has to be imported with `import()`, which keeps it a file of its own in the bundle.
const job = (workerData as { openapi?: Job } | null)?.openapi;
if (job) parentPort?.postMessage((await import('./tools.ts')).convert(job.bytes, job.preset));
