// The limits and lifetimes of logging in. docs/limits.md and docs/login.md state them.
import { LRUCache } from 'lru-cache';
import { OAuthError } from './errors.ts';

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];

export const LIFE_MS = {
  /** For a person to finish a page, at the provider or at Cortex. */
  page: 10 * MINUTE,
  code: MINUTE,
  accessToken: HOUR,
  /** In which a refresh token that was just replaced is still answered, because a client's windows race. */
  grace: MINUTE,
  browser: 12 * HOUR,
  idleLogin: 30 * DAY,
  login: 90 * DAY,
  /** After which the provider is asked about a person again. */
  check: 10 * MINUTE,
  /** After which a person for whom the provider has not vouched again is refused. */
  unchecked: DAY,
};

export const LIMITS = {
  bodyBytes: 16_384,
  /** The path to come back to waits in a cookie, and a cookie holds 4,096 bytes. */
  returnPathBytes: 2600,
  clientIdLength: 1200,
  documentBytes: 16_384,
  people: 10_000,
  loginsOfOne: 50,
  requestsPerMinute: 300,
  /** From all addresses together, since one caller can have many. */
  strangersPerMinute: 3000,
};

/** Counts requests by address or by person, in each replica. */
export class Rate {
  readonly #counts = new LRUCache<string, { count: number; until: number }>({ max: 10_000 });

  count(key: string, limit = LIMITS.requestsPerMinute): void {
    let minute = this.#counts.get(key);
    if (!minute || minute.until <= Date.now())
      this.#counts.set(key, (minute = { count: 0, until: Date.now() + MINUTE }));
    if (++minute.count <= limit) return;
    throw new OAuthError('too_many_requests', `The limit is ${limit} login requests a minute`);
  }
}
