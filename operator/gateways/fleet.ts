// The gateway's replicas, found from its EndpointSlices, and what they say together.
import type { V1EndpointConditions } from '@kubernetes/client-node';
import { Agent } from 'undici';
import { internalCredential } from '../../routes/credentials.ts';
import type { ServerState } from '../../routes/state.ts';
import { Feed, type Report } from './feed.ts';
import type { EndpointSlice } from '../cluster/kinds.ts';
import type { Routing } from '../install/route-table.ts';

export interface GatewayListeners {
  onServer(name: string, state?: ServerState): void;
  /** Every replica that takes calls now runs on this resource's entry. */
  onHeld(resource: string): void;
  /** Replicas came, went or fell silent, which concerns every resource. */
  onFleet(): void;
  onError(address: string, error: Error): void;
}

interface Replica {
  feed: Feed;
  /** New calls go to it. */
  ready: boolean;
  /** Its probe passes, though it may be terminating. */
  serving: boolean;
}

/** `unknown` is the moment after a start, when what was last reported is the best guess. */
export type Availability = 'available' | 'unknown' | 'unreachable' | 'none';

export class Gateways {
  readonly #routing: Routing;
  readonly #listeners: GatewayListeners;
  readonly #replicas = new Map<string, Replica>();
  readonly #awaited = new Set<string>();
  readonly #agent = new Agent({ connect: { timeout: 2000 } });

  constructor(routing: Routing, listeners: GatewayListeners) {
    this.#routing = routing;
    this.#listeners = listeners;
  }

  get availability(): Availability {
    const standings = this.#all.filter((replica) => replica.ready).map((replica) => replica.feed.standing);
    if (standings.length === 0) return 'none';
    if (standings.includes('unknown')) return 'unknown';
    return standings.includes('connected') ? 'available' : 'unreachable';
  }

  /** Whether every replica that could have a call in flight is being heard. */
  get allHeard(): boolean {
    return this.#all.every(
      ({ feed, serving }) => feed.standing === 'connected' || (!serving && feed.standing === 'unreachable'),
    );
  }

  /** One for each replica that takes new calls, or with `draining` for every one; undefined where it has none. */
  reports(server: string, { draining = false } = {}): (Report | undefined)[] {
    return this.#connected(draining).map((feed) => feed.reports.get(server));
  }

  /** Whether every replica that takes calls runs on the resource's entry. If not, `onHeld` says when. */
  holds(resource: string): boolean {
    const held = this.#connected(false).every((feed) => this.#routing.isIn(feed.digest, resource));
    if (!held) this.#awaited.add(resource);
    return held;
  }

  /** To be called when a table has been built, as it may be the one that the replicas already run on. */
  checkAwaited(): void {
    for (const resource of Array.from(this.#awaited)) {
      if (!this.holds(resource)) continue;
      this.#awaited.delete(resource);
      this.#listeners.onHeld(resource);
    }
  }

  follow(slices: EndpointSlice[]): void {
    const before = this.#summary();
    const endpoints = slices.flatMap((slice) => slice.endpoints ?? []);
    const wanted = new Map(endpoints.map(({ addresses: [address = ''], conditions }) => [address, conditions]));
    for (const [address, { feed }] of this.#replicas) {
      if (wanted.has(address)) continue;
      feed.stop();
      this.#replicas.delete(address);
    }
    for (const [address, conditions] of wanted) this.#update(address, conditions);
    if (this.#summary() !== before) this.#listeners.onFleet();
  }

  async stop(): Promise<void> {
    for (const { feed } of this.#all) feed.stop();
    await this.#agent.destroy();
  }

  get #all(): Replica[] {
    return [...this.#replicas.values()];
  }

  #connected(draining: boolean): Feed[] {
    return this.#all.flatMap(({ feed, ready }) => (feed.standing === 'connected' && (ready || draining) ? [feed] : []));
  }

  #summary(): string {
    return JSON.stringify([...this.#replicas].map(([address, { ready, serving }]) => [address, ready, serving]));
  }

  #update(address: string, { ready = true, serving = ready }: V1EndpointConditions = {}): void {
    const known = this.#replicas.get(address);
    if (ready && known?.ready === false) known.feed.renewPatience();
    this.#replicas.set(address, { feed: known?.feed ?? this.#open(address), ready, serving });
  }

  #open(address: string): Feed {
    const feed = new Feed({
      onServer: (name, state) => this.#listeners.onServer(name, state),
      onTable: () => this.checkAwaited(),
      onStanding: () => this.#listeners.onFleet(),
      onError: (error) => this.#listeners.onError(address, error),
    });
    void feed.follow(address, internalCredential(this.#routing.key), this.#agent);
    return feed;
  }
}
