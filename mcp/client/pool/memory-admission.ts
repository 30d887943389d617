// Decides whether one more process fits, from the memory that is in use and from what the others have taken.
import type { Session } from '../session/session.ts';

/** In bytes. `used` is what the kernel cannot reclaim. */
export interface MemoryUse {
  limit: number;
  used: number;
}

export type MemoryGauge = () => MemoryUse;

interface Process {
  owner?: string;
  session?: Session;
}

/** No process is started that would take the use above this share of the limit. The rest is room for calls. */
const ADMIT_UP_TO = 0.85;
/** Above this share, idle processes are ended. */
const CRITICAL = 0.95;
const MOST_STARTING = 4;
const SAMPLE_MS = 200;
/** A first call that goes on counts as part of the start until memory has not grown for this long. */
const STEADY_MS = 3000;
const LONGEST_FIRST_CALL_MS = 30_000;
/** A surge may have been some other process's call, so it is not held against newcomers for ever. */
const SURGE_KEPT_MS = 5 * 60_000;

export class MemoryAdmission {
  readonly #gauge: MemoryGauge;
  /** What was in use before any process ran. */
  readonly #base: number;
  /**
   * With the time at which each was first seen open. A start includes the first call, since many servers only then load
   * a browser or a model.
   */
  readonly #starting = new Map<Process, number | undefined>();
  /** The owners' processes that have finished starting. */
  readonly #settled = new Set<Process>();
  /** The highest use since starts began, and when it last rose by much. */
  #peak = { used: 0, level: 0, roseAt: 0 };
  /** What starts took and gave back again, as an installer does. */
  #surge = { bytes: 0, until: 0 };
  #sampled = Promise.withResolvers<void>();
  readonly #timer: NodeJS.Timeout;

  /** `onSample` is told whether the memory is all but used up. */
  constructor(gauge: MemoryGauge, onSample: (critical: boolean) => void) {
    this.#gauge = gauge;
    this.#base = gauge().used;
    this.#timer = setInterval(() => {
      const { used, limit } = gauge();
      this.#follow(used, limit);
      this.#sampled.resolve();
      this.#sampled = Promise.withResolvers();
      // Those who waited go first.
      queueMicrotask(() => onSample(used > limit * CRITICAL));
    }, SAMPLE_MS).unref();
  }

  /** Resolves when the answers of this class may have changed. */
  get sampled(): Promise<void> {
    return this.#sampled.promise;
  }

  /** While this is true, what does not fit may fit soon. */
  get hasStarts(): boolean {
    return this.#starting.size > 0;
  }

  /** Starts are few at first, because until one has ended nothing is known of what a process takes. */
  get admits(): boolean {
    return this.#starting.size < Math.min(this.#settled.size + 1, MOST_STARTING) && this.fits(1);
  }

  /** Each process that is starting is charged in full, on top of what it has taken so far. */
  fits(more: number): boolean {
    const { used, limit } = this.#gauge();
    const usual = Math.max(used - this.#base, 0) / Math.max(this.#settled.size, 1);
    const surge = Date.now() < this.#surge.until ? this.#surge.bytes : 0;
    return used + (this.#starting.size + more) * (usual + surge) <= limit * ADMIT_UP_TO;
  }

  /** Called again when an owner claims the warm process, whose first call is still to come. */
  starts(process: Process): void {
    this.#starting.set(process, undefined);
  }

  ended(process: Process): void {
    this.#starting.delete(process);
    this.#settled.delete(process);
    // The memory that it leaves must not be taken for a surge.
    this.#peak.used = this.#peak.level = 0;
  }

  stop(): void {
    clearInterval(this.#timer);
    this.#sampled.resolve();
  }

  #follow(used: number, limit: number): void {
    if (!this.hasStarts) return;
    const [now, peak] = [Date.now(), this.#peak];
    peak.used = Math.max(peak.used, used);
    if (used > peak.level + limit / 100) Object.assign(peak, { level: used, roseAt: now });
    for (const [process, openedAt] of this.#starting) {
      if (!process.session) continue;
      if (openedAt === undefined) this.#starting.set(process, now);
      else if (process.session.idle || this.#isSteady(openedAt, now)) this.#settle(process);
    }
    if (this.hasStarts) return;
    const bytes = peak.used - used;
    if (bytes > this.#surge.bytes || now >= this.#surge.until) this.#surge = { bytes, until: now + SURGE_KEPT_MS };
    peak.used = peak.level = 0;
  }

  #isSteady(openedAt: number, now: number): boolean {
    return now - Math.max(openedAt, this.#peak.roseAt) > STEADY_MS || now - openedAt > LONGEST_FIRST_CALL_MS;
  }

  #settle(process: Process): void {
    this.#starting.delete(process);
    if (process.owner !== undefined) this.#settled.add(process);
  }
}
