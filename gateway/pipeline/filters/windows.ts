// With `isolation: client`, each window of a client owns its processes. This gives a call its window and that window's
// roots, and ends the processes of a window that has closed.
import { LRUCache } from 'lru-cache';
import { isObject } from '../../../json/exact.ts';
import type { Call } from '../../../mcp/protocol/call.ts';
import { Cancellation } from '../../../mcp/protocol/cancellation.ts';
import { LIMITS } from '../../../mcp/protocol/limits.ts';
import { isWindow } from '../../../mcp/protocol/owner.ts';
import type { ServerBackend } from '../../backends/backend.ts';
import type { Filter } from '../context.ts';

/** A client answers this without its user, so one that takes longer is not going to. */
const ROOTS_MS = 5000;
const MAX_ROOTS_LENGTH = 65_536;
/** Most clients end without deleting their session. One that is only reconnecting is back by this time. */
const RECONNECT_MS = 5000;

async function askForRoots({ ask, cancellation }: Call): Promise<unknown[]> {
  const withdrawn = new Cancellation();
  cancellation.on(() => withdrawn.cancel());
  using _timer = setTimeout(() => withdrawn.cancel(), ROOTS_MS);
  const asking = ask?.({ method: 'roots/list', params: {} }, withdrawn) ?? Promise.resolve();
  const answer = await withdrawn.race(asking).catch(() => undefined);
  if (cancellation.reason) throw cancellation.reason;
  const roots: unknown[] = isObject(answer) && Array.isArray(answer.roots) ? answer.roots : [];
  return JSON.stringify(roots).length > MAX_ROOTS_LENGTH ? [] : roots;
}

export class Windows {
  readonly #backends: () => Iterable<ServerBackend>;
  readonly #alone: boolean;
  readonly #roots = new LRUCache<string, unknown[]>({
    maxSize: LIMITS.rememberedSessions * 256,
    sizeCalculation: (roots) => 256 + JSON.stringify(roots).length,
  });
  /** The number of streams that each window has open here. */
  readonly #streams = new Map<string, number>();
  readonly #closing = new Map<string, NodeJS.Timeout>();

  /** Unless the gateway is `alone`, a closed stream says nothing, since it may have been opened at another replica. */
  constructor(backends: () => Iterable<ServerBackend>, alone: boolean) {
    this.#backends = backends;
    this.#alone = alone;
  }

  readonly filter: Filter = ({ granted, backend, call }, next) => {
    const owner = (call.owner = granted.ownerAt(backend));
    if (!isWindow(owner)) return next();
    this.#stay(owner);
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
