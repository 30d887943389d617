// What is stored of logins to servers. These names and shapes are a stored format, which later releases must read.
import type { AuthorizationServerMetadata } from '@modelcontextprotocol/client';
import type { Person } from '../../routes/person.ts';
import type { ServerRoute } from '../../routes/table.ts';
import type { Kind } from '../../store/store.ts';

/** Whose login it is: a person's, in all their workspaces, or that of a workspace's token. */
export interface Account {
  id: string;
  person?: Person;
  workspace?: string;
}

/** A server's authorization server. */
export interface Provider {
  metadata: AuthorizationServerMetadata;
  /** The server's name for itself, to which its tokens are bound. */
  resource?: string;
}

/** Who Cortex is at a provider. A secret from `spec.oauth` is not copied here, so that it can be rotated. */
export interface OAuthClient {
  client_id: string;
  client_secret?: string;
  token_endpoint_auth_method?: string;
}

export interface Tokens {
  access: string;
  refresh?: string;
  expiresAt?: number;
  /** From then on, the access token is renewed before it is used. */
  dueAt?: number;
}

/** A login that has been sent to the provider, and has not come back yet. */
export interface Attempt {
  server: string;
  /** The key under which the login is to be stored. */
  key: string;
  account: Account;
  provider: Provider;
  client: OAuthClient;
  redirectUri: string;
  /** The scopes that were asked for. */
  scope?: string;
  state: string;
  verifier: string;
  startedAt: number;
}

export interface UpstreamLogin extends Pick<Attempt, 'server' | 'account' | 'provider' | 'client' | 'scope'> {
  /** Stays through refreshes. Another login may be to another account, so it shares no session with this one. */
  id: string;
  connectedAt: number;
  tokens: Tokens;
  refreshedAt?: number;
  /** Until this time, only the process that wrote it may spend the refresh token. */
  claim?: { id: string; until: number };
  /** After a refresh has failed, none is tried before this time. */
  retryAt?: number;
}

export interface Registration {
  client: OAuthClient;
  registeredAt: number;
  expiresAt?: number;
}

export const ATTEMPT_MS = 10 * 60_000;

/** By `loginKey`. */
export const LOGINS: Kind<UpstreamLogin> = { name: 'upstream-login', limit: 20_000 };
/** By a digest of the login's key, so an account has one at a time for each server. */
export const ATTEMPTS: Kind<Attempt> = {
  name: 'upstream-attempt',
  limit: 2000,
  expiresAt: ({ startedAt }) => startedAt + ATTEMPT_MS,
};
/** By issuer and redirect URI. */
export const REGISTRATIONS: Kind<Registration & { server: string }> = {
  name: 'upstream-registration',
  limit: 4000,
  expiresAt: ({ expiresAt }) => expiresAt,
};
/** By `bindingOf`: the issuer that was first given the application's secret, where the spec names none. */
export const ISSUERS: Kind<{ server: string; issuer: string }> = { name: 'upstream-issuer', limit: 4000 };

const bindings = new WeakMap<ServerRoute, string>();

/** What a token was given for. A server whose address, issuer or application is edited gets none of the old tokens. */
export function bindingOf(route: ServerRoute): string {
  return bindings.getOrInsertComputed(route, ({ name, target, oauth }) =>
    JSON.stringify([name, target.kind === 'url' ? target.url : target.kind, oauth?.issuer, oauth?.clientId]),
  );
}

export const loginKey = (route: ServerRoute, account: string): string => `${account} ${bindingOf(route)}`;

export const registrationKey = ({ provider, redirectUri }: Pick<Attempt, 'provider' | 'redirectUri'>): string =>
  JSON.stringify([provider.metadata.issuer, redirectUri]);

/** Whether callers may have logins of their own. A spec that gives the server an Authorization header has chosen that. */
export function takesLogins({ target, oauth, headers }: ServerRoute): boolean {
  return oauth ? oauth.grant === 'authorizationCode' : target.kind === 'url' && headers.authorization === undefined;
}
