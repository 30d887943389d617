// The token and revocation endpoints. A code is a login's generation 0, and each refresh token is the next one.
import { hash } from 'node:crypto';
import type { FastifyRequest } from 'fastify';
import { hashToken } from '../../../routes/credentials.ts';
import { EVERYWHERE, type Reach } from '../../auth/resources.ts';
import { ACCESS_PREFIX, SCOPE } from '../access-tokens.ts';
import { ACCOUNTS, type Account, type LoginKey, type LoginRecord } from '../accounts.ts';
import { OAuthError } from '../errors.ts';
import { LIFE_MS } from '../limits.ts';
import type { Login } from '../login.ts';
import { parametersOf, required, type Parameters } from './parameters.ts';
import { checkedAccount } from '../recheck.ts';
import type { Purpose } from '../seals.ts';

interface Grant extends LoginKey {
  clientHash: string;
  reach: Reach;
  generation: number;
}

export const CODE: Purpose<Grant & { redirectUri: string; challenge: string }> = {
  name: 'codes',
  lifeMs: LIFE_MS.code,
};
const REFRESH_TOKEN: Purpose<Grant> = { name: 'refresh tokens' };
const REFRESH_PREFIX = 'cortex_rt_';
/** How many generations a racing window may be behind. */
const MAX_BEHIND = 10;

const invalid = (message: string): OAuthError => new OAuthError('invalid_grant', message);

/** Undefined when the client names no resource, as older ones do not. */
export function reachIn({ resources, origin }: Login, { resource }: Parameters): Reach | undefined {
  if (resource === undefined) return undefined;
  const reach = resources.reachOf(resource);
  if (reach !== undefined) return reach;
  throw new OAuthError('invalid_target', `The resource is no endpoint of this gateway, which is at ${origin}`);
}

/** Some clients send their id as a Basic user name although they have no secret. */
function clientIdOf({ headers }: FastifyRequest, parameters: Parameters): string {
  const basic = Buffer.from(/^basic +(\S+)$/i.exec(headers.authorization ?? '')?.[1] ?? '', 'base64').toString();
  const user = new URLSearchParams(`user=${basic.replace(/:[^:]*$/, '')}`).get('user');
  return user && parameters.client_id === undefined ? user : required(parameters, 'client_id');
}

const openRefreshToken = ({ seals }: Login, token: string): Promise<Grant | undefined> =>
  seals.open(REFRESH_TOKEN, token.slice(REFRESH_PREFIX.length));

async function grantIn(login: Login, parameters: Parameters): Promise<Grant | undefined> {
  const type = required(parameters, 'grant_type');
  if (type === 'refresh_token') return openRefreshToken(login, required(parameters, 'refresh_token'));
  if (type !== 'authorization_code')
    throw new OAuthError('unsupported_grant_type', 'grant_type must be authorization_code or refresh_token');
  const code = await login.seals.open(CODE, required(parameters, 'code'));
  const proved = code?.challenge === hash('sha256', required(parameters, 'code_verifier'), 'base64url');
  return proved && (parameters.redirect_uri ?? code.redirectUri) === code.redirectUri ? code : undefined;
}

/** The login after a grant of this generation has been shown. Undefined ends it: two parties hold the grant. */
export function spend(login: LoginRecord, shown: number, now: number): LoginRecord | undefined {
  const { generation = 0, replacedAt = [], createdAt } = login;
  if (shown === generation) {
    const expiresAt = Math.min(now + LIFE_MS.idleLogin, createdAt + LIFE_MS.login);
    const recent = [now, ...replacedAt].filter((at) => now < at + LIFE_MS.grace).slice(0, MAX_BEHIND);
    return { ...login, expiresAt, generation: generation + 1, replacedAt: recent };
  }
  // The loser of a race gets the winner's generation, so it does not matter whose answer the client keeps.
  const replaced = shown > 0 ? replacedAt[generation - shown - 1] : undefined;
  return replaced !== undefined && now < replaced + LIFE_MS.grace ? login : undefined;
}

async function advance(login: Login, request: FastifyRequest, grant: Grant): Promise<Account> {
  const { accounts, store } = login;
  const { before, after } = await store.update(ACCOUNTS, grant.person, (account) => {
    const record = accounts.loginIn(account, grant.login);
    const next = record && spend(record, grant.generation, Date.now());
    return account && next !== record ? accounts.withLogins(account, { [grant.login]: next }) : account;
  });
  const fields = { person: before?.person, client: before?.logins[grant.login]?.client };
  if (after && accounts.loginIn(after, grant.login)) {
    if (grant.generation === 0) login.audit(request, 'login', fields);
    return after;
  }
  if (before === after) throw login.refused(request, invalid('This login has ended'), fields);
  const what = grant.generation === 0 ? 'code' : 'refresh token';
  const reused = invalid(`This ${what} was used before, so its login has been ended`);
  throw login.refused(request, reused, fields, `${what} reused`);
}

export async function issueTokens(login: Login, request: FastifyRequest): Promise<object> {
  const parameters = parametersOf(request);
  const grant = await grantIn(login, parameters);
  // A genuine grant counts against its own login, so that a stranger at the same address cannot lock people out.
  login.count(request, grant?.login);
  if (grant?.clientHash !== hashToken(clientIdOf(request, parameters)))
    throw login.refused(request, invalid('The code or refresh token is not valid, or not for this request'));
  const reach = reachIn(login, parameters) ?? grant.reach;
  if (reach !== grant.reach && grant.reach !== EVERYWHERE)
    throw login.refused(request, new OAuthError('invalid_target', 'This login is for another resource'));

  await checkedAccount(login, grant);
  const account = await advance(login, request, grant);
  const key = { person: grant.person, login: grant.login };
  const generation = account.logins[key.login]?.generation ?? 0;
  const next = await login.seals.seal(REFRESH_TOKEN, {
    ...key,
    clientHash: grant.clientHash,
    reach: grant.reach,
    generation,
  });
  const [token, seconds] = await login.accessTokens.issue(key, reach, account);
  return {
    access_token: token,
    token_type: 'Bearer',
    expires_in: seconds,
    refresh_token: REFRESH_PREFIX + next,
    scope: SCOPE,
  };
}

/** RFC 7009. Either token ends the whole login, and an unknown one is no error. */
export async function revokeToken(login: Login, request: FastifyRequest): Promise<object> {
  const token = required(parametersOf(request), 'token');
  const key = await (token.startsWith(ACCESS_PREFIX) ? login.accessTokens.open(token) : openRefreshToken(login, token));
  login.count(request, key?.login);
  const ended = key && (await login.accounts.end(key));
  if (ended) login.audit(request, 'logout', ended);
  return {};
}
