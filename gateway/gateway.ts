// Puts the gateway's parts together, keeps them in step with the route table, and admits each request.
import type { IncomingHttpHeaders } from 'node:http';
import type { Service } from '../mcp/protocol/call.ts';
import { CODE, Refusal, quoted } from '../mcp/protocol/errors.ts';
import { windowOwner } from '../mcp/protocol/owner.ts';
import type { Caller } from '../mcp/server/caller.ts';
import { HttpServer } from '../mcp/server/server.ts';
import { QUOTA_HOLDER, CLIENT_HEADER } from '../routes/callers.ts';
import { sessionKey, hashToken } from '../routes/credentials.ts';
import { tableDigest, type RouteTable } from '../routes/table.ts';
import type { Logger } from '../telemetry/log.ts';
import { Authenticator } from './auth/authenticate.ts';
import { keysOf, type Principal } from './auth/principal.ts';
import type { ServerBackend, BackendHost } from './backends/backend.ts';
import { Network, type Self } from './backends/mcp/endpoints.ts';
import { Registry } from './backends/registry.ts';
import { describe } from './catalogue/description.ts';
import { firstRead } from './catalogue/first-read.ts';
import type { GrantedCatalogue } from './catalogue/granted.ts';
import { Links } from './catalogue/links.ts';
import { Views } from './catalogue/views.ts';
import { Peers } from './cluster/peers.ts';
import { StateFeed } from './cluster/state-feed.ts';
import { Guard } from './guardrails/guard.ts';
import { createChain, type Chain } from './pipeline/chain.ts';
import { Projects } from './pipeline/filters/projects.ts';
import { RateLimits } from './pipeline/filters/rate-limit.ts';
import { Windows } from './pipeline/filters/windows.ts';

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
  readonly views: Views;
  readonly links: Links;
  /** Called when a backend's health, catalogue or usage may have changed. */
  onChange: (backend: ServerBackend) => void = () => {};
  readonly #rateLimits = new RateLimits();
  readonly #chain: Chain;
  readonly #windows: Windows;
  #signingKey = '';

  constructor({ log, sidecar, self }: GatewayOptions) {
    this.authenticator = new Authenticator(log);
    this.network = new Network(self);
    const peers = self && new Peers(this.network, self);
    this.links = new Links(peers && ((key) => peers.linkers(key)));
    this.guard = new Guard({ sidecar, log });
    const projects = new Projects((backend, owner) => this.views.listsChanged(backend.name, owner));
    this.#windows = new Windows(() => this.registry.offered.values(), !self, projects);
    const host: Omit<BackendHost, 'backends'> = {
      log,
      operatorPresent: () => this.feed.hasReader,
      isOpen: this.#windows.isOpen,
      changed: (backend) => this.#changed(backend),
      announce: (backend, event) => this.views.announce(backend, event),
    };
    this.registry = new Registry(host, this.network);
    this.views = new Views(this.registry, this.guard);
    this.feed = new StateFeed(this.registry.backends);
    const signingKey = (): string => this.#signingKey;
    this.#chain = createChain({
      log,
      guard: this.guard,
      rateLimits: this.#rateLimits,
      windows: this.#windows,
      links: this.links,
      signingKey,
    });
    this.mcp = new HttpServer({
      admit: (headers, server) => this.#admit(headers, server),
      signingKey,
      quotaHolder: QUOTA_HOLDER,
      replicas: peers,
    });
  }

  update(table: RouteTable): void {
    this.table = table;
    this.#signingKey = sessionKey(table.key);
    for (const part of [this.network, this.guard, this.authenticator, this.#rateLimits, this.registry])
      part.update(table);
    this.mcp.inFlight.review();
    this.views.update(table);
    this.feed.tableChanged(tableDigest(table));
  }

  async close(): Promise<void> {
    this.mcp.inFlight.close();
    await this.registry.close();
    this.guard.close();
  }

  #admit(headers: IncomingHttpHeaders, only: string | undefined): Caller | Promise<Caller> {
    if (!this.table) throw new Refusal(503, CODE.unavailable, 'The gateway has no routes yet', { 'retry-after': '1' });
    const principal = this.authenticator.authenticate(headers);
    const named = headers[CLIENT_HEADER]?.toString();
    if (principal instanceof Promise) return principal.then((one) => this.#caller(one, only, named));
    return this.#caller(principal, only, named);
  }

  #caller(principal: Principal, only: string | undefined, named: string | undefined): Caller {
    const { workspace, person, credentialId, isValid } = principal;
    // A client with no session can name its window. The name counts only under the same credential.
    const window = named && hashToken(`${credentialId} ${named}`).slice(0, 22);
    const granted = this.views.granted({ workspace, only, window });
    if (!granted)
      throw new Refusal(404, CODE.invalidRequest, `There is no server ${quoted(only ?? '')} for this workspace`);
    return {
      quotaKey: keysOf(principal).quotaKey,
      identity: `${workspace.name}/${only ?? ''} ${credentialId}`,
      admitted: isValid,
      expiresAt: person?.expiresAt,
      service: this.#service(principal, granted, window),
    };
  }

  #service(principal: Principal, granted: GrantedCatalogue, named: string | undefined): Service {
    const { workspace, only } = granted;
    return {
      describe: () => describe(granted),
      described: () => firstRead(granted),
      call: (call) => {
        const own = call.clientId && this.views.granted({ workspace: granted.workspace, only, window: call.clientId });
        call.clientId ??= named;
        return this.#chain(principal, own || granted, call);
      },
      tool(name) {
        const backend = granted.backendNamedBy(name);
        return backend && granted.find(backend, 'tools', name)?.entry;
      },
      watch: (deliver, until, { clientId: window = named }) => {
        this.views.listen({ workspace: granted.workspace, only, window }, deliver, until);
        if (window) this.#windows.listens(windowOwner(workspace.name, window), until);
      },
      rootsChanged: (window) => this.#windows.rootsChanged(windowOwner(workspace.name, window)),
      leave: (window) => this.#windows.leave(windowOwner(workspace.name, window)),
    };
  }

  #changed(backend: ServerBackend): void {
    this.feed.changed(backend.name);
    if (this.registry.backends.get(backend.name) === backend) this.onChange(backend);
  }
}
