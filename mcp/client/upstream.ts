// One MCP server as the rest of Cortex sees it: a catalogue, a state of health, and something to call.
import type { RawObject } from '../../json/raw.ts';
import { ownCall, type Call, type Notice } from '../protocol/call.ts';
import { withDeadline } from '../protocol/cancellation.ts';
import { Catalogue } from './catalogue/catalogue.ts';
import { Continuity } from './continuity.ts';
import { Curator } from './catalogue/refresher.ts';
import { awaitEndpoints, dispatch, subscribe, type Route } from './retry.ts';
import { CODE, RpcError } from '../protocol/errors.ts';
import { LIST_KINDS, changeMethodOf, kindsChangedBy } from '../protocol/lists.ts';
import type { Log } from './log.ts';
import { mirrorHeaders } from '../protocol/header-mirroring.ts';
import { Sites, type Placement } from './pool/balancer.ts';
import { UpstreamFailure } from './failure.ts';
import type { Session } from './session/session.ts';
import type { SiteEvents } from './pool/session-pool.ts';
import { RELAY } from '../protocol/versions.ts';

export interface UpstreamEvent {
  /** Undefined for what concerns everyone. */
  workspace: string | undefined;
  notice: Notice;
  /** It came from another replica, which must not be told of it in turn. */
  secondHand?: boolean;
}

const RELEASE_MS = 10_000;

/** A uid starts with the time at which its workspace was made. */
const madeAt = (uid: string): string => uid.slice(0, uid.indexOf('/') + 1);

export class Upstream {
  readonly catalogue = new Catalogue((workspace, kind) =>
    this.#emit({ workspace, notice: { method: changeMethodOf(kind), params: {} } }),
  );
  readonly continuity: Continuity;
  health: 'connecting' | 'ready' | 'failing' = 'connecting';
  failure: UpstreamFailure | undefined;
  /** Called after each try to read the server, whether or not anything changed. */
  onRead: () => void = () => {};
  /** Called when a session could not be opened. */
  onFailedStart: (failure: UpstreamFailure) => void = () => {};
  readonly #sites: Sites;
  readonly #curator: Curator;
  readonly #watchers = new Set<(event: UpstreamEvent) => void>();
  readonly #log: Log;
  /** By name, the uid of each workspace that has called. */
  readonly #uids = new Map<string, string>();
  readonly #subscriptions = new Set<Call>();
  #over = false;

  constructor(name: string, log: Log) {
    this.#log = log;
    this.continuity = new Continuity(log);
    this.#sites = new Sites(name, (secondHand) => this.#siteEvents(secondHand));
    this.#curator = new Curator(this.catalogue, {
      log,
      common: () => this.#commonSession(),
      own: (workspace) => this.#ownSession(workspace),
      workspaces: () => [...this.#sites.direct.values()].flatMap((site) => site.workspaces),
      read: (failure) => this.#read(failure),
    });
  }

  /** The keys of the direct sites that have answered a handshake. */
  get connected(): string[] {
    return [...this.#sites.direct].filter(([, site]) => site.connected).map(([key]) => key);
  }

  place(placement: Placement): void {
    const resumed = this.#curator.resume();
    if (this.#sites.place(placement) || resumed) this.#curator.refresh();
  }

  /** Lets go of every site and keeps the catalogue as it is, until the next `place`. */
  rest(): void {
    this.#curator.pause();
    this.#sites.place({ direct: new Map() });
    this.catalogue.forgetVariations();
  }

  /** Reports a fault that was seen without asking the server. */
  fail(failure: UpstreamFailure): void {
    this.#read(failure);
  }

  /** Reads the server again, and resolves when that is done or has failed. */
  recheck(): Promise<void> {
    this.#curator.refresh();
    return this.#curator.settled();
  }

  /** Resolves when changes that the server has announced are in the catalogue. */
  settled(workspace: string | undefined): Promise<void> {
    return this.#curator.settled(workspace);
  }

  watch(watcher: (event: UpstreamEvent) => void): () => void {
    this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  }

  /** With `here`, the call is not handed to another replica. */
  async call(call: Call, here = false): Promise<RawObject> {
    const elsewhere = call.params.requestState === undefined ? 'home' : 'relay';
    const route: Route = { sites: this.#sites, way: here ? 'here' : elsewhere };
    this.#checkUid(call);
    if (call.method === 'resources/subscribe') return this.#subscribe(route, call);
    const tool = this.#toolOf(call);
    try {
      return await dispatch(route, call, (session) => this.#send(session, call, tool));
    } catch (error) {
      if (error instanceof UpstreamFailure && error.code !== CODE.overloaded && !this.failure) this.#curator.refresh();
      if (!(error instanceof RpcError) || error.code !== CODE.headerMismatch) throw error;
      return this.#resendWithNewHeaders(route, call, tool, error);
    }
  }

  /** Ends all that the server holds for a workspace that was deleted. With a uid, a later one of that name is left alone. */
  release(workspace: string, uid: string | undefined): void {
    if (uid !== undefined && (this.#uids.get(workspace) ?? uid) !== uid) return;
    const served = this.continuity.lastSession(workspace) !== undefined;
    this.#uids.delete(workspace);
    this.continuity.forget(workspace);
    for (const call of this.#subscriptions) if (call.workspace === workspace) call.cancellation.cancel();
    for (const kind of LIST_KINDS) this.catalogue.vary(workspace, kind);
    for (const site of this.#sites.direct.values()) {
      const session = site.current(undefined);
      if (served && session?.isRelay)
        this.#releaseAt(session, ownCall(RELAY.release, {}, { workspace, workspaceUid: uid }));
      try {
        site.release(workspace);
      } catch (error) {
        this.#log.warn({ workspace, error: String(error) }, "a deleted workspace's home cannot be removed");
      }
    }
  }

  /** Lets running calls end first. */
  retire(): Promise<void> {
    this.#over = true;
    this.#curator.pause();
    return this.#sites.retire();
  }

  close(): Promise<void> {
    this.#over = true;
    this.#curator.pause();
    return this.#sites.close();
  }

  /** An adapter that does not hear this learns of the deletion from the next workspace's uid. */
  #releaseAt(relay: Session, call: Call): void {
    const deadline = { ms: RELEASE_MS, late: () => new UpstreamFailure('Timeout', 'the adapter did not answer') };
    withDeadline(call.cancellation, deadline, () => relay.call(call, { background: true })).catch(() => {});
  }

  #checkUid({ workspace, workspaceUid: uid }: Call): void {
    if (workspace === undefined || uid === undefined) return;
    const known = this.#uids.get(workspace);
    if (known === uid) return;
    // A gateway replica that is behind can still pass on a call of the earlier workspace.
    if (known && madeAt(uid) < madeAt(known)) throw new RpcError(CODE.unauthorized, 'This workspace has been deleted');
    if (known) this.release(workspace, known);
    this.#uids.set(workspace, uid);
  }

  #subscribe(route: Route, call: Call): Promise<RawObject> {
    this.#subscriptions.add(call);
    call.cancellation.on(() => this.#subscriptions.delete(call));
    return subscribe(route, call, () => this.#over).catch((error: unknown) => {
      this.#subscriptions.delete(call);
      throw error;
    });
  }

  #toolOf({ method, workspace, params }: Call): Call['tool'] {
    return method === 'tools/call'
      ? this.catalogue.list('tools', workspace).entries.get(params.name as string)
      : undefined;
  }

  #send(session: Session, call: Call, tool: Call['tool']): Promise<RawObject> {
    const { workspace } = call;
    if (workspace === undefined) return session.call({ ...call, tool });
    if (session.isRelay) return session.call({ ...call, tool, lastSession: this.continuity.lastSession(workspace) });
    const result = session.call({ ...call, tool });
    if (!session.connection.transport.stateful) return result;
    this.continuity.serving(workspace, session.id, call.lastSession);
    return call.method === 'tools/call' ? result.then((one) => this.continuity.tell(workspace, one)) : result;
  }

  /**
   * A server refuses a call unread when its headers do not fit the tool. A tool could also give that error after it has
   * run, so the call is sent again only if the tool's definition has changed and now asks for other headers.
   */
  async #resendWithNewHeaders(route: Route, call: Call, sentWith: Call['tool'], error: RpcError): Promise<RawObject> {
    await call.cancellation.race(this.recheck());
    const tool = this.#toolOf(call);
    const headersFor = (one: Call['tool']): string => JSON.stringify(mirrorHeaders(call.method, call.params, one));
    const refused = ({ message }: RpcError): RpcError =>
      new UpstreamFailure('BadReply', `the server refused Cortex's headers: ${message}`);
    if (!tool || headersFor(tool) === headersFor(sentWith)) throw refused(error);
    return dispatch(route, call, (session) => this.#send(session, call, tool)).catch((again: unknown) => {
      throw again instanceof RpcError && again.code === CODE.headerMismatch ? refused(again) : again;
    });
  }

  #emit(event: UpstreamEvent): void {
    for (const watcher of this.#watchers) watcher(event);
  }

  #siteEvents(secondHand: boolean): SiteEvents {
    return {
      notice: (workspace, notice) => {
        const changed = kindsChangedBy(notice.method);
        if (changed.length > 0) this.#curator.refresh(workspace, changed);
        else if (notice.method === RELAY.session && workspace !== undefined) {
          this.continuity.heard({
            workspace,
            session: String(notice.params.session),
            lost: notice.params.lost === true,
          });
        }
        // A log line of a session that all share could be about anyone's call.
        else if (notice.method === 'notifications/message' && workspace !== undefined) {
          this.#emit({ workspace, notice, secondHand });
        }
      },
      gap: (workspace) => this.#curator.refresh(workspace),
      ended: (workspace, reason) => {
        this.#log.info({ workspace, reason }, "a workspace's process or session has ended");
        this.#curator.refresh(workspace);
      },
      tried: (failure) => {
        if (secondHand) return;
        this.#sites.review();
        if (!failure) return this.#curator.opened();
        if (this.connected.length === 0) this.#curator.failed(failure);
        this.onFailedStart(failure);
      },
    };
  }

  /** The newest site comes first: in a rolling update, that is the new version. */
  async #commonSession(): Promise<Session> {
    await awaitEndpoints(this.#sites);
    const sites = [...this.#sites.direct.values()].reverse();
    const site = sites.find((one) => one.connected) ?? sites[0];
    if (!site) return this.#commonSession();
    return site.acquire(undefined).catch((error: unknown) => {
      if (![...this.#sites.direct.values()].includes(site)) return this.#commonSession();
      // Some programs cannot run twice. One that serves a workspace is not failing.
      throw site.connected ? new UpstreamFailure('AtCapacity', 'no further session could be opened') : error;
    });
  }

  #ownSession(workspace: string): Session | undefined {
    const session = this.#sites.for(workspace, 'home')[0]?.current(workspace);
    return session?.isRelay || session?.connection.owner === workspace ? session : undefined;
  }

  #read(failure: UpstreamFailure | undefined): void {
    this.failure = failure;
    this.health = failure ? 'failing' : 'ready';
    this.onRead();
  }
}
