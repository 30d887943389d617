// Fake timers for each test of a file. Vitest's own cannot be held with `using`, so this makes them disposable.
import { afterEach, beforeEach, vi } from 'vitest';

export function useFakeTimers(): void {
  beforeEach(() => {
    vi.useFakeTimers();
    const fake = setTimeout;
    vi.spyOn(globalThis, 'setTimeout').mockImplementation((run, ms) => {
      const timer = fake(run, ms);
      return Object.assign(timer, { [Symbol.dispose]: () => clearTimeout(timer) });
    });
  });
  afterEach(() => {
    vi.restoreAllMocks();
    vi.useRealTimers();
  });
}

export const pass = (ms = 0) => vi.advanceTimersByTimeAsync(ms);
