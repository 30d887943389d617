// Lets long work share the event loop. All of it together runs for a moment, and then calls go first.
import { setImmediate } from 'node:timers/promises';

/** A call needs several turns of the loop, and waits for this long in each. */
const SLICE_MS = 1;

let until = 0;
let turn: Promise<void> | undefined;

/** Await this between the steps of the work. */
export function pace(): Promise<void> | undefined {
  if (performance.now() < until) return undefined;
  return (turn ??= setImmediate().then(() => void ([turn, until] = [undefined, performance.now() + SLICE_MS])));
}

/** Work that yields wherever it may pause. */
export type Steps<T> = Generator<void, T>;

export async function paced<T>(steps: Steps<T>): Promise<T> {
  for (let step = steps.next(); ; step = steps.next()) {
    if (step.done) return step.value;
    await pace();
  }
}

export function atOnce<T>(steps: Steps<T>): T {
  for (let step = steps.next(); ; step = steps.next()) if (step.done) return step.value;
}
