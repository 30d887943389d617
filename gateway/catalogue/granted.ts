// What one workspace may see and use at one endpoint. Every list and lookup goes through here, so grants hold for all.
import { hash } from 'node:crypto';
import { join, sep } from 'node:path';
import type { JsonObject } from '../../json/exact.ts';
import type { RawObject } from '../../json/raw.ts';
import { CORTEX_INFO, type Description } from '../../mcp/protocol/call.ts';
import { LIST_KINDS, LISTS, type ListKind } from '../../mcp/protocol/lists.ts';
import { windowOwner } from '../../mcp/protocol/owner.ts';
import { grantedFilters, nameFilter } from '../../routes/grants/grants.ts';
import { approves } from '../../routes/grants/pin.ts';
import { isRestricted } from '../../routes/grants/restrictions.ts';
import { UriFilter, mayClimb } from '../../routes/grants/uri-filter.ts';
import type { Person } from '../../routes/person.ts';
import type { WorkspaceRoute } from '../../routes/table.ts';
import { isUnderstood } from '../../routes/version.ts';
import { ownerOf } from '../auth/principal.ts';
import { catalogueFor, type Backend, type ServerBackend } from '../backends/backend.ts';
import { withExposedPage } from './apps.ts';
import { awaitsLogin, describeNote, exposedList, varies, type ExposedList } from './exposed-list.ts';
import type { ListCache } from './list-cache.ts';
import { serverOfName } from './names.ts';
import { OutputSchemas } from './output-schemas.ts';
import { instructionsDigest } from './transforms/pin.ts';
import type { Item } from './transforms/transform.ts';

/** What a workspace's grants pass of one backend. */
interface Filters extends Record<ListKind, (name: string) => boolean> {
  uris: UriFilter;
  /** Whether a `tools.allow` names the tool, which grants its page too. */
  picks: (tool: string) => boolean;
}

function filtersOf(grants: WorkspaceRoute['grants'], server: string): Filters | undefined {
  const tools = grantedFilters(grants, server, 'tools');
  if (tools.length === 0) return undefined;
  const uris = new UriFilter(server, grantedFilters(grants, server, 'resources'));
  return {
    tools: nameFilter(server, tools),
    prompts: nameFilter(server, grantedFilters(grants, server, 'prompts')),
    resources: (uri) => uris.passes(uri),
    resourceTemplates: (template) => uris.passesSome(template),
    uris,
    picks: nameFilter(
      server,
      tools.filter(({ allow }) => allow),
    ),
  };
}

/** A caller that names no project is offered the servers of every project. */
const isOfferedIn = (project: string | undefined, home: string | undefined): boolean =>
  project === undefined || home === undefined || (project + sep).startsWith(join(home, sep));

/** Whose catalogue it is. */
export interface Viewer {
  workspace: WorkspaceRoute;
  person?: Pick<Person, 'id'>;
  only?: string;
  window?: string;
  project?: string;
}

export interface Backends {
  offered: ReadonlyMap<string, ServerBackend>;
  toolSearch: Backend;
}

/** A restriction of a newer release counts as a pin that approves nothing. */
export const isPinned = ({ route }: Backend): boolean =>
  !!route && (route.tools.pin !== undefined || !isUnderstood(route));

export class GrantedCatalogue {
  workspace: WorkspaceRoute;
  /** The one server of `/<server>/mcp`. With none, all are federated. */
  readonly only: string | undefined;
  readonly federated: boolean;
  /** The owner of the caller's state at a server: the workspace, or one person in it. */
  readonly caller: string;
  /** The caller, and with it the window if this catalogue is one window's. */
  readonly owner: string;
  /** A digest of the endpoint and the grants, which is equal for workspaces that see the same. */
  shape = '';
  readonly #project: string | undefined;
  readonly #all: Backends;
  readonly #cache: ListCache;
  readonly #followed = new WeakMap<Backend, string>();
  #filters = new WeakMap<Backend, Filters | undefined>();
  /** By the server's tools and then by the list, since the tools decide which pages are granted. */
  #digests = new WeakMap<ExposedList, WeakMap<ExposedList, string>>();

  constructor({ workspace, person, only, window, project }: Viewer, all: Backends, cache: ListCache) {
    this.caller = ownerOf(workspace.name, person);
    this.owner = window === undefined ? this.caller : windowOwner(this.caller, window);
    this.workspace = workspace;
    this.only = only;
    this.federated = only === undefined;
    this.#project = project;
    this.#all = all;
    this.#cache = cache;
    this.update(workspace);
  }

  /** Set when the workspace lists the search tools in place of all others. */
  get toolSearch(): Backend | undefined {
    return this.federated && this.workspace.toolSearch ? this.#all.toolSearch : undefined;
  }

  /** The endpoint's one server, if the caller may do anything there, so that a method with no check can lift no rule. */
  get unrestricted(): Backend | undefined {
    const backend = this.only === undefined ? undefined : this.backend(this.only);
    return backend?.route && this.#usable(backend) && !isRestricted(backend.route, this.workspace)
      ? backend
      : undefined;
  }

  update(workspace: WorkspaceRoute): void {
    const shape = hash('sha256', JSON.stringify([this.only, this.#project, workspace.grants, workspace.minVersion]));
    this.workspace = workspace;
    if (shape !== this.shape) [this.shape, this.#filters, this.#digests] = [shape, new WeakMap(), new WeakMap()];
  }

  /** Whose process or session at this backend the caller uses. */
  ownerAt(backend: Backend): string {
    return backend.route?.isolation === 'client' ? (this.#followed.get(backend) ?? this.owner) : this.caller;
  }

  /** A list request names no project, so it shows what the project of the last call has. Returns whether that may differ. */
  follow(backend: Backend, owner: string): boolean {
    const earlier = this.ownerAt(backend);
    this.#followed.set(backend, owner);
    return (
      earlier !== owner && LIST_KINDS.some((kind) => varies(backend, kind, earlier) || varies(backend, kind, owner))
    );
  }

  /** Gives undefined alike for a server that is not granted and for one that does not exist. */
  backend(name: string): Backend | undefined {
    if (name === this.toolSearch?.name) return this.toolSearch;
    const backend = this.federated || name === this.only ? this.#all.offered.get(name) : undefined;
    return backend && this.filtersOf(backend) ? backend : undefined;
  }

  /** The granted servers, by name. */
  backends(): Backend[] {
    const names = this.only === undefined ? [...this.#all.offered.keys()].sort() : [this.only];
    return names.flatMap((name) => this.backend(name) ?? []);
  }

  /** The first readings that are under way: of the granted servers, and of the lists of this caller's logins to them. */
  starting(): Promise<void>[] {
    const granted = [...this.#all.offered.values()].filter(({ name }) => this.backend(name));
    return granted.flatMap((one) => [one.starting ?? [], one.logins?.startingFor(this.caller) ?? []].flat());
  }

  /** The backend of a tool or a prompt, whose name is given as this endpoint shows it. */
  backendNamedBy(name: string): Backend | undefined {
    return this.backend(this.only ?? serverOfName(name));
  }

  /** By the name that this endpoint shows. */
  find(backend: Backend, kind: ListKind, name: string): Item | undefined {
    const item = exposedList(backend, kind, this.ownerAt(backend)).find(name, this.federated);
    return item && this.passes(backend, kind)?.(item.name) ? item : undefined;
  }

  /** By the backend's own name. */
  findOwn(backend: Backend, kind: ListKind, name: string): Item | undefined {
    return this.passes(backend, kind)?.(name)
      ? exposedList(backend, kind, this.ownerAt(backend)).findOwn(name)
      : undefined;
  }

  /** Any URI that passes may be read, since templates make more URIs than a server lists. */
  reads(backend: Backend, uri: string): boolean {
    return this.passes(backend, 'resources')?.(uri) ?? false;
  }

  /** Completions name resources, so they are given only for a template whose every URI may be read. */
  completes(backend: Backend, template: string, params: JsonObject): boolean {
    const uris = this.#usable(backend)?.uris;
    if (!uris || uris.open) return uris !== undefined;
    const listed = this.findOwn(backend, 'resourceTemplates', template) !== undefined;
    return listed && uris.passesAll(template) && !mayClimb(JSON.stringify(params));
  }

  /** What a server says of itself, less what its pin does not approve. */
  description(backend: Backend): Description | undefined {
    const [{ route }, { description }] = [backend, catalogueFor(backend, this.caller)];
    if (!description || !route || !isPinned(backend)) return description;
    const approved = this.#usable(backend) && approves(route.tools, instructionsDigest(description));
    // A server's own serverInfo names its version, so a pin that covered it would break at every release.
    return { ...description, serverInfo: CORTEX_INFO, instructions: approved ? description.instructions : undefined };
  }

  entries(kind: ListKind, backends = this.backends(), outputSchemas = new OutputSchemas(Infinity)): JsonObject[] {
    if (!this.federated) return backends.flatMap((backend) => this.items(backend, kind).map(({ entry }) => entry));
    // Each server's schemas are sound by now, but two servers may have given theirs the same `$id`.
    const shown = (backend: Backend, { name: id, entry, exposed }: Item): JsonObject => {
      const renamed = { ...entry, [LISTS[kind].id]: exposed };
      if (kind !== 'tools') return renamed;
      return outputSchemas.admit(withExposedPage(backend.name, renamed), (text) =>
        backend.noted?.([describeNote(kind, { id, text })]),
      );
    };
    return backends.flatMap((backend) => this.items(backend, kind).map((item) => shown(backend, item)));
  }

  /** The entries of all granted servers, as the result of a list method. */
  list(kind: ListKind): RawObject {
    return this.#cache.of(this, kind);
  }

  /** Whether some server shows this workspace a list of its own. */
  varies(kind: ListKind): boolean {
    const differs = (one: Backend, list: ListKind): boolean => varies(one, list, this.ownerAt(one));
    // A pinned server's other lists are withheld with its tools, and a page is granted with its tool.
    const followsTools = (one: Backend): boolean => isPinned(one) || kind === 'resources';
    return this.#all.offered.values().some((one) => differs(one, kind) || (followsTools(one) && differs(one, 'tools')));
  }

  /** Changes when the part of this server's list that the workspace can see does, and is empty when that part is. */
  digest(server: string, kind: ListKind): string {
    const backend = this.backend(server);
    const list = backend && exposedList(backend, kind, this.ownerAt(backend));
    if (!backend || !list?.items.length || !this.#usable(backend)) return '';
    const tools = exposedList(backend, 'tools', this.ownerAt(backend));
    const digests = this.#digests.getOrInsertComputed(tools, () => new WeakMap());
    return digests.getOrInsertComputed(list, () => {
      const items = this.items(backend, kind);
      if (items.length === list.items.length) return list.digest;
      return items.length > 0 ? hash('sha256', JSON.stringify(items)) : '';
    });
  }

  /** Cortex's own tools need no grant, because they reach only what is granted. */
  filtersOf(backend: Backend): Filters | undefined {
    const { name, route } = backend;
    if (!isOfferedIn(this.#project, route?.project)) return undefined;
    const grants = route ? this.workspace.grants : [{ name }];
    return this.#filters.getOrInsertComputed(backend, () => filtersOf(grants, name));
  }

  items(backend: Backend, kind: ListKind): Item[] {
    const passes = this.passes(backend, kind);
    return passes ? exposedList(backend, kind, this.ownerAt(backend)).items.filter(({ name }) => passes(name)) : [];
  }

  /** The test for a backend's own names. Undefined when nothing of the backend passes. */
  passes(backend: Backend, kind: ListKind): ((name: string) => boolean) | undefined {
    const filters = this.#usable(backend);
    if (filters && awaitsLogin(backend, this.caller)) return () => kind === 'tools';
    if (!filters || kind !== 'resources') return filters?.[kind];
    const isGrantedPage = (uri: string): boolean => {
      const tools = exposedList(backend, 'tools', this.ownerAt(backend)).pages.get(uri) ?? [];
      return tools.some((tool) => filters.picks(tool) && filters.tools(tool)) && filters.uris.spares(uri);
    };
    return (uri) => filters.resources(uri) || isGrantedPage(uri);
  }

  /** A server whose tools are not the pinned ones is not the server that was reviewed, so nothing of it passes. */
  #usable(backend: Backend): Filters | undefined {
    if (!isUnderstood(backend.route ?? {}) || !isUnderstood(this.workspace)) return undefined;
    if (isPinned(backend) && exposedList(backend, 'tools', this.ownerAt(backend)).pin?.withheld) return undefined;
    return this.filtersOf(backend);
  }
}
