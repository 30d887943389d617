// The stored logins to servers: whose they are, and when they are dropped.
import type { Dispatcher } from 'undici';
import { groupOf, memberOf } from '../../mcp/protocol/owner.ts';
import type { Person } from '../../routes/person.ts';
import type { RouteTable, WorkspaceRoute } from '../../routes/table.ts';
import { REVOCATIONS, isRevoked } from '../../store/revocations.ts';
import type { Kind, Store } from '../../store/store.ts';
import type { Logger } from '../../telemetry/log.ts';
import { auditEvent, type AuditFields } from '../audit/events.ts';
import { ISSUERS, LOGINS, REGISTRATIONS, type Account, type UpstreamLogin } from './records.ts';

export interface ConnectionsHost {
  log: Logger;
  store: Store;
  agent: () => Dispatcher;
  /** Where browsers reach the gateway. */
  origin: () => string;
  /** Whether the table names all that uses the store. It does not under `cortex dev`, whose projects share one. */
  ownsStore: boolean;
  /** An account has logged in to a server, or its login is gone. */
  changed: (server: string, account: string) => void;
}

export const personAccount = (person: Person): Account => ({ id: `person/${person.id}`, person });

/** The uid keeps a workspace that is made again under the same name from the logins of the old one. */
export const workspaceAccount = ({ name, uid = '', anonymous }: WorkspaceRoute): Account => ({
  id: anonymous ? 'local' : `workspace/${name}/${uid}`,
  workspace: name,
});

export class Connections {
  readonly store: Store;
  readonly origin: () => string;
  readonly #host: ConnectionsHost;
  readonly #watches = new DisposableStack();
  readonly #refreshes = new Set<Promise<unknown>>();
  /** The id of each workspace's account. */
  #accounts = new Map<string, string>();
  #servers = new Set<string>();
  #workspaces = new Set<string>();

  constructor(host: ConnectionsHost) {
    const { store, origin, changed } = (this.#host = host);
    [this.store, this.origin] = [store, origin];
    const dropRevoked = (): void => this.#dropAll('the person was revoked', (login) => this.#isRevoked(login));
    void store.loaded.then(dropRevoked);
    this.#watches.use(store.watch(REVOCATIONS, () => store.state === 'ready' && dropRevoked()));
    this.#watches.use(
      store.watch(LOGINS, (_key, now, earlier) => {
        const login = now ?? earlier;
        if (login && now?.id !== earlier?.id && store.state === 'ready') changed(login.server, login.account.id);
      }),
    );
  }

  get agent(): Dispatcher {
    return this.#host.agent();
  }

  /** Only what was in an earlier table counts as deleted, so that a new install which is still filling drops nothing. */
  update({ servers, workspaces, unrouted = [], unroutedServers = [] }: RouteTable): void {
    const before = { accounts: this.#accounts, servers: this.#servers, workspaces: this.#workspaces };
    this.#accounts = new Map(workspaces.map((one) => [one.name, workspaceAccount(one).id]));
    this.#servers = new Set([...servers.map(({ name }) => name), ...unroutedServers]);
    this.#workspaces = new Set([...this.#accounts.keys(), ...unrouted]);
    if (!this.#host.ownsStore) return;
    const [gone, left] = [before.servers.difference(this.#servers), before.workspaces.difference(this.#workspaces)];
    const isOrphan = ({ id, workspace }: Account): boolean =>
      workspace !== undefined &&
      (left.has(workspace) || (before.accounts.get(workspace) === id && (this.#accounts.get(workspace) ?? id) !== id));
    this.#dropAll('its workspace was deleted', ({ account }) => isOrphan(account));
    if (gone.size === 0) return;
    this.#dropAll('its server was deleted', ({ server }) => gone.has(server));
    for (const kind of [REGISTRATIONS, ISSUERS] as Kind<{ server: string }>[]) {
      const keys = this.store.entries(kind).filter(([, { server }]) => gone.has(server));
      for (const [key] of keys) this.store.take(kind, key).catch(this.#failed);
    }
  }

  /** The id of the account that a call's owner acts as. */
  accountOf(owner = ''): string {
    const person = memberOf(owner);
    return person === undefined ? (this.#accounts.get(groupOf(owner)) ?? '') : `person/${person}`;
  }

  /** Reads only memory. */
  login(key: string): UpstreamLogin | undefined {
    const login = this.store.get(LOGINS, key);
    return login && !this.#isRevoked(login) ? login : undefined;
  }

  /** Removes the account's logins to this server, also those to its earlier addresses. Returns whether there was one. */
  async disconnect(server: string, account: string, fields: AuditFields): Promise<boolean> {
    const own = this.store.entries(LOGINS).filter(([, one]) => one.server === server && one.account.id === account);
    const taken = await Promise.all(own.map(([key]) => this.store.take(LOGINS, key)));
    const login = taken.find(Boolean);
    if (login) this.audit('upstream logout', login, fields);
    return login !== undefined;
  }

  audit(event: string, { server, account }: { server: string; account?: Account }, fields: AuditFields): void {
    auditEvent(this.#host.log, event, { server, person: account?.person, workspace: account?.workspace, ...fields });
  }

  /** The process does not end during a refresh, which would lose the new refresh token. */
  untilDone<T>(refresh: Promise<T>): Promise<T> {
    this.#refreshes.add(refresh);
    return refresh.finally(() => this.#refreshes.delete(refresh));
  }

  async close(): Promise<void> {
    this.#watches.dispose();
    await Promise.allSettled(this.#refreshes);
  }

  #isRevoked({ account: { person }, connectedAt }: UpstreamLogin): boolean {
    return person !== undefined && isRevoked(this.store, person, connectedAt);
  }

  /** One at a time, since a server may have thousands. */
  #dropAll(reason: string, applies: (login: UpstreamLogin) => boolean): void {
    const doomed = this.store.entries(LOGINS).filter(([, login]) => applies(login));
    const dropping = async (): Promise<void> => {
      for (const [key, { id }] of doomed) {
        const { before, after } = await this.store.update(LOGINS, key, (now) => (now?.id === id ? undefined : now));
        if (before && !after) this.audit('upstream logout', before, { reason });
      }
    };
    dropping().catch(this.#failed);
  }

  readonly #failed = ({ message }: Error): void =>
    this.#host.log.warn({ error: message }, 'a login that is no longer needed cannot be removed from the store');
}
