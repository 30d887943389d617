// One MCP server as the rest of Cortex sees it: a catalogue, a state of health, and something to call.
import type { RawObject } from '../../json/raw.ts';
import { ownCall, type Call, type Notification } from '../protocol/call.ts';
import { withDeadline } from '../protocol/cancellation.ts';
import { Catalogue } from './catalogue/catalogue.ts';
import { Continuity } from './continuity.ts';
import { CatalogueRefresher } from './catalogue/refresher.ts';
import { awaitEndpoints, dispatch, subscribe, type Routing } from './retry.ts';
import { CODE, RpcError } from '../protocol/errors.ts';
import { LIST_KINDS, changeMethodOf, kindsChangedBy } from '../protocol/lists.ts';
import type { Log } from './log.ts';
import { mirrorHeaders } from '../protocol/header-mirroring.ts';
import { Balancer, type EndpointSet } from './pool/balancer.ts';
import { UpstreamFailure } from './failure.ts';
import type { Session } from './session/session.ts';
import type { PoolEvents } from './pool/session-pool.ts';
import { isToolCall } from '../protocol/methods.ts';
import { RELAY } from '../protocol/versions.ts';

export interface UpstreamEvent {
  /** Undefined for what concerns everyone. */
  owner: string | undefined;
  notification: Notification;
  /** It came from another replica, which must not be told of it in turn. */
  fromPeer?: boolean;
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
  health: 'connecting' | 'ready' | 'failing' = 'connecting';
  failure: UpstreamFailure | undefined;
  /** Called after each try to read the server, whether or not anything changed. */
  onRead: () => void = () => {};
  /** Called when a session could not be opened. */
  onFailedStart: (failure: UpstreamFailure) => void = () => {};
  readonly #balancer: Balancer;
  readonly #refresher: CatalogueRefresher;
  readonly #watchers = new Set<(event: UpstreamEvent) => void>();
  readonly #log: Log;
  /** By name, the uid of each owner that has called. */
  readonly #uids = new Map<string, string>();
  readonly #subscriptions = new Set<Call>();
  #over = false;

  constructor(name: string, log: Log, continuity = new Continuity(log)) {
    this.name = name;
    this.#log = log;
    this.continuity = continuity;
    this.#balancer = new Balancer(name, (fromPeer) => this.#poolEvents(fromPeer));
    this.#refresher = new CatalogueRefresher(this.catalogue, {
      log,
      common: () => this.#commonSession(),
      own: (owner) => this.#ownSession(owner),
      owners: () => [...this.#balancer.direct.values()].flatMap((pool) => pool.owners),
      read: (failure) => this.#read(failure),
    });
  }

  /** The keys of the direct balancer that have answered a handshake. */
  get connected(): string[] {
    return [...this.#balancer.direct].filter(([, pool]) => pool.connected).map(([key]) => key);
  }

  place(placement: EndpointSet): void {
    const resumed = this.#refresher.resume();
    if (this.#balancer.place(placement) || resumed) this.#refresher.refresh();
  }

  /** Lets go of every pool and keeps the catalogue as it is, until the next `place`. */
  rest(): void {
    this.#refresher.pause();
    this.#balancer.place({ direct: new Map() });
    this.catalogue.forgetVariations();
  }

  /** Reports a fault that was seen without asking the server. */
  fail(failure: UpstreamFailure): void {
    this.#read(failure);
  }

  /** Reads the server again, and resolves when that is done or has failed. */
  recheck(): Promise<void> {
    this.#refresher.refresh();
    return this.#refresher.settled();
  }

  /** Resolves when changes that the server has announced are in the catalogue. */
  settled(owner: string | undefined): Promise<void> {
    return this.#refresher.settled(owner);
  }

  watch(watcher: (event: UpstreamEvent) => void): () => void {
    this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  }

  /** With `here`, the call is not handed to another replica. */
  async call(call: Call, here = false): Promise<RawObject> {
    const elsewhere = call.params.requestState === undefined ? 'home' : 'relay';
    const routing: Routing = { balancer: this.#balancer, mode: here ? 'here' : elsewhere };
    this.#checkUid(call);
    if (call.method === 'resources/subscribe') return this.#subscribe(routing, call);
    const tool = this.#toolOf(call);
    try {
      return await dispatch(routing, call, (session) => this.#send(session, call, tool));
    } catch (error) {
      if (error instanceof UpstreamFailure && error.code !== CODE.overloaded && !this.failure)
        this.#refresher.refresh();
      if (!(error instanceof RpcError) || error.code !== CODE.headerMismatch) throw error;
      return this.#resendWithNewHeaders(routing, call, tool, error);
    }
  }

  /** Ends all that the server holds for an owner that was deleted. With a uid, a later one of that name is left alone. */
  release(owner: string, uid: string | undefined): void {
    if (uid !== undefined && (this.#uids.get(owner) ?? uid) !== uid) return;
    const served = this.continuity.lastSession(owner) !== undefined;
    this.#uids.delete(owner);
    this.continuity.forget(owner);
    for (const call of this.#subscriptions) if (call.owner === owner) call.cancellation.cancel();
    for (const kind of LIST_KINDS) this.catalogue.vary(owner, kind);
    for (const pool of this.#balancer.direct.values()) {
      const session = pool.current(undefined);
      if (served && session?.isRelay) this.#releaseAt(session, ownCall(RELAY.release, {}, { owner, ownerUid: uid }));
      try {
        pool.release(owner);
      } catch (error) {
        this.#log.warn({ owner, error: String(error) }, "a deleted owner's home cannot be removed");
      }
    }
  }

  /** Lets running calls end first. */
  retire(): Promise<void> {
    this.#over = true;
    this.#refresher.pause();
    return this.#balancer.retire();
  }

  close(): Promise<void> {
    this.#over = true;
    this.#refresher.pause();
    return this.#balancer.close();
  }

  /** An adapter that does not hear this learns of the deletion from the next owner's uid. */
  #releaseAt(relay: Session, call: Call): void {
    const deadline = { ms: RELEASE_MS, late: () => new UpstreamFailure('Timeout', 'the adapter did not answer') };
    withDeadline(call.cancellation, deadline, () => relay.call(call, { background: true })).catch(() => {});
  }

  #checkUid({ owner, ownerUid: uid }: Call): void {
    if (owner === undefined || uid === undefined) return;
    const known = this.#uids.get(owner);
    if (known === uid) return;
    // A gateway replica that is behind can still pass on a call of the earlier owner.
    if (known && madeAt(uid) < madeAt(known)) throw new RpcError(CODE.unauthorized, 'The caller has been deleted');
    if (known) this.release(owner, known);
    this.#uids.set(owner, uid);
  }

  #subscribe(routing: Routing, call: Call): Promise<RawObject> {
    this.#subscriptions.add(call);
    call.cancellation.on(() => this.#subscriptions.delete(call));
    return subscribe(routing, call, () => this.#over).catch((error: unknown) => {
      this.#subscriptions.delete(call);
      throw error;
    });
  }

  #toolOf(call: Call): Call['tool'] {
    return isToolCall(call)
      ? this.catalogue.list('tools', call.owner).entries.get(call.params.name as string)
      : undefined;
  }

  #send(session: Session, call: Call, tool: Call['tool']): Promise<RawObject> {
    const { owner } = call;
    if (owner === undefined) return session.call({ ...call, tool });
    if (session.isRelay) return session.call({ ...call, tool, lastSession: this.continuity.lastSession(owner) });
    const result = session.call({ ...call, tool });
    if (!session.connection.transport.stateful) return result;
    this.continuity.serving(owner, session.id, call.lastSession);
    return result.then(
      (one) => (isToolCall(call) ? this.continuity.tell(owner, one) : one),
      (error: RpcError) => {
        const fromServer = !(error instanceof UpstreamFailure) && !call.cancellation.reason;
        throw fromServer ? this.continuity.tellInError(owner, error) : error;
      },
    );
  }

  /**
   * A server refuses a call unread when its headers do not fit the tool. A tool could also give that error after it has
   * run, so the call is sent again only if the tool's definition has changed and now asks for other headers.
   */
  async #resendWithNewHeaders(
    routing: Routing,
    call: Call,
    sentWith: Call['tool'],
    error: RpcError,
  ): Promise<RawObject> {
    await call.cancellation.race(this.recheck());
    const tool = this.#toolOf(call);
    const headersFor = (one: Call['tool']): string => JSON.stringify(mirrorHeaders(call.method, call.params, one));
    const refused = ({ message }: RpcError): RpcError =>
      new UpstreamFailure('BadReply', `the server refused Cortex's headers: ${message}`);
    if (!tool || headersFor(tool) === headersFor(sentWith)) throw refused(error);
    return dispatch(routing, call, (session) => this.#send(session, call, tool)).catch((again: unknown) => {
      throw again instanceof RpcError && again.code === CODE.headerMismatch ? refused(again) : again;
    });
  }

  #emit(event: UpstreamEvent): void {
    for (const watcher of this.#watchers) watcher(event);
  }

  #poolEvents(fromPeer: boolean): PoolEvents {
    return {
      notification: (owner, notification) => {
        const changed = kindsChangedBy(notification.method);
        if (changed.length > 0) this.#refresher.refresh(owner, changed);
        else if (notification.method === RELAY.session && owner !== undefined) {
          this.continuity.heard({
            owner,
            session: String(notification.params.session),
            lost: notification.params.lost === true,
          });
        }
        // A log line of a session that all share could be about anyone's call.
        else if (notification.method === 'notifications/message' && owner !== undefined) {
          this.#emit({ owner, notification, fromPeer });
        }
      },
      gap: (owner) => this.#refresher.refresh(owner),
      ended: (owner, reason) => {
        this.#log.info({ owner, reason }, "an owner's process or session has ended");
        this.#refresher.refresh(owner);
      },
      tried: (failure) => {
        if (fromPeer) return;
        this.#balancer.review();
        if (!failure) return this.#refresher.opened();
        if (this.connected.length === 0) this.#refresher.failed(failure);
        this.onFailedStart(failure);
      },
    };
  }

  /** The newest pool comes first: in a rolling update, that is the new version. */
  async #commonSession(): Promise<Session> {
    await awaitEndpoints(this.#balancer);
    const balancer = [...this.#balancer.direct.values()].reverse();
    const pool = balancer.find((one) => one.connected) ?? balancer[0];
    if (!pool) return this.#commonSession();
    return pool.acquire(undefined).catch((error: unknown) => {
      if (![...this.#balancer.direct.values()].includes(pool)) return this.#commonSession();
      // Some programs cannot run twice. One that serves an owner is not failing.
      throw pool.connected ? new UpstreamFailure('AtCapacity', 'no further session could be opened') : error;
    });
  }

  #ownSession(owner: string): Session | undefined {
    const session = this.#balancer.for(owner, 'home')[0]?.current(owner);
    return session?.isRelay || session?.connection.owner === owner ? session : undefined;
  }

  #read(failure: UpstreamFailure | undefined): void {
    this.failure = failure;
    this.health = failure ? 'failing' : 'ready';
    this.onRead();
  }
}
