// How long to wait before trying again.
import { setTimeout as sleep } from 'node:timers/promises';

/** Doubles with each failure in a row. The jitter keeps clients that failed together from returning together. */
export function backoffMs(failures: number, longestMs = 30_000, baseMs = 125): number {
  return Math.min(baseMs * 2 ** failures, longestMs) * (0.8 + Math.random() * 0.2);
}

/** A connection or a process that lasted this long before it broke starts its count of failures anew. */
const SETTLED_MS = 10_000;

export const failuresAfter = (failures: number, startedAt: number): number =>
  Date.now() - startedAt > SETTLED_MS ? 1 : failures + 1;

/** Resolves early, and without an error, when the signal fires. */
export const pause = (ms: number, signal: AbortSignal): Promise<void> =>
  sleep(ms, undefined, { signal }).catch(() => {});
