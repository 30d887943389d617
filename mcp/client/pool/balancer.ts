// The places where one server can be reached, and which of them serves a workspace.
import { rank } from './rendezvous.ts';
import { Site, type SiteEvents, type SiteOptions } from './session-pool.ts';

export interface Placement {
  /** Pods, a URL or a program. A site lives for as long as its key is here. */
  direct: Map<string, SiteOptions>;
  /** The relays of all gateway replicas. Each holds some workspaces' sessions with a server that keeps state. */
  replicas?: { self: string; relays: Map<string, SiteOptions> };
}

/**
 * `here`: only this replica's own sessions. `home`: those of the workspace's home replica. `relay`: the same, through its
 * relay even when that is our own, since a call that another replica began is parked there.
 */
export type Way = 'here' | 'home' | 'relay';

/** Our own relay would only repeat what we know. */
const UNHEARD: SiteEvents = { notice() {}, gap() {}, tried() {}, ended() {} };

export class Sites {
  readonly direct = new Map<string, Site>();
  readonly #relays = new Map<string, Site>();
  readonly #retiring = new Set<Site>();
  readonly #name: string;
  readonly #events: (secondHand: boolean) => SiteEvents;
  readonly #ranked = new Map<string, Record<Way, Site[]>>();
  #placement: Placement = { direct: new Map() };
  #stateful = false;
  #arrival = Promise.withResolvers<void>();

  constructor(name: string, events: (secondHand: boolean) => SiteEvents) {
    this.#name = name;
    this.#events = events;
  }

  /** Resolves when a site is next added. */
  get arrival(): Promise<void> {
    return this.#arrival.promise;
  }

  /** Returns whether any direct site came or went. */
  place(placement: Placement): boolean {
    this.#placement = placement;
    const changed = this.#converge(this.direct, placement.direct, false);
    this.review();
    if (changed && this.direct.size > 0) {
      this.#arrival.resolve();
      this.#arrival = Promise.withResolvers();
    }
    return changed;
  }

  /** Other replicas are of use only once a handshake has shown that the server keeps sessions. */
  review(): void {
    const known = [...this.direct.values()].filter((site) => site.connected);
    if (known.length > 0) this.#stateful = known.some((site) => site.separates);
    const wanted = this.#stateful && this.direct.size > 0 ? this.#placement.replicas?.relays : undefined;
    this.#converge(this.#relays, wanted ?? new Map<string, SiteOptions>(), true);
    this.#ranked.clear();
  }

  /** The sites to try, best first. */
  for(workspace: string, way: Way): Site[] {
    let ranked = this.#ranked.get(workspace);
    if (!ranked) this.#ranked.set(workspace, (ranked = this.#rank(workspace)));
    return ranked[way];
  }

  async retire(): Promise<void> {
    const sites = [...this.direct.values(), ...this.#relays.values()];
    this.direct.clear();
    this.review();
    await Promise.all(sites.map((site) => this.#retire(site)));
  }

  async close(): Promise<void> {
    const sites = [...this.direct.values(), ...this.#relays.values(), ...this.#retiring];
    await Promise.all(sites.map((site) => site.close()));
  }

  #rank(workspace: string): Record<Way, Site[]> {
    const key = `${workspace} ${this.#name}`;
    const direct = rank([...this.direct.keys()], key).flatMap((address) => this.direct.get(address) ?? []);
    const self = this.#placement.replicas?.self ?? '';
    const homes = rank([...new Set([self, ...this.#relays.keys()])], key);
    const relay = (replica: string): Site | Site[] => this.#relays.get(replica) ?? direct;
    return {
      here: direct,
      home: homes.flatMap((one) => (one === self ? direct : relay(one))),
      relay: homes.flatMap(relay),
    };
  }

  #converge(sites: Map<string, Site>, wanted: Map<string, SiteOptions>, secondHand: boolean): boolean {
    const gone = [...sites].filter(([key]) => !wanted.has(key));
    const fresh = [...wanted].filter(([key]) => !sites.has(key));
    for (const [key, site] of gone) {
      sites.delete(key);
      void this.#retire(site);
    }
    for (const [key, options] of fresh)
      sites.set(
        key,
        new Site(options, secondHand && key === this.#placement.replicas?.self ? UNHEARD : this.#events(secondHand)),
      );
    return gone.length + fresh.length > 0;
  }

  async #retire(site: Site): Promise<void> {
    this.#retiring.add(site);
    await site.retire();
    this.#retiring.delete(site);
  }
}
