// With `isolation: client`, each window of a client owns its processes. This gives a call its window and that window's
// roots, and ends the processes of a window that has closed.
import { LRUCache } from 'lru-cache';
import type { Cancellation } from '../../../mcp/protocol/cancellation.ts';
import { LIMITS } from '../../../mcp/protocol/limits.ts';
import { isWindow } from '../../../mcp/protocol/owner.ts';
import type { ServerBackend } from '../../backends/backend.ts';
import { askForRoots } from '../ask-roots.ts';
import type { Filter } from '../context.ts';
import type { Projects } from './projects.ts';

/** Most clients end without deleting their session. One that is only reconnecting is back by this time. */
const RECONNECT_MS = 5000;

export class Windows {
  readonly #backends: () => Iterable<ServerBackend>;
  readonly #alone: boolean;
  readonly #projects: Projects;
  readonly #roots = new LRUCache<string, unknown[]>({
    maxSize: LIMITS.rememberedSessions * 256,
    sizeCalculation: (roots) => 256 + JSON.stringify(roots).length,
  });
  /** The number of streams that each window has open here. */
  readonly #streams = new Map<string, number>();
  readonly #closing = new Map<string, NodeJS.Timeout>();

  /** Unless the gateway is `alone`, a closed stream says nothing, since it may have been opened at another replica. */
  constructor(backends: () => Iterable<ServerBackend>, alone: boolean, projects: Projects) {
    this.#projects = projects;
    this.#backends = backends;
    this.#alone = alone;
  }

  readonly filter: Filter = (context, next) => {
    const { granted, backend, call } = context;
    if (backend.route?.isolation !== 'client') return next();
    if (!isWindow(granted.owner)) return this.#projects.filter(context, next);
    const owner = (call.owner = granted.owner);
    this.#stay(owner);
    call.folder = context.principal.project;
    call.roots = this.#roots.get(owner);
    if (call.roots || !call.ask || !call.client.capabilities.roots) return next();
    return askForRoots(call).then((roots) => {
      this.#roots.set(owner, (call.roots = roots));
      return next();
    });
  };

  readonly isOpen = (owner: string): boolean => this.#streams.has(owner);

  rootsChanged(owner: string): void {
    this.#roots.delete(owner);
  }

  /** Counts a stream of the window's for as long as it lasts. */
  listens(owner: string, until: Cancellation): void {
    this.#stay(owner);
    this.#streams.set(owner, (this.#streams.get(owner) ?? 0) + 1);
    until.on(() => {
      const left = (this.#streams.get(owner) ?? 1) - 1;
      if (left > 0) return void this.#streams.set(owner, left);
      this.#streams.delete(owner);
      if (this.#alone) this.#closing.set(owner, setTimeout(() => this.#closed(owner), RECONNECT_MS).unref());
    });
  }

  leave(owner: string): void {
    this.#roots.delete(owner);
    for (const backend of this.#isolating()) backend.release(owner, undefined);
  }

  #stay(owner: string): void {
    clearTimeout(this.#closing.get(owner));
    this.#closing.delete(owner);
  }

  #closed(owner: string): void {
    this.#closing.delete(owner);
    for (const backend of this.#isolating()) backend.endSessions(owner);
  }

  #isolating(): ServerBackend[] {
    return [...this.#backends()].filter(({ route }) => route.isolation === 'client');
  }
}
