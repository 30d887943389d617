// The gateway's moving parts, kept in step with the route table.
import type { IncomingHttpHeaders } from 'node:http';
import { CODE, Refusal, quoted } from '../mcp/protocol/errors.ts';
import type { Caller } from '../mcp/server/caller.ts';
import { HttpServer } from '../mcp/server/server.ts';
import type { Service } from '../mcp/protocol/call.ts';
import type { UpstreamEvent } from '../mcp/client/upstream.ts';
import { sessionKey } from '../routes/credentials.ts';
import { tableDigest, type RouteTable, type ServerRoute, type WorkspaceRoute } from '../routes/table.ts';
import { CallRecorder } from '../telemetry/calls.ts';
import type { Logger } from '../telemetry/log.ts';
import { Guard } from './guardrails/guard.ts';
import { Authenticator, type Identity } from './auth/authenticate.ts';
import { ListCache } from './catalogue/list-cache.ts';
import { Network, type Self } from './backends/mcp/endpoints.ts';
import { Pipeline } from './pipeline/chain.ts';
import { Peers } from './cluster/peers.ts';
import { Server } from './backends/mcp/backend.ts';
import { serviceOf } from './pipeline/service.ts';
import { StateFeed } from './cluster/state-feed.ts';
import { GrantedCatalogue } from './catalogue/granted.ts';

export interface GatewayOptions {
  log: Logger;
  /** The guardrails' host:port. */
  sidecar: string;
  /** Set where there can be other replicas. */
  self?: Self;
}

export class Gateway {
  table: RouteTable | undefined;
  readonly servers = new Map<string, Server>();
  readonly mcp: HttpServer;
  readonly network: Network;
  readonly guard: Guard;
  readonly authenticator: Authenticator;
  readonly feed = new StateFeed(this.servers);
  /** Called when what is known of a server may have changed. */
  onChange: (server: Server) => void = () => {};
  readonly #log: Logger;
  /** The servers, less the pods that single workspaces have of them. */
  readonly #offered = new Map<string, Server>();
  readonly #lists = new ListCache();
  readonly #pipeline: Pipeline;
  /** By workspace and endpoint. */
  readonly #views = new Map<string, { view: GrantedCatalogue; service: Service }>();
  readonly #retiring = new Set<Server>();
  /** The uid of each workspace that has had a route and still exists. */
  readonly #uids = new Map<string, string | undefined>();
  #sessionKey = '';

  constructor({ log, sidecar, self }: GatewayOptions) {
    this.#log = log;
    this.authenticator = new Authenticator(log);
    this.network = new Network(self);
    this.guard = new Guard({ sidecar, log });
    this.#pipeline = new Pipeline(this.guard, new CallRecorder({ log, audit: true }));
    this.mcp = new HttpServer({
      admit: (headers, server) => this.#admit(headers, server),
      sessionKey: () => this.#sessionKey,
      replicas: self && new Peers(this.network, self),
    });
  }

  update(table: RouteTable): void {
    this.table = table;
    this.#sessionKey = sessionKey(table.key);
    this.network.update(table);
    this.guard.update(table);
    this.authenticator.update(table);
    this.#releaseDeleted(table);
    this.#updateServers(table.servers);
    this.#lists.forget();
    this.mcp.inFlight.review();
    this.#updateViews(table.workspaces);
    this.feed.tableChanged(tableDigest(table));
  }

  /** Undefined when `only` names no server that the workspace was granted. */
  servedTo(
    workspace: WorkspaceRoute,
    only: string | undefined,
  ): { view: GrantedCatalogue; service: Service } | undefined {
    const key = `${workspace.name}/${only ?? '*'}`;
    let served = this.#views.get(key);
    const view = served?.view ?? new GrantedCatalogue(workspace, only, this.#offered);
    if (only !== undefined && !view.server(only)) return undefined;
    if (!served) this.#views.set(key, (served = { view, service: serviceOf(view, this.#lists, this.#pipeline) }));
    return served;
  }

  async close(): Promise<void> {
    this.mcp.inFlight.close();
    await Promise.all([...this.servers.values(), ...this.#retiring].map((server) => server.close()));
    this.guard.close();
  }

  /** A workspace that is made again under the same name must find nothing of the old one in any server. */
  #releaseDeleted({ workspaces, unrouted = [] }: RouteTable): void {
    const routed = new Map(workspaces.map(({ name, uid }) => [name, uid]));
    for (const [name, uid] of this.#uids) {
      const replaced = uid !== undefined && (routed.get(name) ?? uid) !== uid;
      if (!replaced && (routed.has(name) || unrouted.includes(name))) continue;
      this.#uids.delete(name);
      for (const { upstream } of this.servers.values()) upstream.release(name, uid);
    }
    for (const [name, uid] of routed) this.#uids.set(name, uid);
  }

  #updateServers(routes: ServerRoute[]): void {
    const wanted = new Set(routes.map(({ name }) => name));
    for (const [name, server] of this.servers) {
      if (wanted.has(name)) continue;
      this.servers.delete(name);
      this.#offered.delete(name);
      this.feed.changed(name);
      this.#retiring.add(server);
      void server.retire().then(() => this.#retiring.delete(server));
    }
    for (const route of routes) {
      const known = this.servers.get(route.name);
      if (known) known.update(route);
      else this.#add(route);
    }
  }

  #add(route: ServerRoute): void {
    const changed = (server: Server): void => {
      if (this.servers.get(server.name) !== server) return;
      this.feed.changed(server.name);
      this.onChange(server);
    };
    const operatorPresent = (): boolean => this.feed.hasReader;
    const server = new Server(route, {
      log: this.#log,
      network: this.network,
      operatorPresent,
      changed,
      servers: this.servers,
      uidOf: (workspace) => this.#uids.get(workspace ?? ''),
    });
    server.upstream.watch((event) => this.#announce(server, event));
    this.servers.set(route.name, server);
    if (!route.instanceOf) this.#offered.set(route.name, server);
    changed(server);
  }

  #updateViews(workspaces: WorkspaceRoute[]): void {
    const byName = new Map(workspaces.map((workspace) => [workspace.name, workspace]));
    for (const [key, { view }] of this.#views) {
      const workspace = byName.get(view.workspace.name);
      view.update(workspace ?? { ...view.workspace, grants: [] });
      if (!workspace) this.#views.delete(key);
    }
  }

  #announce(source: Server, { workspace, notification }: UpstreamEvent): void {
    const { instanceOf } = source.route;
    const server = instanceOf ? this.#offered.get(instanceOf.server) : source;
    if (!server || (instanceOf && workspace !== instanceOf.workspace)) return;
    const isLog = notification.method === 'notifications/message';
    if (!isLog) this.#lists.forget();
    for (const { view } of this.#views.values()) {
      const concerned = workspace === undefined || workspace === view.workspace.name;
      if (!concerned || !view.watched || view.server(server.name) !== server) continue;
      if (isLog) this.#pipeline.log(view, server, notification);
      else view.review([server.name]);
    }
  }

  #admit(headers: IncomingHttpHeaders, only: string | undefined): Caller | Promise<Caller> {
    if (!this.table) throw new Refusal(503, CODE.unavailable, 'The gateway has no routes yet', { 'retry-after': '1' });
    const identity = this.authenticator.identify(headers);
    return identity instanceof Promise
      ? identity.then((known) => this.#caller(known, only))
      : this.#caller(identity, only);
  }

  #caller({ workspace, credential, holds, expiresAt }: Identity, only: string | undefined): Caller {
    const service = this.servedTo(workspace, only)?.service;
    if (!service)
      throw new Refusal(404, CODE.invalidRequest, `There is no server ${quoted(only ?? '')} for this workspace`);
    const identity = `${workspace.name}/${only ?? ''} ${credential}`;
    return { workspace: workspace.name, identity, service, admitted: holds, expiresAt };
  }
}
