// Finds the gateway's replicas from its EndpointSlices, and combines their reports.
import type { V1EndpointConditions } from '@kubernetes/client-node';
import { Agent } from 'undici';
import { internalCredential } from '../../routes/credentials.ts';
import { Feed, type FeedListeners, type ServerReport } from './feed.ts';
import type { EndpointSlice } from '../cluster/kinds.ts';
import type { RouteTableBuilder } from '../install/route-table.ts';

export interface GatewayListeners extends Pick<FeedListeners, 'onServer'> {
  /** Every replica that takes calls has now applied this resource's entry. */
  onApplied(resource: string): void;
  /** Replicas came, went or fell silent, which concerns every resource. */
  onFleet(): void;
  onError(address: string, error: Error): void;
}

interface Replica {
  feed: Feed;
  /** The Service sends new calls to this replica. */
  ready: boolean;
  /** The replica's probe passes, though its pod may be terminating. */
  serving: boolean;
}

/** `unknown` lasts for a moment after a start, and the stored status is then the best guess. */
export type Availability = 'available' | 'unknown' | 'unreachable' | 'none';

export class GatewayFleet {
  readonly #routes: RouteTableBuilder;
  readonly #listeners: GatewayListeners;
  readonly #replicas = new Map<string, Replica>();
  readonly #awaited = new Set<string>();
  readonly #agent = new Agent({ connect: { timeout: 2000 } });

  constructor(routes: RouteTableBuilder, listeners: GatewayListeners) {
    this.#routes = routes;
    this.#listeners = listeners;
  }

  get availability(): Availability {
    const states = this.#all.filter((replica) => replica.ready).map((replica) => replica.feed.connectionState);
    if (states.length === 0) return 'none';
    if (states.includes('unknown')) return 'unknown';
    return states.includes('connected') ? 'available' : 'unreachable';
  }

  /** Whether every replica that could have a call in flight is connected. */
  get allConnected(): boolean {
    const unheard = this.#all.filter(({ feed }) => feed.connectionState !== 'connected');
    return unheard.every(({ feed, serving }) => !serving && feed.connectionState === 'unreachable');
  }

  /** The server's report from each ready replica, or from every replica; undefined where a replica has none. */
  reports(server: string, { includeUnready = false } = {}): (ServerReport | undefined)[] {
    return this.#connected(includeUnready).map((feed) => feed.reports.get(server));
  }

  /** Whether every replica that takes calls has applied the resource's entry. If not, `onApplied` fires later. */
  hasApplied(resource: string): boolean {
    const applied = this.#connected(false).every((feed) => this.#routes.isIn(feed.digest, resource));
    if (!applied) this.#awaited.add(resource);
    return applied;
  }

  /** Call this after building a table, because the replicas may already have applied an identical one. */
  checkAwaited(): void {
    for (const resource of Array.from(this.#awaited)) {
      if (!this.hasApplied(resource)) continue;
      this.#awaited.delete(resource);
      this.#listeners.onApplied(resource);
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

  #connected(includeUnready: boolean): Feed[] {
    return this.#all.flatMap(({ feed, ready }) =>
      feed.connectionState === 'connected' && (ready || includeUnready) ? [feed] : [],
    );
  }

  #summary(): string {
    return JSON.stringify([...this.#replicas].map(([address, { ready, serving }]) => [address, ready, serving]));
  }

  #update(address: string, { ready = true, serving = ready }: V1EndpointConditions = {}): void {
    const known = this.#replicas.get(address);
    if (ready && known?.ready === false) known.feed.restartGracePeriod();
    this.#replicas.set(address, { feed: known?.feed ?? this.#open(address), ready, serving });
  }

  #open(address: string): Feed {
    const feed = new Feed({
      onServer: (name, state) => this.#listeners.onServer(name, state),
      onTable: () => this.checkAwaited(),
      onConnectionState: () => this.#listeners.onFleet(),
      onError: (error) => this.#listeners.onError(address, error),
    });
    void feed.follow(address, internalCredential(this.#routes.key), this.#agent);
    return feed;
  }
}
