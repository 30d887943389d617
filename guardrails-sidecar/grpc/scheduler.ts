// Shares the sidecar's one thread, of which a check can take a second. The workspace with the least time goes next.

/** After this long the scheduler yields, so that I/O can run. A single check that takes longer counts as slow. */
const SLICE_MS = 10;
/**
 * After a slow check, the workspaces with slow checks rest for this part of that check's time. Under `cortex dev` the
 * gateway needs many turns of the same event loop for one call, and would otherwise wait for a slow check at each turn.
 */
const REST = 1 / 4;

interface Lane {
  checks: (() => void)[];
  spentMs: number;
  slow: boolean;
}

export class Scheduler {
  readonly #lanes = new Map<string, Lane>();
  /** The time spent by the workspace that ran last. A new workspace starts here, so that idleness earns no credit. */
  #levelMs = 0;
  #restUntil = 0;
  #timer: NodeJS.Timeout | undefined;
  #due = false;

  /** `check` must not throw. */
  add(workspace: string, check: () => void): void {
    const lane = this.#lanes.getOrInsertComputed(workspace, () => ({ checks: [], spentMs: 0, slow: false }));
    lane.spentMs = Math.max(lane.spentMs, this.#levelMs);
    lane.checks.push(check);
    if (!this.#due) queueMicrotask(this.#run);
    this.#due = true;
  }

  readonly #run = (): void => {
    clearTimeout(this.#timer);
    const began = performance.now();
    for (let now = began, lane; (lane = this.#next(now));) {
      if (now - began > SLICE_MS) return void setImmediate(this.#run);
      now = this.#serve(lane, now);
    }
    this.#due = false;
    if (this.#lanes.values().some(({ checks }) => checks.length > 0)) {
      this.#timer = setTimeout(this.#run, Math.max(this.#restUntil - performance.now(), 1));
    } else if (this.#restUntil < began && this.#lanes.size > 1) this.#lanes.clear();
  };

  #next(now: number): Lane | undefined {
    let next: Lane | undefined;
    for (const lane of this.#lanes.values()) {
      const ready = lane.checks.length > 0 && !(lane.slow && now < this.#restUntil);
      if (ready && lane.spentMs < (next?.spentMs ?? Infinity)) next = lane;
    }
    return next;
  }

  #serve(lane: Lane, began: number): number {
    this.#levelMs = Math.max(this.#levelMs, lane.spentMs);
    lane.checks.shift()?.();
    const now = performance.now();
    lane.spentMs += now - began;
    lane.slow = now - began > SLICE_MS;
    if (lane.slow) this.#restUntil = now + (now - began) * REST;
    return now;
  }
}
