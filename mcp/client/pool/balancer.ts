// The places where one server can be reached, and which of them serves an owner.
import { rank } from './rendezvous.ts';
import { SessionPool, type PoolEvents, type PoolOptions } from './session-pool.ts';

export interface EndpointSet {
  /** Pods, a URL or a program. A pool lives for as long as its key is here. */
  direct: Map<string, PoolOptions>;
  /** The relays of all gateway replicas. Each holds some owners' sessions with a server that keeps state. */
  replicas?: { self: string; relays: Map<string, PoolOptions> };
}

/**
 * `here`: only this replica's own sessions. `home`: those of the owner's home replica. `relay`: the same, through its
 * relay even when that is our own, since a call that another replica began is parked there.
 */
export type RoutingMode = 'here' | 'home' | 'relay';

/** Our own relay would only repeat what we know. */
const UNHEARD: PoolEvents = { notification() {}, gap() {}, tried() {}, ended() {} };

export class Balancer {
  readonly direct = new Map<string, SessionPool>();
  readonly #relays = new Map<string, SessionPool>();
  readonly #retiring = new Set<SessionPool>();
  readonly #name: string;
  readonly #events: (fromPeer: boolean) => PoolEvents;
  readonly #ranked = new Map<string, Record<RoutingMode, SessionPool[]>>();
  #endpoints: EndpointSet = { direct: new Map() };
  #stateful = false;
  #arrival = Promise.withResolvers<void>();

  constructor(name: string, events: (fromPeer: boolean) => PoolEvents) {
    this.#name = name;
    this.#events = events;
  }

  /** Resolves when a pool is next added. */
  get arrival(): Promise<void> {
    return this.#arrival.promise;
  }

  /** Returns whether any direct pool came or went. */
  place(endpoints: EndpointSet): boolean {
    this.#endpoints = endpoints;
    const changed = this.#converge(this.direct, endpoints.direct, false);
    this.review();
    if (changed && this.direct.size > 0) {
      this.#arrival.resolve();
      this.#arrival = Promise.withResolvers();
    }
    return changed;
  }

  /** Other replicas are of use only once a handshake has shown that the server keeps sessions. */
  review(): void {
    const known = [...this.direct.values()].filter((pool) => pool.connected);
    if (known.length > 0) this.#stateful = known.some((pool) => pool.separates);
    const wanted = this.#stateful && this.direct.size > 0 ? this.#endpoints.replicas?.relays : undefined;
    this.#converge(this.#relays, wanted ?? new Map<string, PoolOptions>(), true);
    this.#ranked.clear();
  }

  /** The pools to try, best first. */
  for(owner: string, mode: RoutingMode): SessionPool[] {
    let ranked = this.#ranked.get(owner);
    if (!ranked) this.#ranked.set(owner, (ranked = this.#rank(owner)));
    return ranked[mode];
  }

  async retire(): Promise<void> {
    const pools = [...this.direct.values(), ...this.#relays.values()];
    this.direct.clear();
    this.review();
    await Promise.all(pools.map((pool) => this.#retire(pool)));
  }

  async close(): Promise<void> {
    const pools = [...this.direct.values(), ...this.#relays.values(), ...this.#retiring];
    await Promise.all(pools.map((pool) => pool.close()));
  }

  #rank(owner: string): Record<RoutingMode, SessionPool[]> {
    const key = `${owner} ${this.#name}`;
    const direct = rank([...this.direct.keys()], key).flatMap((address) => this.direct.get(address) ?? []);
    const self = this.#endpoints.replicas?.self ?? '';
    const homes = rank([...new Set([self, ...this.#relays.keys()])], key);
    const relay = (replica: string): SessionPool | SessionPool[] => this.#relays.get(replica) ?? direct;
    return {
      here: direct,
      home: homes.flatMap((one) => (one === self ? direct : relay(one))),
      relay: homes.flatMap(relay),
    };
  }

  #converge(pools: Map<string, SessionPool>, wanted: Map<string, PoolOptions>, fromPeer: boolean): boolean {
    const gone = [...pools].filter(([key]) => !wanted.has(key));
    const fresh = [...wanted].filter(([key]) => !pools.has(key));
    for (const [key, pool] of gone) {
      pools.delete(key);
      void this.#retire(pool);
    }
    for (const [key, options] of fresh)
      pools.set(
        key,
        new SessionPool(options, fromPeer && key === this.#endpoints.replicas?.self ? UNHEARD : this.#events(fromPeer)),
      );
    return gone.length + fresh.length > 0;
  }

  async #retire(pool: SessionPool): Promise<void> {
    this.#retiring.add(pool);
    await pool.retire();
    this.#retiring.delete(pool);
  }
}
