// Puts the gateway's parts together, keeps them in step with the route table, and admits each request.
import type { IncomingHttpHeaders } from 'node:http';
import type { UpstreamEvent } from '../mcp/client/upstream.ts';
import { CODE, Refusal, quoted } from '../mcp/protocol/errors.ts';
import type { Caller } from '../mcp/server/caller.ts';
import { HttpServer } from '../mcp/server/server.ts';
import { QUOTA_HOLDER } from '../routes/callers.ts';
import { sessionKey } from '../routes/credentials.ts';
import { tableDigest, type RouteTable, type WorkspaceRoute } from '../routes/table.ts';
import type { Logger } from '../telemetry/log.ts';
import { Authenticator } from './auth/authenticate.ts';
import { keysOf, type Principal } from './auth/principal.ts';
import type { ServerBackend } from './backends/backend.ts';
import { Network, type Self } from './backends/mcp/endpoints.ts';
import { Registry } from './backends/registry.ts';
import { describe } from './catalogue/description.ts';
import { GrantedCatalogue } from './catalogue/granted.ts';
import { ListCache } from './catalogue/list-cache.ts';
import { Watchers } from './catalogue/watchers.ts';
import { Peers } from './cluster/peers.ts';
import { StateFeed } from './cluster/state-feed.ts';
import { Guard } from './guardrails/guard.ts';
import { createChain, type Chain } from './pipeline/chain.ts';
import { RateLimits } from './pipeline/filters/rate-limit.ts';

export interface GatewayOptions {
  log: Logger;
  /** The guardrails' host:port. */
  sidecar: string;
  /** Set where there can be other replicas. */
  self?: Self;
}

export class Gateway {
  table: RouteTable | undefined;
  readonly mcp: HttpServer;
  readonly network: Network;
  readonly registry: Registry;
  readonly guard: Guard;
  readonly authenticator: Authenticator;
  readonly feed: StateFeed;
  /** Called when a backend's health, catalogue or usage may have changed. */
  onChange: (backend: ServerBackend) => void = () => {};
  readonly #lists = new ListCache();
  readonly #rateLimits = new RateLimits();
  readonly #chain: Chain;
  /** By workspace and endpoint. */
  readonly #watchers = new Map<string, Watchers>();
  #signingKey = '';

  constructor({ log, sidecar, self }: GatewayOptions) {
    this.authenticator = new Authenticator(log);
    this.network = new Network(self);
    this.guard = new Guard({ sidecar, log });
    const events = { changed: this.#changed.bind(this), announce: this.#announce.bind(this) };
    this.registry = new Registry({ log, operatorPresent: () => this.feed.hasReader, ...events }, this.network);
    this.feed = new StateFeed(this.registry.backends);
    this.#chain = createChain(log, this.guard, this.#rateLimits);
    this.mcp = new HttpServer({
      admit: (headers, server) => this.#admit(headers, server),
      signingKey: () => this.#signingKey,
      quotaHolder: QUOTA_HOLDER,
      replicas: self && new Peers(this.network, self),
    });
  }

  update(table: RouteTable): void {
    this.table = table;
    this.#signingKey = sessionKey(table.key);
    for (const part of [this.network, this.guard, this.authenticator, this.#rateLimits, this.registry])
      part.update(table);
    this.#lists.clear();
    this.mcp.inFlight.review();
    const workspaces = new Map(table.workspaces.map((workspace) => [workspace.name, workspace]));
    for (const [key, watchers] of this.#watchers) {
      const earlier = watchers.granted.workspace;
      watchers.update(workspaces.get(earlier.name) ?? { ...earlier, grants: [] });
      if (!workspaces.has(earlier.name)) this.#watchers.delete(key);
    }
    this.feed.tableChanged(tableDigest(table));
  }

  /** A workspace's catalogue at one endpoint, with its listeners. Undefined when `only` is no server that was granted. */
  catalogueOf(workspace: WorkspaceRoute, only: string | undefined): Watchers | undefined {
    const key = `${workspace.name}/${only ?? '*'}`;
    const granted =
      this.#watchers.get(key)?.granted ?? new GrantedCatalogue(workspace, only, this.registry, this.#lists);
    if (only !== undefined && !granted.backend(only)) return undefined;
    return this.#watchers.getOrInsertComputed(key, () => new Watchers(granted, this.guard));
  }

  async close(): Promise<void> {
    this.mcp.inFlight.close();
    await this.registry.close();
    this.guard.close();
  }

  #admit(headers: IncomingHttpHeaders, only: string | undefined): Caller | Promise<Caller> {
    if (!this.table) throw new Refusal(503, CODE.unavailable, 'The gateway has no routes yet', { 'retry-after': '1' });
    const principal = this.authenticator.authenticate(headers);
    if (principal instanceof Promise) return principal.then((one) => this.#caller(one, only));
    return this.#caller(principal, only);
  }

  #caller(principal: Principal, only: string | undefined): Caller {
    const { workspace, person, credentialId, isValid } = principal;
    const watchers = this.catalogueOf(workspace, only);
    if (!watchers)
      throw new Refusal(404, CODE.invalidRequest, `There is no server ${quoted(only ?? '')} for this workspace`);
    const { granted } = watchers;
    return {
      quotaKey: keysOf(principal).quotaKey,
      identity: `${workspace.name}/${only ?? ''} ${credentialId}`,
      admitted: isValid,
      expiresAt: person?.expiresAt,
      service: {
        describe: () => describe(granted),
        watch: (deliver, until) => until.on(watchers.add(deliver)),
        call: (call) => this.#chain(principal, granted, call),
        tool(name) {
          const backend = granted.backendNamedBy(name);
          return backend && granted.find(backend, 'tools', name)?.entry;
        },
      },
    };
  }

  #changed(backend: ServerBackend): void {
    this.feed.changed(backend.name);
    if (this.registry.backends.get(backend.name) === backend) this.onChange(backend);
  }

  /** An event of a workspace's own pod counts as one of its server. */
  #announce(source: ServerBackend, { owner, notification }: UpstreamEvent): void {
    const { instanceOf } = source.route;
    const backend = instanceOf ? this.registry.offered.get(instanceOf.server) : source;
    if (!backend || (instanceOf && owner !== instanceOf.workspace)) return;
    if (notification.method !== 'notifications/message') this.#lists.clear();
    for (const watchers of this.#watchers.values()) {
      if (owner === undefined || owner === watchers.granted.workspace.name) watchers.announce(backend, notification);
    }
  }
}
