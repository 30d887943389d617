// One MCP server as the rest of Cortex sees it: a catalogue, a state of health, and something to call.
import type { RawObject } from '../../json/raw.ts';
import { ownCall, type Call, type Notification } from '../protocol/call.ts';
import { CODE, RpcError } from '../protocol/errors.ts';
import { mirrorHeaders } from '../protocol/header-mirroring.ts';
import { changeMethodOf, kindsChangedBy } from '../protocol/lists.ts';
import { isExtension, isToolCall } from '../protocol/methods.ts';
import { groupOf, isWithin } from '../protocol/owner.ts';
import { RELAY } from '../protocol/versions.ts';
import { Catalogue } from './catalogue/catalogue.ts';
import { CatalogueRefresher } from './catalogue/refresher.ts';
import { Continuity } from './continuity.ts';
import { UpstreamFailure } from './failure.ts';
import type { Log } from './log.ts';
import { Balancer, type EndpointSet, type RoutingMode } from './pool/balancer.ts';
import type { PoolEvents } from './pool/session-pool.ts';
import { sendWithRetries, subscribe } from './retry.ts';

export interface UpstreamEvent {
  /** Undefined for an event that concerns everyone. */
  owner: string | undefined;
  notification: Notification;
  /** The event came from another replica, so it must not be passed back to the replicas. */
  fromPeer?: boolean;
  /** The server has announced a change to a list, which turned out to be as it was. */
  unchanged?: boolean;
}

const RELEASE_MS = 10_000;

/** A uid starts with the time at which its owner was made. */
const madeAt = (uid: string): string => uid.slice(0, uid.indexOf('/') + 1);

export class Upstream {
  readonly catalogue = new Catalogue((owner, kind) =>
    this.#emit({ owner, notification: { method: changeMethodOf(kind), params: {} } }),
  );
  readonly name: string;
  readonly continuity: Continuity;
  readonly refresher: CatalogueRefresher;
  health: 'connecting' | 'ready' | 'failing' = 'connecting';
  failure: UpstreamFailure | undefined;
  /** Called after each try to read the server's lists, whether or not anything changed. */
  onRead: () => void = () => {};
  /** Called when a session could not be opened. */
  onFailedStart: (failure: UpstreamFailure) => void = () => {};
  /** Says whether an owner is a window that is known to be open. Its process then has no idle timeout. */
  isOpen: (owner: string) => boolean = () => false;
  /** Stands around each call, also one that another replica has passed on. */
  around: ((send: () => Promise<RawObject>, call: Call) => Promise<RawObject>) | undefined;
  readonly #balancer: Balancer;
  readonly #watchers = new Set<(event: UpstreamEvent) => void>();
  readonly #log: Log;
  /** The uid of each owner that has called. */
  readonly #uids = new Map<string, string>();
  readonly #subscriptions = new Set<Call>();

  constructor(name: string, log: Log, continuity = new Continuity(log)) {
    this.name = name;
    this.#log = log;
    this.continuity = continuity;
    this.#balancer = new Balancer(name, (fromPeer) => this.#poolEvents(fromPeer));
    this.refresher = new CatalogueRefresher(this.catalogue, this.#balancer, log, (failure) => this.setHealth(failure));
  }

  /** The keys of the direct endpoints that have answered a handshake. */
  get connected(): string[] {
    return [...this.#balancer.direct].filter(([, pool]) => pool.connected).map(([key]) => key);
  }

  /** Whether the server asks for roots only early on, so that one session can serve only one project. */
  get keepsRoots(): boolean {
    return this.#balancer.direct.values().some((pool) => pool.keepsRoots);
  }

  setEndpoints(endpoints: EndpointSet): void {
    const resumed = this.refresher.resume();
    if (this.#balancer.setEndpoints(endpoints) || resumed) this.refresher.refresh();
  }

  /** Lets go of every pool and keeps the shared catalogue as it is, until the next `setEndpoints`. */
  disconnect(): void {
    this.refresher.pause();
    this.#balancer.setEndpoints({ direct: new Map() });
    this.catalogue.forgetVariations();
  }

  setHealth(failure: UpstreamFailure | undefined): void {
    this.failure = failure;
    this.health = failure ? 'failing' : 'ready';
    this.onRead();
  }

  watch(watcher: (event: UpstreamEvent) => void): () => void {
    this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  }

  /** With `here`, the call is not handed to another replica. */
  call(call: Call, here = false): Promise<RawObject> {
    return this.around ? this.around(() => this.#call(call, here), call) : this.#call(call, here);
  }

  async #call(call: Call, here: boolean): Promise<RawObject> {
    const elsewhere = call.params.requestState === undefined ? 'home' : 'relay';
    const mode = here ? 'here' : elsewhere;
    this.#checkUid(call);
    if (call.method !== 'resources/subscribe') return await this.#request(call, mode);
    this.#subscriptions.add(call);
    call.cancellation.on(() => this.#subscriptions.delete(call));
    return subscribe(this.#balancer, mode, call).catch((error: unknown) => {
      this.#subscriptions.delete(call);
      throw error;
    });
  }

  /** Ends all that the server holds for a deleted owner or a closed window. With a uid, a later owner is left alone. */
  release(owner: string, uid: string | undefined): void {
    if (uid !== undefined && (this.#uids.get(owner) ?? uid) !== uid) return;
    const served = this.continuity.forget(owner);
    this.#uids.delete(owner);
    this.#balancer.forget(owner);
    for (const pool of served ? this.#balancer.direct.values() : []) {
      const session = pool.current();
      // An adapter that misses this request learns of a deletion from the next owner's uid.
      if (session?.isRelay)
        session.callInBackground(ownCall(RELAY.release, {}, { owner, ownerUid: uid }), RELEASE_MS).catch(() => {});
    }
    this.endSessions(owner);
  }

  /** Unlike after `release`, an owner that calls again is told that its state was lost. */
  endSessions(owner: string): void {
    for (const call of this.#subscriptions) if (isWithin(call.owner, owner)) call.cancellation.cancel();
    for (const [one, kind] of this.catalogue.variations()) if (isWithin(one, owner)) this.catalogue.vary(one, kind);
    for (const pool of this.#balancer.direct.values()) {
      try {
        pool.release(owner);
      } catch (error) {
        this.#log.warn({ owner, error: String(error) }, "a deleted owner's home cannot be removed");
      }
    }
  }

  /** Unlike `close`, this lets running calls end first. */
  retire(): Promise<void> {
    this.refresher.pause();
    return this.#balancer.retire();
  }

  close(): Promise<void> {
    this.refresher.pause();
    return this.#balancer.close();
  }

  #checkUid({ owner: key, ownerUid: uid }: Call): void {
    if (key === undefined || uid === undefined) return;
    const owner = groupOf(key);
    const known = this.#uids.get(owner);
    if (known === uid) return;
    // A gateway replica that is behind can still pass on a call of the earlier owner.
    if (known && madeAt(uid) < madeAt(known)) throw new RpcError(CODE.unauthorized, 'The caller has been deleted');
    if (known) this.release(owner, known);
    this.#uids.set(owner, uid);
  }

  async #request(call: Call, mode: RoutingMode, resent = false): Promise<RawObject> {
    const tool = this.#toolOf(call);
    try {
      return await sendWithRetries(this.#balancer, mode, call, (on) => this.continuity.send(on, { ...call, tool }));
    } catch (error) {
      if (error instanceof UpstreamFailure && error.code !== CODE.overloaded && !this.failure) this.refresher.refresh();
      if (!(error instanceof RpcError) || error.code !== CODE.headerMismatch) throw error;
      // A server refuses a call unread when its headers do not fit the tool. A tool could also give that error after
      // it has run, so the call is sent again only if the tool's definition has changed and asks for other headers.
      if (!resent && (await this.#needsOtherHeaders(call, tool))) return this.#request(call, mode, true);
      throw new UpstreamFailure('BadReply', `the server refused Cortex's headers: ${error.message}`);
    }
  }

  async #needsOtherHeaders(call: Call, sentWith: Call['tool']): Promise<boolean> {
    await call.cancellation.race(this.refresher.refreshAndWait());
    const tool = this.#toolOf(call);
    const headersFor = (one: Call['tool']): string => JSON.stringify(mirrorHeaders(call.method, call.params, one));
    return tool !== undefined && headersFor(tool) !== headersFor(sentWith);
  }

  #toolOf(call: Call): Call['tool'] {
    if (!isToolCall(call)) return undefined;
    return this.catalogue.list('tools', call.owner).entries.get(call.params.name as string);
  }

  #emit(event: UpstreamEvent): void {
    for (const watcher of this.#watchers) watcher(event);
  }

  /** The catalogue announces what has really changed. */
  async #listChanged(owner: string | undefined, { method }: Notification, fromPeer: boolean): Promise<void> {
    const kinds = kindsChangedBy(method);
    const digests = (): string => kinds.map((kind) => this.catalogue.list(kind, owner).digest).join();
    const before = digests();
    this.refresher.refresh(owner, kinds);
    await this.refresher.settled(owner);
    if (!fromPeer && digests() === before) this.#emit({ owner, notification: { method, params: {} }, unchanged: true });
  }

  #poolEvents(fromPeer: boolean): PoolEvents {
    return {
      notification: (owner, notification) => {
        const { method, params } = notification;
        if (kindsChangedBy(method).length > 0) return void this.#listChanged(owner, notification, fromPeer);
        // A log line of a session that all owners share could be about anyone's call, so nobody gets it.
        if (owner === undefined) return;
        if (method === 'notifications/message' || isExtension(method)) this.#emit({ owner, notification, fromPeer });
        if (method === RELAY.session) this.continuity.learn(owner, String(params.session), params.lost === true);
      },
      isOpen: (owner) => this.isOpen(owner),
      gap: (owner) => this.refresher.refresh(owner),
      ended: (owner, reason) => {
        this.#log.info({ owner, reason }, "an owner's process or session has ended");
        this.refresher.refresh(owner);
      },
      tried: (failure) => {
        if (fromPeer) return;
        this.#balancer.updateRelays();
        if (!failure) return this.refresher.sessionOpened();
        if (this.connected.length === 0) this.refresher.failed(failure);
        this.onFailedStart(failure);
      },
    };
  }
}
