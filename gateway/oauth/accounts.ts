// One record for each person who is logged in: who they are, Cortex's grant at the provider, and each of their logins.
import { randomBytes } from 'node:crypto';
import type { Person } from '../../routes/person.ts';
import { isNamedBy, isRevoked, REVOCATIONS } from '../../store/revocations.ts';
import type { Kind, Store } from '../../store/store.ts';
import { LIFE_MS, LIMITS } from './limits.ts';

/** One browser or one client that the person is logged in at. */
export interface LoginRecord {
  createdAt: number;
  expiresAt: number;
  /** How the audit names the client. A browser has none. */
  client?: string;
  /** Counts the refresh tokens. It is 0 until the code is redeemed. */
  generation?: number;
  /** When the last few refresh tokens were replaced, newest first. */
  replacedAt?: number[];
}

export interface Account {
  person: Person;
  /** When the provider last vouched for the person. */
  checkedAt: number;
  /** The provider's. All the logins share it, because some providers keep only one for a person and an application. */
  refreshToken?: string;
  /** Until then, one replica is spending the refresh token, and no other may. */
  lockedUntil?: number;
  logins: Record<string, LoginRecord>;
}

/** How a token or a cookie names its login. */
export interface LoginKey {
  person: string;
  login: string;
}

/** By the person's id. */
export const ACCOUNTS: Kind<Account> = {
  name: 'account',
  limit: LIMITS.people,
  expiresAt: ({ logins, refreshToken, checkedAt }) =>
    Math.min(
      Math.max(...Object.values(logins).map((login) => login.expiresAt)),
      refreshToken ? Infinity : checkedAt + LIFE_MS.unchecked,
    ),
};

export const isVouchedFor = ({ checkedAt }: Account): boolean => Date.now() < checkedAt + LIFE_MS.unchecked;

export const newLoginKey = (person: Person): LoginKey => ({
  person: person.id,
  login: randomBytes(12).toString('base64url'),
});

export class Accounts {
  /** Called when a login has ended or a person's claims have changed, whichever replica did it. */
  onChange: () => void = () => {};
  readonly #store: Store;

  constructor(store: Store, onError: (error: Error) => void) {
    this.#store = store;
    store.watch(ACCOUNTS, (_, account, earlier) => {
      if (!earlier) return;
      const ended = Object.keys(earlier.logins).some((id) => !account?.logins[id]);
      if (ended || JSON.stringify(account?.person) !== JSON.stringify(earlier.person)) this.onChange();
    });
    store.watch(REVOCATIONS, (name) => {
      for (const [id, { person }] of store.entries(ACCOUNTS))
        if (isNamedBy(name, person))
          store.update(ACCOUNTS, id, (one) => one && this.withLogins(one, {})).catch(onError);
    });
  }

  /** The login, unless it has ended. */
  loginIn(account: Account | undefined, id: string): LoginRecord | undefined {
    const login = account?.logins[id];
    return account && login && this.#isLive(account.person, login) ? login : undefined;
  }

  /** The account, while it has this login. Reads only memory. */
  get({ person, login }: LoginKey): Account | undefined {
    const account = this.#store.get(ACCOUNTS, person);
    return this.loginIn(account, login) && account;
  }

  /** Like `get`, but also finds a login that another replica made a moment ago. */
  async find(key: LoginKey): Promise<Account | undefined> {
    if (!this.get(key)) await this.#store.read(ACCOUNTS, key.person);
    return this.get(key);
  }

  /** Sets or removes these logins, and drops those that have ended. An account with none left is undefined. */
  withLogins(account: Account, changes: Record<string, LoginRecord | undefined>): Account | undefined {
    const all = Object.entries({ ...account.logins, ...changes });
    const live = all.filter(
      (entry): entry is [string, LoginRecord] => !!entry[1] && this.#isLive(account.person, entry[1]),
    );
    const lastUse = ([, login]: [string, LoginRecord]): number => login.replacedAt?.[0] ?? login.createdAt;
    const kept = live.sort((a, b) => lastUse(b) - lastUse(a)).slice(0, LIMITS.loginsOfOne);
    return kept.length > 0 ? { ...account, logins: Object.fromEntries(kept) } : undefined;
  }

  /** Returns what was ended, if the login was still there. */
  async end({ person, login }: LoginKey): Promise<{ person: Person; client?: string } | undefined> {
    const { before } = await this.#store.update(ACCOUNTS, person, (account) =>
      account?.logins[login] ? this.withLogins(account, { [login]: undefined }) : account,
    );
    return before?.logins[login] && { person: before.person, client: before.logins[login].client };
  }

  #isLive(person: Person, { createdAt, expiresAt }: LoginRecord): boolean {
    return expiresAt > Date.now() && !isRevoked(this.#store, person, createdAt);
  }
}
