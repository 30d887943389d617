// Asks the provider about a person again, so that new groups and disabled accounts take effect.
import { setTimeout as sleep } from 'node:timers/promises';
import { auditEvent } from '../audit/events.ts';
import { ACCOUNTS, isVouchedFor, type Account, type LoginKey } from './accounts.ts';
import { OAuthError } from './errors.ts';
import { LIFE_MS } from './limits.ts';
import type { Login } from './login.ts';
import { faultOf, isDisowned, refresh } from './provider.ts';

/** Longer than the provider may take. It is also the pause after a provider has failed to answer. */
const LOCK_MS = 30_000;
const WAIT = { tries: 30, ms: 200 };

const isDue = ({ refreshToken, checkedAt, lockedUntil = 0 }: Account): boolean =>
  refreshToken !== undefined && Date.now() >= Math.max(checkedAt + LIFE_MS.check, lockedUntil);

/** A provider may revoke a grant whose refresh token comes twice, so the record is locked before the token is spent. */
async function recheck(login: Login, id: string): Promise<void> {
  const { store, log } = login;
  const lock = (one: Account | undefined): Account | undefined =>
    one && isDue(one) ? { ...one, lockedUntil: Date.now() + LOCK_MS } : one;
  const { before, after: locked } = await store.update(ACCOUNTS, id, lock);
  if (before === locked || !locked?.refreshToken) return;
  // If the person has logged in again meanwhile, that grant is the newer one and stays.
  const settle = (change: (account: Account) => Account | undefined): Promise<{ after: Account | undefined }> =>
    store.update(ACCOUNTS, id, (one) => (one?.checkedAt === locked.checkedAt ? change(one) : one));
  try {
    const { claimed, refreshToken } = await refresh(login.provider, locked.refreshToken);
    const checked = claimed?.person.id === id && { person: claimed.person, checkedAt: Date.now(), lockedUntil: 0 };
    // A provider that renews the grant and never says who it is for cannot keep a login going.
    await settle((account) =>
      checked || isVouchedFor(account) ? { ...account, refreshToken, ...checked } : undefined,
    );
  } catch (error) {
    if (!isDisowned(error)) return log.warn({ error: faultOf(error) }, 'cannot check a login at the OIDC provider');
    const { after } = await settle(() => undefined);
    if (!after) auditEvent(log, 'logout', { person: locked.person, reason: 'the provider has ended the login' });
  }
}

/** The account of a login that has not ended. A provider that is down stops nobody for whom it has lately vouched. */
export async function checkedAccount(login: Login, key: LoginKey): Promise<Account | undefined> {
  const { accounts } = login;
  let account = await accounts.find(key);
  if (account && isDue(account)) await recheck(login, key.person);
  for (let tries = 0; tries < WAIT.tries; tries++) {
    account = accounts.get(key);
    if (!account || isVouchedFor(account)) return account;
    // Another replica may be asking.
    await sleep(WAIT.ms);
  }
  throw new OAuthError('temporarily_unavailable', 'The OIDC provider cannot confirm this login just now');
}
