// The time limit on the loops of deny rules, so that no argument can make them run long.

/** The limit is a time and not a count, because one iteration can search a whole list, as `in` does. */
const MAX_CALL_MS = 250;
/** A short loop never reads the clock, so no pause of the process can deny an ordinary call. */
const ITERATIONS_PER_READING = 16;

export class LoopLimit {
  readonly #now: () => number;
  #iterations = 0;
  #deadline: number | undefined;
  #overdue = false;

  /** `now` must stand still during matches, which have a time limit of their own. */
  constructor(now: () => number) {
    this.#now = now;
  }

  beginCall(): void {
    this.#iterations = 0;
    this.#deadline = undefined;
    this.#overdue = false;
  }

  /** Throws once the call's loops have run out of time. */
  iterate(): void {
    if (++this.#iterations % ITERATIONS_PER_READING === 0) {
      const now = this.#now();
      this.#overdue = now > (this.#deadline ??= now + MAX_CALL_MS);
    }
    if (this.#overdue) throw new Error(`its loops take over ${MAX_CALL_MS} ms on these arguments`);
  }
}
