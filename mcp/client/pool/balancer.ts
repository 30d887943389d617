// Keeps a session pool for each endpoint of one server, and chooses the pool that serves an owner.
import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { isLegacy } from '../../protocol/call.ts';
import { baseOf, isWithin } from '../../protocol/owner.ts';
import { UpstreamFailure } from '../failure.ts';
import type { Session } from '../session/session.ts';
import { SessionPool, type PoolEvents, type PoolOptions, type Claim } from './session-pool.ts';

export interface EndpointSet {
  /** Pods, a URL or a program. A pool lives for as long as its key is here. */
  direct: Map<string, PoolOptions>;
  /** The relays of all gateway replicas. Each holds some owners' sessions with a server that keeps state. */
  replicas?: { self: string; relays: Map<string, PoolOptions> };
}

/**
 * `here` uses only this replica's own sessions, and `home` those of the owner's home replica. `relay` is like `home`,
 * but passes through the relay even on this replica, because a call that another replica began is suspended there.
 */
export type RoutingMode = 'here' | 'home' | 'relay';

/** Long enough for the list of endpoints to catch up with a pod that has just become ready. */
const ENDPOINT_WAIT_MS = 3000;

/** The events of this replica's own relay are ignored, because they repeat those of its direct pools. */
const IGNORED: PoolEvents = { notification() {}, gap() {}, tried() {}, ended() {}, isOpen: () => false };

/** Rendezvous hashing: every process finds the same order for a key, and few keys move when the candidates change. */
function rank(candidates: Iterable<string>, key: string): string[] {
  const weight = (candidate: string): string => hash('sha256', `${key}\n${candidate}`);
  return [...candidates].sort((a, b) => (weight(a) < weight(b) ? -1 : 1));
}

export class Balancer {
  readonly direct = new Map<string, SessionPool>();
  /** Set for good by `retire` and `close`. */
  stopped = false;
  readonly #relays = new Map<string, SessionPool>();
  readonly #retiring = new Map<SessionPool, Promise<unknown>>();
  readonly #name: string;
  readonly #events: (fromPeer: boolean) => PoolEvents;
  /** By owner. Cached, because ranking takes a hash for each endpoint. */
  readonly #ranked = new Map<string, Record<RoutingMode, SessionPool[]>>();
  #replicas: EndpointSet['replicas'];
  /** Whether the server keeps sessions for the clients of each era. */
  #stateful = { legacy: false, modern: false };
  #poolAdded = Promise.withResolvers<void>();

  constructor(name: string, events: (fromPeer: boolean) => PoolEvents) {
    this.#name = name;
    this.#events = events;
  }

  /** Returns whether any direct pool came or went. */
  setEndpoints({ direct, replicas }: EndpointSet): boolean {
    this.#replicas = replicas;
    const changed = this.#converge(this.direct, direct, false);
    this.updateRelays();
    if (changed && this.direct.size > 0) {
      this.#poolAdded.resolve();
      this.#poolAdded = Promise.withResolvers();
    }
    return changed;
  }

  /** Other replicas are of use only once a handshake has shown that the server keeps sessions. */
  updateRelays(): void {
    const known = [...this.direct.values()].filter((pool) => pool.connected);
    const keeps = (legacy: boolean): boolean => known.some((pool) => pool.keepsState(legacy));
    if (known.length > 0) this.#stateful = { legacy: keeps(true), modern: keeps(false) };
    const wanted = this.#stateful.legacy && this.direct.size > 0 ? this.#replicas?.relays : undefined;
    this.#converge(this.#relays, wanted ?? new Map<string, PoolOptions>(), true);
    this.#ranked.clear();
  }

  async awaitEndpoints(): Promise<void> {
    if (this.direct.size > 0) return;
    await Promise.race([this.#poolAdded.promise, sleep(ENDPOINT_WAIT_MS, undefined, { ref: false })]);
    if (this.direct.size === 0) throw new UpstreamFailure('NoEndpoints', 'it has no pod that is ready');
  }

  /** The pools to try, best first. */
  poolsFor({ owner = '', client }: Claim, mode: RoutingMode): SessionPool[] {
    const ranked = this.#ranked.getOrInsertComputed(baseOf(owner), this.#rank);
    return ranked[this.#stateful.modern || isLegacy(client) ? mode : 'here'];
  }

  /** A session that no owner has used. The newest pool is preferred, since in a rolling update it is the new version. */
  async commonSession(): Promise<Session> {
    await this.awaitEndpoints();
    const pools = [...this.direct.values()];
    const pool = pools.findLast((one) => one.connected) ?? pools.at(-1);
    if (!pool) return this.commonSession();
    return pool.acquire().catch((error: unknown) => {
      if (![...this.direct.values()].includes(pool)) return this.commonSession();
      // Some programs cannot run twice, and a program that is serving an owner is not failing.
      throw pool.connected ? new UpstreamFailure('AtCapacity', 'no further session could be opened') : error;
    });
  }

  /** The open session that shows this owner's own lists. Nothing is cached, because the owner may have been deleted. */
  ownSession(owner: string): Session | undefined {
    const session = this.#rank(baseOf(owner)).home[0]?.sessionOf(owner);
    return session?.isRelay || session?.connection.owner === owner ? session : undefined;
  }

  forget(owner: string): void {
    for (const one of this.#ranked.keys()) if (isWithin(one, owner)) this.#ranked.delete(one);
  }

  /** Resolves when the running calls have ended. */
  async retire(): Promise<void> {
    this.stopped = true;
    this.setEndpoints({ direct: new Map() });
    await Promise.all(this.#retiring.values());
  }

  async close(): Promise<void> {
    this.stopped = true;
    const pools = [...this.direct.values(), ...this.#relays.values(), ...this.#retiring.keys()];
    await Promise.all(pools.map((pool) => pool.close()));
  }

  readonly #rank = (owner: string): Record<RoutingMode, SessionPool[]> => {
    const key = `${owner} ${this.#name}`;
    const here = rank(this.direct.keys(), key).flatMap((address) => this.direct.get(address) ?? []);
    const self = this.#replicas?.self ?? '';
    const homes = rank(new Set([self, ...this.#relays.keys()]), key);
    const relay = (replica: string): SessionPool | SessionPool[] => this.#relays.get(replica) ?? here;
    return { here, home: homes.flatMap((one) => (one === self ? here : relay(one))), relay: homes.flatMap(relay) };
  };

  #converge(pools: Map<string, SessionPool>, wanted: Map<string, PoolOptions>, fromPeer: boolean): boolean {
    const gone = [...pools].filter(([key]) => !wanted.has(key));
    const fresh = [...wanted].filter(([key]) => !pools.has(key));
    for (const [key, pool] of gone) {
      pools.delete(key);
      const retired = pool.retire().then(() => this.#retiring.delete(pool));
      this.#retiring.set(pool, retired);
    }
    for (const [key, options] of fresh) {
      const isOwnRelay = fromPeer && key === this.#replicas?.self;
      pools.set(key, new SessionPool(options, isOwnRelay ? IGNORED : this.#events(fromPeer)));
    }
    return gone.length + fresh.length > 0;
  }
}
