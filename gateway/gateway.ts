// Puts the gateway's parts together, keeps them in step with the route table, and admits each request.
import type { IncomingHttpHeaders } from 'node:http';
import { CODE, Refusal, quoted } from '../mcp/protocol/errors.ts';
import type { Caller } from '../mcp/server/caller.ts';
import { HttpServer } from '../mcp/server/server.ts';
import { CLIENT_HEADER, projectIn, QUOTA_HOLDER } from '../routes/callers.ts';
import { sessionKey, hashToken } from '../routes/credentials.ts';
import { workspacesOf } from '../routes/rules/levels.ts';
import { tableDigest, type RouteTable } from '../routes/table.ts';
import type { Store } from '../store/store.ts';
import type { Logger } from '../telemetry/log.ts';
import { Gate } from './approvals/gate.ts';
import { Refusals } from './audit/refusals.ts';
import { Authenticator } from './auth/authenticate.ts';
import { sourceOf, type Principal } from './auth/principal.ts';
import { FEDERATED } from './auth/resources.ts';
import type { ServerBackend, BackendHost } from './backends/backend.ts';
import { Network, type Self } from './backends/mcp/endpoints.ts';
import { Registry } from './backends/registry.ts';
import { Links } from './catalogue/links.ts';
import { Views } from './catalogue/views.ts';
import { Peers } from './cluster/peers.ts';
import { StateFeed } from './cluster/state-feed.ts';
import { Connections } from './connections/connections.ts';
import { Pins } from './console/pins.ts';
import { RecentCalls } from './console/recent-calls.ts';
import { Guard } from './guardrails/guard.ts';
import { BrowserLogin } from './oauth/browser/browser-login.ts';
import { Login } from './oauth/login.ts';
import { createChain } from './pipeline/chain.ts';
import { Projects } from './pipeline/filters/projects.ts';
import { RateLimits } from './pipeline/filters/rate-limit.ts';
import { Windows } from './pipeline/filters/windows.ts';
import { RevocationWatch } from './revocation-watch.ts';
import { serviceFor, type ServiceParts } from './service.ts';

export interface GatewayOptions {
  log: Logger;
  /** The guardrails' host:port. */
  sidecar: string;
  store: Store;
  /** The folder in which the default search model is kept. */
  models: string;
  /** Set where there can be other replicas. */
  self?: Self;
  /** Set under `cortex dev`, where windows name their folders, and the user may see each call's cause and payload. */
  local?: boolean;
}

export class Gateway {
  table: RouteTable | undefined;
  readonly store: Store;
  readonly mcp: HttpServer;
  readonly network: Network;
  readonly registry: Registry;
  readonly connections: Connections;
  readonly guard: Guard;
  readonly login: Login;
  readonly browserLogin: BrowserLogin;
  readonly authenticator: Authenticator;
  readonly feed: StateFeed;
  readonly views: Views;
  readonly links: Links;
  readonly refusals: Refusals;
  readonly peers: Peers | undefined;
  readonly recentCalls: RecentCalls;
  readonly pins: Pins;
  /** Called when a backend's health, catalogue or usage may have changed. */
  onChange: (backend: ServerBackend) => void = () => {};
  readonly #rateLimits = new RateLimits();
  readonly #revocations: RevocationWatch;
  readonly #serving: ServiceParts;
  readonly #local: boolean;
  #signingKey = '';

  constructor({ log, sidecar, store, models, self, local = false }: GatewayOptions) {
    this.store = store;
    this.#local = local;
    this.login = new Login(log, store);
    this.login.accounts.onChange = () => this.mcp.inFlight.review();
    this.browserLogin = new BrowserLogin(this.login);
    this.authenticator = new Authenticator(this.login);
    this.network = new Network(self);
    const peers = (this.peers = self && new Peers(this.network, self));
    this.recentCalls = new RecentCalls({ withPayloads: local });
    this.pins = new Pins(store);
    this.links = new Links(peers && ((key) => peers.linkers(key)));
    this.guard = new Guard({ sidecar, log });
    this.refusals = new Refusals(log);
    this.#revocations = new RevocationWatch(store, log, (owners) => this.#revoked(owners));
    const projects = new Projects((backend, owner) => this.views.listsChanged(backend.name, owner));
    const windows = new Windows(() => this.registry.offered.values(), !self, projects);
    this.connections = new Connections({
      log,
      store,
      agent: () => this.network.remote,
      origin: () => this.publicOrigin,
      ownsStore: self !== undefined,
      changed: (server, account) => this.registry.offered.get(server)?.logins?.changed(account),
    });
    const host: Omit<BackendHost, 'backends'> = {
      log,
      models,
      connections: this.connections,
      operatorPresent: () => this.feed.hasReader,
      isOpen: windows.isOpen,
      changed: (backend) => this.#changed(backend),
      taskEnded: (server, taskId) => peers?.closeTask(server, taskId),
      announce: (backend, event) => this.views.announce(backend, event),
    };
    this.registry = new Registry(host, this.network);
    this.views = new Views(this.registry, this.guard);
    this.feed = new StateFeed(this.registry.backends);
    const signingKey = (): string => this.#signingKey;
    const chain = createChain({
      auditing: {
        log,
        backends: this.registry.offered,
        withArguments: () => this.table?.auditArguments === true,
        withCauses: local,
      },
      recentCalls: this.recentCalls,
      connections: this.connections,
      guard: this.guard,
      gate: new Gate({
        log,
        store,
        origin: () => this.publicOrigin,
        webhook: () => this.table?.approvalWebhook,
        agent: () => this.network.remote,
      }),
      rateLimits: this.#rateLimits,
      windows,
      links: this.links,
      signingKey,
    });
    this.#serving = { chain, views: this.views, windows };
    this.mcp = new HttpServer({
      admit: (headers, server, peer, url) => this.#admit(headers, server, peer, url),
      signingKey,
      quotaHolder: QUOTA_HOLDER,
      replicas: peers,
    });
  }

  /** Where browsers reach the gateway, with no last slash. It is from the settings, and empty until there are routes. */
  get publicOrigin(): string {
    return this.login.origin;
  }

  update(given: RouteTable): void {
    const table = { ...given, workspaces: workspacesOf(given) };
    this.table = table;
    this.#signingKey = sessionKey(table.key);
    this.connections.update(table);
    for (const part of [this.network, this.guard, this.login, this.authenticator, this.#rateLimits, this.registry])
      part.update(table);
    this.mcp.inFlight.review();
    this.views.update(table);
    this.feed.tableChanged(tableDigest(given));
  }

  async close(): Promise<void> {
    this.mcp.inFlight.close();
    await this.registry.close();
    await this.connections.close();
    this.guard.close();
  }

  #admit(
    headers: IncomingHttpHeaders,
    only: string | undefined,
    peer: string | undefined,
    url: string,
  ): Caller | Promise<Caller> {
    if (!this.table) throw new Refusal(503, CODE.unavailable, 'The gateway has no routes yet', { 'retry-after': '1' });
    const source = sourceOf(headers, peer);
    const admitted = (principal: Principal): Caller =>
      this.callerFor(
        Object.assign(principal, { source, project: this.#local ? projectIn(headers) : undefined }),
        only,
        headers,
      );
    const refused = (error: unknown): never => {
      this.refusals.note(error, source);
      throw error;
    };
    try {
      const principal = this.authenticator.authenticate({ headers, url, reach: only ?? FEDERATED });
      return principal instanceof Promise ? principal.then(admitted, refused) : admitted(principal);
    } catch (error) {
      return refused(error);
    }
  }

  callerFor(principal: Principal, only: string | undefined, headers: IncomingHttpHeaders): Caller {
    const { person, credentialId, isValid, expiresAt } = principal;
    const named = headers[CLIENT_HEADER]?.toString();
    // A client with no session can name its window. The name counts only under the same credential.
    const window = named && hashToken(`${credentialId} ${named}`).slice(0, 22);
    const combined = this.views.combined(principal, only, window);
    if (!combined)
      throw new Refusal(404, CODE.invalidRequest, `There is no server ${quoted(only ?? '')} for this workspace`);
    if (person) for (const { caller } of combined.parts) this.#revocations.admitted(caller, person);
    return {
      quotaKey: combined.first.caller,
      // A person's session goes on when they join or leave a workspace.
      identity: `${person ? '' : combined.first.workspace.name}/${only ?? ''} ${credentialId}`,
      admitted: isValid,
      expiresAt,
      service: serviceFor(this.#serving, principal, combined, window),
    };
  }

  #revoked(owners: string[]): void {
    this.mcp.inFlight.review();
    for (const backend of this.registry.backends.values())
      for (const owner of owners) backend.release(owner, undefined);
  }

  #changed(backend: ServerBackend): void {
    this.feed.changed(backend.name);
    this.pins.note(backend);
    if (this.registry.backends.get(backend.name) === backend) this.onChange(backend);
  }
}
