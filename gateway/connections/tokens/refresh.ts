// Spends a refresh token once among all replicas. Many providers end the whole grant when they see one twice.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { backoffMs } from '../../../net/backoff.ts';
import type { Store } from '../../../store/store.ts';
import { LOGINS, type Tokens, type UpstreamLogin } from '../records.ts';
import { OAuthFailure, REQUEST_MS } from '../provider/requests.ts';

export interface Refresh {
  store: Store;
  key: string;
  /** The login as the caller saw it, with the access token that is to be replaced. */
  stale: UpstreamLogin;
  spend: (refreshToken: string) => Promise<Tokens>;
  /** Whether a failure means that the login can never be renewed. */
  isFinal: (failure: OAuthFailure) => boolean;
  /** Called by the one process that removes the login. */
  lost: (reason: string) => void;
}

/** Far longer than a request can take, so that a claim runs out only when its process has died. */
const CLAIM_MS = 4 * REQUEST_MS;
const RETRY_MS = 5000;
const POLL_MS = 50;

const isClaimed = (login: UpstreamLogin | undefined): boolean => (login?.claim?.until ?? 0) > Date.now();

/** The new refresh token exists nowhere else, so the store is tried for as long as the claim holds. */
async function persistently<T>(until: number, write: () => Promise<T>): Promise<T> {
  for (let failures = 1; ; failures++) {
    try {
      return await write();
    } catch (error) {
      if (Date.now() > until) throw error;
      await sleep(backoffMs(failures, 2000));
    }
  }
}

async function spendClaimed({ store, key, spend, isFinal, lost }: Refresh, { id, claim, tokens: old }: UpstreamLogin) {
  const change = (to: (login: UpstreamLogin) => UpstreamLogin | undefined) =>
    persistently(claim?.until ?? 0, () => store.update(LOGINS, key, (now) => (now?.id === id ? to(now) : now)));
  const outcome = await spend(old.refresh ?? '').catch((error: OAuthFailure) => error);
  if (!(outcome instanceof Error)) {
    const renewed = { tokens: outcome, refreshedAt: Date.now(), claim: undefined, retryAt: undefined };
    return (await change((now) => (now.tokens.refresh === old.refresh ? { ...now, ...renewed } : now))).after;
  }
  // A process whose claim has passed to another changes nothing, and so never erases what that one has stored.
  const isOurs = (now: UpstreamLogin): boolean => now.claim?.id === claim?.id;
  if (!isFinal(outcome)) {
    await change((now) => (isOurs(now) ? { ...now, claim: undefined, retryAt: Date.now() + RETRY_MS } : now));
    throw outcome;
  }
  const { before, after } = await change((now) => (isOurs(now) ? undefined : now));
  if (before && !after) lost(outcome.message);
  return after;
}

/** Resolves to the login as it then is, or to undefined if it is gone. */
export async function refreshOnce(refresh: Refresh): Promise<UpstreamLogin | undefined> {
  const { store, key, stale } = refresh;
  const isStale = (login: UpstreamLogin | undefined): login is UpstreamLogin =>
    login?.id === stale.id && login.refreshedAt === stale.refreshedAt;
  const isResting = (login: UpstreamLogin): boolean => (login.retryAt ?? 0) > Date.now();
  let seen: UpstreamLogin | undefined = stale;
  while (isStale(seen)) {
    if (isResting(seen)) throw new OAuthFailure('renewing the login failed a moment ago; try again shortly');
    const claim = { id: randomUUID(), until: Date.now() + CLAIM_MS };
    ({ after: seen } = await store.update(LOGINS, key, (now) =>
      isStale(now) && !isClaimed(now) && !isResting(now) ? { ...now, claim } : now,
    ));
    if (seen?.claim?.id === claim.id) return spendClaimed(refresh, seen);
    while (isStale(seen) && isClaimed(seen)) {
      await sleep(POLL_MS);
      seen = store.get(LOGINS, key);
    }
  }
  return seen;
}
