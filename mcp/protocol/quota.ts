// Counts how much of a limited thing each quota key holds, so that no caller can take all of it.
import { CODE, Refusal } from './errors.ts';
import { LIMITS, mebibytes } from './limits.ts';

type Kind = 'calls' | 'streams' | 'bytes' | 'replies';

const WORDS: Record<Kind, (limit: number) => string> = {
  calls: (limit) => `${limit} calls in flight`,
  streams: (limit) => `${limit} open streams`,
  bytes: (limit) => `${mebibytes(limit)} of requests in flight and unread replies`,
  replies: (limit) => `${mebibytes(limit)} of replies on their way from servers`,
};

export const tryAgain = (excess: string): Refusal =>
  new Refusal(429, CODE.overloaded, `${excess}; try again shortly`, { 'retry-after': '1' });

/** Unlike a refusal, this comes after the server has acted, so it must not invite another try. */
export const dropped = (excess: string): string => `the call was run, but its reply was dropped. ${excess}`;

/** A few busy callers can reach the limit for all, so this much more is kept for those that hold only a light share. */
const RESERVE = 1 / 8;
const LIGHT_SHARE = 1 / 64;

export class Quota {
  #total = 0;
  readonly #kind: Kind;
  readonly #holder: string;
  readonly #held = new Map<string, number>();

  /** `holder` is how an error names whoever a key stands for. */
  constructor(kind: Kind, holder: string) {
    this.#holder = holder;
    this.#kind = kind;
  }

  /** Says which limit this much more would pass, if any. */
  excess(quotaKey: string, amount: number): string | undefined {
    const limits = LIMITS[this.#kind];
    const wanted = (this.#held.get(quotaKey) ?? 0) + amount;
    const own = wanted > limits.each;
    const light = wanted <= limits.total * LIGHT_SHARE;
    if (!own && this.#total + amount <= limits.total * (light ? 1 + RESERVE : 1)) return undefined;
    const limit = WORDS[this.#kind](own ? limits.each : limits.total);
    return `${own ? this.#holder : 'Cortex'} is at its limit of ${limit}`;
  }

  check(quotaKey: string, amount: number): void {
    const excess = this.excess(quotaKey, amount);
    if (excess) throw tryAgain(excess);
  }

  add(quotaKey: string, amount: number): void {
    this.#total += amount;
    const held = (this.#held.get(quotaKey) ?? 0) + amount;
    if (held > 0) this.#held.set(quotaKey, held);
    else this.#held.delete(quotaKey);
  }
}

/** The bytes of one message as they come in. A small one is never counted, and so never refused. */
export class Reservation {
  readonly #quota: Quota;
  readonly #quotaKey: string;
  #bytes = 0;
  #counted = 0;

  constructor(quota: Quota, quotaKey: string) {
    this.#quota = quota;
    this.#quotaKey = quotaKey;
  }

  /** Takes more, or says which limit that would pass. */
  grow(bytes: number): string | undefined {
    this.#bytes += bytes;
    if (this.#bytes < LIMITS.smallBytes) return undefined;
    const excess = this.#quota.excess(this.#quotaKey, this.#bytes - this.#counted);
    if (excess) return excess;
    this.#quota.add(this.#quotaKey, this.#bytes - this.#counted);
    this.#counted = this.#bytes;
    return undefined;
  }

  release(): void {
    if (this.#counted > 0) this.#quota.add(this.#quotaKey, -this.#counted);
    this.#bytes = this.#counted = 0;
  }
}
