// Keeps the granted catalogue of each caller that is active, with its listeners, in step with the table and the backends.
import { LRUCache } from 'lru-cache';
import type { UpstreamEvent } from '../../mcp/client/upstream.ts';
import type { Notification } from '../../mcp/protocol/call.ts';
import type { Cancellation } from '../../mcp/protocol/cancellation.ts';
import { changeMethodOf, kindsChangedBy } from '../../mcp/protocol/lists.ts';
import { isWithin } from '../../mcp/protocol/owner.ts';
import type { RouteTable } from '../../routes/table.ts';
import { ownerOf, type Principal } from '../auth/principal.ts';
import type { ServerBackend } from '../backends/backend.ts';
import type { Guard } from '../guardrails/guard.ts';
import { CombinedCatalogue } from './combined.ts';
import { GrantedCatalogue, type Backends, type Viewer } from './granted.ts';
import { ListCache } from './list-cache.ts';
import { Watchers } from './watchers.ts';

/** The catalogue of a person or a window that is past this count and does not listen is made again at its next call. */
const KEPT_WINDOWS = 10_000;

const keyOf = ({ workspace, person, only = '*', window = '', project = '' }: Viewer): string =>
  `${ownerOf(workspace.name, person)}/${only}/${window}/${project}`;

export class Views {
  readonly #backends: Backends;
  readonly #guard: Guard;
  readonly #lists = new ListCache();
  readonly #ofWorkspaces = new Map<string, Watchers>();
  readonly #ofWindows = new LRUCache<string, Watchers>({ maxSize: KEPT_WINDOWS, sizeCalculation: () => 1 });
  readonly #listening = new Set<Watchers>();
  /** Windows need catalogues of their own only while some server has `isolation: client`. */
  #byWindow = false;

  constructor(backends: Backends, guard: Guard) {
    this.#backends = backends;
    this.#guard = guard;
  }

  /** Undefined when `only` is no server that was granted. */
  granted(viewer: Viewer): GrantedCatalogue | undefined {
    return this.#watchersOf(viewer)?.granted;
  }

  /** Undefined when no workspace of the principal's was granted `only`. */
  combined(
    { workspaces, person, project }: Principal,
    only: string | undefined,
    window: string | undefined,
  ): CombinedCatalogue | undefined {
    const parts = workspaces.flatMap((workspace) => this.granted({ workspace, person, only, window, project }) ?? []);
    return parts[0] && new CombinedCatalogue(parts[0], parts);
  }

  listen(viewer: Viewer, deliver: (notification: Notification) => void, until: Cancellation): void {
    const watchers = this.#watchersOf(viewer);
    if (!watchers) return;
    this.#listening.add(watchers);
    watchers.add(deliver);
    until.on(() => watchers.remove(deliver) || this.#listening.delete(watchers));
  }

  update({ workspaces, servers }: RouteTable): void {
    const byName = new Map(workspaces.map((workspace) => [workspace.name, workspace]));
    this.#byWindow = servers.some(({ isolation }) => isolation === 'client');
    this.#lists.clear();
    for (const watchers of new Set([...this.#ofWorkspaces.values(), ...this.#ofWindows.values(), ...this.#listening])) {
      const earlier = watchers.granted.workspace;
      watchers.update(byName.get(earlier.name) ?? { ...earlier, grants: [] });
    }
    for (const kept of [this.#ofWorkspaces, this.#ofWindows]) {
      for (const [key, { granted }] of Array.from(kept)) if (!byName.has(granted.workspace.name)) kept.delete(key);
    }
  }

  listsChanged(server: string, owner: string): void {
    const backend = this.#backends.offered.get(server);
    if (backend) this.announce(backend, { owner, notification: { method: changeMethodOf('tools'), params: {} } });
  }

  /** An event of a workspace's own pod counts as one of its server. */
  announce(source: ServerBackend, { owner, notification, unchanged }: UpstreamEvent): void {
    const { instanceOf } = source.route;
    const backend = instanceOf ? this.#backends.offered.get(instanceOf.server) : source;
    if (!backend || (instanceOf && !isWithin(owner, instanceOf.workspace))) return;
    if (!unchanged && kindsChangedBy(notification.method).length > 0) this.#lists.clear();
    for (const watchers of this.#listening) {
      if (owner === undefined || owner === watchers.granted.ownerAt(backend))
        watchers.announce(backend, notification, unchanged);
    }
  }

  #watchersOf(given: Viewer): Watchers | undefined {
    const viewer = this.#byWindow || given.window === undefined ? given : { ...given, window: undefined };
    const key = keyOf(viewer);
    const kept = viewer.window || viewer.person || viewer.project ? this.#ofWindows : this.#ofWorkspaces;
    const known = kept.get(key);
    const granted = known?.granted ?? new GrantedCatalogue(viewer, this.#backends, this.#lists);
    if (viewer.only !== undefined && !granted.backend(viewer.only)) return undefined;
    const watchers = known ?? new Watchers(granted, this.#guard);
    if (!known) kept.set(key, watchers);
    return watchers;
  }
}
