// Seeded choices, and loops that make them.
import { setTimeout as sleep } from 'node:timers/promises';
import { fault } from './tally.ts';

let state = 2027;

export function below(bound: number): number {
  state = (state * 48_271) % 2_147_483_647;
  return state % bound;
}

export const oneOf = <T>(choices: readonly T[]): T => choices[below(choices.length)] as T;

/** Runs `step` again and again, with a pause of about `pauseMs`, until the signal fires. A step must not throw. */
export async function repeat(over: AbortSignal, pauseMs: number, step: () => Promise<unknown>): Promise<void> {
  while (!over.aborted) {
    await step().catch((error: unknown) => fault(String(error)));
    if (pauseMs > 0) await sleep(pauseMs / 2 + below(pauseMs));
  }
}
