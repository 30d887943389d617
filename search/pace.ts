// Lets long work share the event loop: it runs for a few milliseconds, and then calls go first.
import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 4;

/** Await the returned function between the steps of the work. */
export function pacer(): () => Promise<void> | undefined {
  let until = performance.now() + SLICE_MS;
  return () =>
    performance.now() < until ? undefined : setImmediate().then(() => void (until = performance.now() + SLICE_MS));
}
