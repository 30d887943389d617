// What one workspace sees at one endpoint. Every list, lookup and notification goes through here, so grants hold for all.
import { hash } from 'node:crypto';
import type { JsonObject } from '../../json/exact.ts';
import { CORTEX_INFO, type Description, type Notification } from '../../mcp/protocol/call.ts';
import { LIST_KINDS, changeMethodOf, type ListKind } from '../../mcp/protocol/lists.ts';
import { grantedFilters, nameFilter } from '../../routes/grants/grants.ts';
import { approves } from '../../routes/grants/pin.ts';
import type { WorkspaceRoute } from '../../routes/table.ts';
import { UriFilter, mayClimb } from '../../routes/grants/uri-filter.ts';
import { serverOfName } from './names.ts';
import { exposedEntry, instructionsDigest, type Item, type ExposedList } from './exposed-list.ts';
import type { Server } from '../backends/mcp/backend.ts';

/** What a workspace's grants pass of one server. */
interface Filters extends Record<ListKind, (name: string) => boolean> {
  uris: UriFilter;
}

function filtersOf({ grants }: WorkspaceRoute, server: string): Filters | undefined {
  const tools = grantedFilters(grants, server, 'tools');
  if (tools.length === 0) return undefined;
  const uris = new UriFilter(server, grantedFilters(grants, server, 'resources'));
  return {
    tools: nameFilter(server, tools),
    prompts: nameFilter(server, grantedFilters(grants, server, 'prompts')),
    resources: (uri) => uris.passes(uri),
    resourceTemplates: (template) => uris.passesSome(template),
    uris,
  };
}

export const isPinned = ({ route }: Server): boolean => route.tools.pin !== undefined;

export class GrantedCatalogue {
  workspace: WorkspaceRoute;
  /** The one server of `/<server>/mcp`. With none, all are federated. */
  readonly only: string | undefined;
  /** Equal for views that differ only in whose they are. */
  shape = '';
  readonly #all: Map<string, Server>;
  #filters = new WeakMap<Server, Filters | undefined>();
  #digests = new WeakMap<ExposedList, string>();
  readonly #watchers = new Set<(notification: Notification) => void>();
  /** While anyone watches: for each kind, what was last seen of each server. */
  readonly #seen = new Map<ListKind, Map<string, string>>();

  constructor(workspace: WorkspaceRoute, only: string | undefined, all: Map<string, Server>) {
    this.workspace = workspace;
    this.only = only;
    this.#all = all;
    this.update(workspace);
  }

  get federated(): boolean {
    return this.only === undefined;
  }

  get searches(): boolean {
    return this.federated && this.workspace.toolSearch;
  }

  update(workspace: WorkspaceRoute): void {
    const searched = this.searches;
    const shape = hash('sha256', JSON.stringify([this.only, workspace.grants]));
    this.workspace = workspace;
    if (shape !== this.shape) [this.shape, this.#filters, this.#digests] = [shape, new WeakMap(), new WeakMap()];
    if (this.#watchers.size === 0) return;
    if (searched !== this.searches) this.tell({ method: changeMethodOf('tools'), params: {} });
    this.review([...this.#all.keys(), ...[...this.#seen.values()].flatMap((seen) => [...seen.keys()])]);
  }

  /** Undefined alike for a server that is not granted and one that does not exist. */
  server(name: string): Server | undefined {
    const server = this.federated || name === this.only ? this.#all.get(name) : undefined;
    return server && this.#filtersOf(server) ? server : undefined;
  }

  servers(): Server[] {
    return (this.only === undefined ? [...this.#all.keys()].sort() : [this.only]).flatMap(
      (name) => this.server(name) ?? [],
    );
  }

  /** The server that a tool's or a prompt's name, as this view shows it, points to. */
  serverNamedBy(name: string): Server | undefined {
    return this.server(this.only ?? serverOfName(name));
  }

  find(server: Server, kind: ListKind, name: string, federated = this.federated): Item | undefined {
    const item = server.offer(kind, this.workspace.name).find(name, federated);
    return item && this.#usable(server)?.[kind](item.name) ? item : undefined;
  }

  uris(server: Server): UriFilter | undefined {
    return this.#filtersOf(server)?.uris;
  }

  /** Any URI that passes may be asked for, since templates make more than a server lists. */
  reads(server: Server, uri: string): boolean {
    return this.#usable(server)?.resources(uri) ?? false;
  }

  /** Completions name resources, so they are given only for a template whose every URI may be read. */
  completes(server: Server, template: string, params: JsonObject): boolean {
    const uris = this.#usable(server)?.uris;
    if (!uris || uris.open) return uris !== undefined;
    const listed = this.find(server, 'resourceTemplates', template, false) !== undefined;
    return listed && uris.passesAll(template) && !mayClimb(JSON.stringify(params));
  }

  /** What the server says of itself, less what its pin does not approve. */
  description(server: Server): Description | undefined {
    const { description } = server.upstream.catalogue;
    if (!description || !isPinned(server)) return description;
    const approved = this.#usable(server) && approves(server.route.tools, instructionsDigest(description));
    // A server's own serverInfo names its version, so a pin that covered it would break at every release.
    return { ...description, serverInfo: CORTEX_INFO, instructions: approved ? description.instructions : undefined };
  }

  entries(kind: ListKind): JsonObject[] {
    const shown = (item: Item): JsonObject => (this.federated ? exposedEntry(kind, item) : item.entry);
    return this.servers().flatMap((server) => this.#items(server, kind).map(shown));
  }

  /** Whether some server shows this workspace a list of its own. */
  varies(kind: ListKind): boolean {
    const { name } = this.workspace;
    // A pinned server's other lists go with its tools.
    return this.#all.values().some((one) => one.varies(kind, name) || (isPinned(one) && one.varies('tools', name)));
  }

  watch(deliver: (notification: Notification) => void): () => void {
    if (this.#watchers.size === 0) {
      this.#seen.clear();
      this.review([...this.#all.keys()]);
    }
    this.#watchers.add(deliver);
    return () => this.#watchers.delete(deliver);
  }

  get watched(): boolean {
    return this.#watchers.size > 0;
  }

  tell(notification: Notification): void {
    for (const deliver of this.#watchers) deliver(notification);
  }

  /** Announces the lists in which these servers' part has changed, as far as this view can see it. */
  review(names: string[]): void {
    const changed = LIST_KINDS.filter((kind) => {
      const seen = this.#seen.get(kind) ?? new Map<string, string>();
      this.#seen.set(kind, seen);
      const differing = names.filter((name) => (seen.get(name) ?? '') !== this.#digest(name, kind));
      for (const name of differing) seen.set(name, this.#digest(name, kind));
      return differing.length > 0 && !(kind === 'tools' && this.searches);
    });
    for (const method of new Set(changed.map(changeMethodOf))) this.tell({ method, params: {} });
  }

  #digest(name: string, kind: ListKind): string {
    const server = this.server(name);
    const offer = server?.offer(kind, this.workspace.name);
    if (!server || !offer?.items.length || !this.#usable(server)) return '';
    let digest = this.#digests.get(offer);
    if (digest !== undefined) return digest;
    const items = this.#items(server, kind);
    if (items.length === offer.items.length) digest = offer.digest;
    else digest = items.length > 0 ? hash('sha256', JSON.stringify(items)) : '';
    this.#digests.set(offer, digest);
    return digest;
  }

  #items(server: Server, kind: ListKind): Item[] {
    const passes = this.#usable(server)?.[kind];
    return passes ? server.offer(kind, this.workspace.name).items.filter(({ name }) => passes(name)) : [];
  }

  /** A server whose tools are not the pinned ones is not the server that was reviewed, so nothing of it passes. */
  #usable(server: Server): Filters | undefined {
    if (isPinned(server) && server.offer('tools', this.workspace.name).withheld) return undefined;
    return this.#filtersOf(server);
  }

  #filtersOf(server: Server): Filters | undefined {
    if (!this.#filters.has(server)) this.#filters.set(server, filtersOf(this.workspace, server.name));
    return this.#filters.get(server);
  }
}
