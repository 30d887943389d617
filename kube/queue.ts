// The work queue of a controller: names to reconcile, with retries and a limit on concurrency.
import { backoffMs } from '../net/backoff.ts';
import { asError } from './objects.ts';

const MAX_RETRY_MS = 30_000;

/** A reconciler that throws is retried too, and its error reported. */
export type ReconcileResult = { retry?: true; againInMs?: number };

export const done: ReconcileResult = {};
/** Asks for another run after a backoff, for a failure whose end no event will announce. */
export const retry: ReconcileResult = { retry: true };
export const againIn = (ms: number | undefined): ReconcileResult => ({ againInMs: ms });

export interface Run {
  name: string;
  waitedMs: number;
  tookMs: number;
  error?: Error;
}

export interface QueueOptions {
  concurrency: number;
  reconcile: (name: string) => Promise<ReconcileResult>;
  onRun: (run: Run) => void;
}

/** A name never runs twice at once, and any number of additions while it waits make one run. */
export class WorkQueue {
  readonly #options: QueueOptions;
  /** The time at which each waiting name was added, oldest first. */
  readonly #waiting = new Map<string, number>();
  readonly #running = new Map<string, Promise<void>>();
  readonly #timers = new Map<string, NodeJS.Timeout>();
  readonly #failures = new Map<string, number>();
  #active = false;

  constructor(options: QueueOptions) {
    this.#options = options;
  }

  get depth(): number {
    return this.#waiting.size;
  }

  add(name: string): void {
    if (this.#waiting.has(name)) return;
    this.#waiting.set(name, performance.now());
    queueMicrotask(() => this.#fill());
  }

  /** Begins the runs. Names that were added earlier have been waiting. */
  start(): void {
    this.#active = true;
    this.#fill();
  }

  /** Resolves when the runs in progress have ended. */
  async stop(): Promise<void> {
    this.#active = false;
    await Promise.all(this.#running.values());
    for (const timer of this.#timers.values()) clearTimeout(timer);
  }

  #fill(): void {
    for (const [name, addedAt] of this.#waiting) {
      if (!this.#active || this.#running.size >= this.#options.concurrency) return;
      if (this.#running.has(name)) continue;
      this.#waiting.delete(name);
      const run = this.#run(name, addedAt).finally(() => {
        this.#running.delete(name);
        // Yields to the event loop, because a long row of runs with no I/O would starve the watches and the lease.
        setImmediate(() => this.#fill());
      });
      this.#running.set(name, run);
    }
  }

  async #run(name: string, addedAt: number): Promise<void> {
    clearTimeout(this.#timers.get(name));
    this.#timers.delete(name);
    const began = performance.now();
    let error: Error | undefined;
    const result = await this.#options.reconcile(name).catch((thrown: unknown) => {
      error = asError(thrown);
      return retry;
    });
    this.#schedule(name, result);
    this.#options.onRun({ name, waitedMs: began - addedAt, tookMs: performance.now() - began, error });
  }

  #schedule(name: string, result: ReconcileResult): void {
    const failures = this.#failures.get(name) ?? 0;
    if (result.retry) this.#failures.set(name, failures + 1);
    else this.#failures.delete(name);
    const delay = result.retry ? backoffMs(failures, MAX_RETRY_MS, 50) : result.againInMs;
    if (delay === undefined) return;
    const timer = setTimeout(() => this.add(name), delay);
    this.#timers.set(name, timer);
  }
}
