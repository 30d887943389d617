// The backends that the route table asks for, and Cortex's own.
import { LRUCache } from 'lru-cache';
import { Continuity } from '../../mcp/client/continuity.ts';
import type { RouteTable, ServerRoute } from '../../routes/table.ts';
import type { BackendHost, ServerBackend } from './backend.ts';
import { ToolSearch } from './builtin/tool-search.ts';
import { McpBackend } from './mcp/backend.ts';
import type { Network } from './mcp/endpoints.ts';

export class Registry {
  /** By the name of the route, so also the pods that `isolation: pod` gives single workspaces. */
  readonly backends = new Map<string, ServerBackend>();
  /** Those that callers can name: one for each McpServer. */
  readonly offered = new Map<string, ServerBackend>();
  readonly toolSearch: ToolSearch;
  readonly #host: BackendHost;
  readonly #network: Network;
  readonly #retiring = new Set<ServerBackend>();
  /** The uid of each workspace that has had a route and still exists. */
  readonly #uids = new Map<string, string | undefined>();
  /** By server. These outlive their backends, so that callers learn of lost state when a suspended server returns. */
  readonly #continuities = new LRUCache<string, Continuity>({
    max: 4096,
    memoMethod: (server) => new Continuity(this.#host.log.child({ server })),
  });

  constructor(host: Omit<BackendHost, 'backends'>, network: Network) {
    this.#host = { ...host, backends: this.backends };
    this.#network = network;
    this.toolSearch = new ToolSearch({ log: host.log, models: host.models, agent: () => network.remote });
  }

  update(table: RouteTable): void {
    this.#releaseDeleted(table);
    this.toolSearch.update(table);
    const wanted = new Set(table.servers.map(({ name }) => name));
    for (const backend of this.backends.values()) if (!wanted.has(backend.name)) this.#remove(backend);
    for (const route of table.servers) {
      const known = this.backends.get(route.name);
      if (known) known.update(route);
      else this.#add(route);
    }
  }

  async close(): Promise<void> {
    await Promise.all(
      [...this.backends.values(), ...this.#retiring, this.toolSearch].map((backend) => backend.close()),
    );
  }

  #add(route: ServerRoute): void {
    const backend = new McpBackend(route, this.#host, this.#network, this.#continuities.memo(route.name));
    this.backends.set(route.name, backend);
    if (!route.instanceOf) this.offered.set(route.name, backend);
    this.#host.changed(backend);
  }

  #remove(backend: ServerBackend): void {
    this.backends.delete(backend.name);
    this.offered.delete(backend.name);
    this.#host.changed(backend);
    this.#retiring.add(backend);
    void backend.retire().then(() => this.#retiring.delete(backend));
  }

  /** A workspace that is made again under the same name must find nothing of the old one in any backend. */
  #releaseDeleted({ workspaces, unrouted = [] }: RouteTable): void {
    const routed = new Map(workspaces.map(({ name, uid }) => [name, uid]));
    for (const [name, uid] of this.#uids) {
      const replaced = uid !== undefined && (routed.get(name) ?? uid) !== uid;
      if (!replaced && (routed.has(name) || unrouted.includes(name))) continue;
      this.#uids.delete(name);
      for (const backend of this.backends.values()) backend.release(name, uid);
      for (const [server, continuity] of this.#continuities) if (!this.backends.has(server)) continuity.forget(name);
    }
    for (const [name, uid] of routed) this.#uids.set(name, uid);
  }
}
