// What the parts of logging in share, kept in step with the route table.
import type { FastifyRequest } from 'fastify';
import type { RouteTable } from '../../routes/table.ts';
import type { Store } from '../../store/store.ts';
import type { Logger } from '../../telemetry/log.ts';
import { auditEvent, type AuditFields } from '../audit/events.ts';
import { countFailure } from '../audit/refusals.ts';
import { Oidc } from '../auth/oidc.ts';
import { sourceOf } from '../auth/principal.ts';
import { Resources } from '../auth/resources.ts';
import { AccessTokens, SCOPE } from './access-tokens.ts';
import { Accounts } from './accounts.ts';
import { Cookies } from './browser/cookies.ts';
import { OAuthError } from './errors.ts';
import { LIMITS, Rate } from './limits.ts';
import { Seals } from './seals.ts';

export class Login {
  readonly log: Logger;
  readonly store: Store;
  readonly seals: Seals;
  readonly accounts: Accounts;
  readonly accessTokens: AccessTokens;
  readonly rate = new Rate();
  table: RouteTable | undefined;
  oidc: Oidc | undefined;
  /** Where browsers reach the gateway, and so also the issuer of its tokens. */
  origin = '';
  resources = new Resources({ hosts: [], origins: [] });
  cookies = new Cookies('');

  constructor(log: Logger, store: Store) {
    this.log = log;
    this.store = store;
    this.seals = new Seals(store);
    this.accounts = new Accounts(store, (error) => log.warn({ error: error.message }, 'cannot delete a revoked login'));
    this.accessTokens = new AccessTokens(this.seals, this.accounts);
  }

  update(table: RouteTable): void {
    const { oidc, origin = '', outbound = {} } = table.access;
    this.table = table;
    this.origin = origin;
    this.resources = new Resources(table.access);
    this.cookies = new Cookies(origin);
    if (JSON.stringify(oidc) !== JSON.stringify(this.oidc?.settings)) this.oidc = oidc && new Oidc(oidc);
    if (this.oidc) this.oidc.outbound = outbound;
    const realm = `${origin} ${oidc?.issuer}`;
    if (realm !== this.seals.realm) this.accessTokens.opened.clear();
    this.seals.realm = realm;
  }

  /** Whether people log in through Cortex, as opposed to bringing the provider's JWTs or not at all. */
  get available(): boolean {
    return this.oidc?.settings.client !== undefined && this.store.state !== 'missing';
  }

  /** The scopes that clients are told to ask their authorization server for. */
  get clientScopes(): string[] | undefined {
    return this.available ? [SCOPE] : this.oidc?.settings.scopes;
  }

  get provider(): Oidc {
    if (this.oidc && this.available) return this.oidc;
    throw this.whyUnavailable();
  }

  whyUnavailable(): OAuthError {
    if (!this.table) return new OAuthError('temporarily_unavailable', 'The gateway has no routes yet');
    const lack = this.oidc?.settings.client ? "Cortex's store is not installed" : 'the settings have no oidc.clientId';
    return new OAuthError('not_found', `Nobody logs in here, because ${lack}`);
  }

  /** Refuses a request once its holder has made too many. A request with no known holder counts for its address. */
  count(request: FastifyRequest, holder?: string): void {
    this.rate.count(holder ?? sourceOf(request.headers, request.ip).address ?? '');
    if (holder === undefined) this.rate.count('strangers', LIMITS.strangersPerMinute);
  }

  audit(request: FastifyRequest, event: string, fields: AuditFields): void {
    auditEvent(this.log, event, { ...fields, ...sourceOf(request.headers, request.ip) });
  }

  /** Writes the audit line, counts the failure, and returns the error to throw. */
  refused(request: FastifyRequest, error: OAuthError, fields: AuditFields = {}, event = 'login refused'): OAuthError {
    countFailure('login');
    this.audit(request, event, { ...fields, reason: error.message });
    return error;
  }
}
