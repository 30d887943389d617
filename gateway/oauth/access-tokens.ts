// Cortex's own access tokens. One names a login, so it is void on every replica once that login has ended.
import { LRUCache } from 'lru-cache';
import { CODE, Refusal } from '../../mcp/protocol/errors.ts';
import { ExpiredToken, InvalidToken } from '../auth/oidc.ts';
import type { Identity } from '../auth/principal.ts';
import type { Reach } from '../auth/resources.ts';
import type { Account, Accounts, LoginKey } from './accounts.ts';
import { LIFE_MS } from './limits.ts';
import type { Purpose, Seals } from './seals.ts';

export const ACCESS_PREFIX = 'cortex_at_';
/** The one scope. What a person may do is up to their workspaces. */
export const SCOPE = 'mcp';

interface AccessToken extends LoginKey {
  reach: Reach;
  issuedAt: number;
  expiresAt: number;
}

const ACCESS_TOKEN: Purpose<AccessToken> = { name: 'access tokens' };
/** Only a token this young can be ahead of this replica's copy of the store. */
const YOUNG_MS = 30_000;

export class AccessTokens {
  /** By the hash of the token, since opening one costs more than a whole call. */
  readonly opened = new LRUCache<string, Identity>({ max: 20_000 });
  readonly #seals: Seals;
  readonly #accounts: Accounts;

  constructor(seals: Seals, accounts: Accounts) {
    this.#seals = seals;
    this.#accounts = accounts;
  }

  async issue({ person, login }: LoginKey, reach: Reach, account: Account): Promise<[token: string, seconds: number]> {
    const issuedAt = Date.now();
    const ends = [account.checkedAt + LIFE_MS.unchecked, account.logins[login]?.expiresAt ?? 0];
    const expiresAt = Math.min(issuedAt + LIFE_MS.accessToken, ...ends);
    const sealed = await this.#seals.seal(ACCESS_TOKEN, { person, login, reach, issuedAt, expiresAt });
    return [ACCESS_PREFIX + sealed, Math.floor((expiresAt - issuedAt) / 1000)];
  }

  open(token: string): Promise<AccessToken | undefined> {
    return this.#seals.open(ACCESS_TOKEN, token.slice(ACCESS_PREFIX.length));
  }

  identify(token: string, hash: string): Identity | Promise<Identity> {
    const known = this.opened.get(hash);
    return known && known.expiresAt > Date.now() ? known : this.#verify(token, hash);
  }

  /** What an account says of the bearer of one of its logins. */
  identityOf(key: LoginKey, { person, logins }: Account, reach: Reach): Identity {
    const { createdAt: issuedAt = 0, expiresAt = 0, client: oauthClient } = logins[key.login] ?? {};
    // The groups come from `present`. A copy for each cached token would fill the memory.
    return {
      person: { ...person, groups: [] },
      issuedAt,
      expiresAt,
      oauthClient,
      reach: [reach],
      present: () => this.#accounts.get(key)?.person,
    };
  }

  async #verify(token: string, hash: string): Promise<Identity> {
    const unavailable = (error: Error): never => {
      throw new Refusal(503, CODE.unavailable, error.message, { 'retry-after': '1' });
    };
    const contents = await this.open(token).catch(unavailable);
    if (!contents) throw new InvalidToken('this gateway did not issue it');
    if (contents.expiresAt <= Date.now()) throw new ExpiredToken('it has expired');
    const young = Date.now() < contents.issuedAt + YOUNG_MS;
    const account = young ? await this.#accounts.find(contents).catch(unavailable) : this.#accounts.get(contents);
    if (!account) throw new ExpiredToken('its login has ended');
    const identity = { ...this.identityOf(contents, account, contents.reach), expiresAt: contents.expiresAt };
    this.opened.set(hash, identity);
    return identity;
  }
}
