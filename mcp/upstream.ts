// One MCP server as the rest of Cortex sees it: a catalogue, a state of health, and something to call.
import type { RawObject } from '../json/raw.ts';
import type { Call, Notice } from './call.ts';
import { Catalogue } from './catalogue.ts';
import { Curator } from './curator.ts';
import { awaitEndpoints, dispatch, subscribe, type Route } from './dispatch.ts';
import { CODE, RpcError } from './errors.ts';
import { changeMethodOf, kindsChangedBy } from './lists.ts';
import type { Log } from './log.ts';
import { Sites, type Placement } from './sites.ts';
import { UpstreamFailure } from './upstreams/failure.ts';
import type { Session } from './upstreams/session.ts';
import type { SiteEvents } from './upstreams/site.ts';

export interface UpstreamEvent {
  /** Undefined for what concerns everyone. */
  workspace: string | undefined;
  notice: Notice;
  /** It came from another replica, which must not be told of it in turn. */
  secondHand?: boolean;
}

export class Upstream {
  readonly catalogue = new Catalogue((workspace, kind) =>
    this.#emit({ workspace, notice: { method: changeMethodOf(kind), params: {} } }),
  );
  health: 'connecting' | 'ready' | 'failing' = 'connecting';
  failure: UpstreamFailure | undefined;
  /** Called after each try to read the server, whether or not anything changed. */
  onRead: () => void = () => {};
  /** Called when a session could not be opened. */
  onFailedStart: (failure: UpstreamFailure) => void = () => {};
  readonly #sites: Sites;
  readonly #curator: Curator;
  readonly #watchers = new Set<(event: UpstreamEvent) => void>();
  #over = false;

  constructor(name: string, log: Log) {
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
    if (call.method === 'resources/subscribe') return subscribe(route, call, () => this.#over);
    const send = (session: Session): Promise<RawObject> => session.call(this.#withTool(call));
    try {
      return await dispatch(route, call, send);
    } catch (error) {
      if (error instanceof UpstreamFailure && error.code !== CODE.overloaded && !this.failure) this.#curator.refresh();
      if (!(error instanceof RpcError) || error.code !== CODE.headerMismatch) throw error;
    }
    // The headers were built from a definition that has changed since, and the server refused the call unread.
    await call.cancellation.race(this.recheck());
    return dispatch(route, call, send).catch((error: unknown) => {
      const mismatch = error instanceof RpcError && error.code === CODE.headerMismatch;
      throw mismatch ? new UpstreamFailure('BadReply', `the server refused Cortex's headers: ${error.message}`) : error;
    });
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

  #withTool(call: Call): Call {
    if (call.method !== 'tools/call') return call;
    return { ...call, tool: this.catalogue.list('tools', call.workspace).entries.get(call.params.name as string) };
  }

  #emit(event: UpstreamEvent): void {
    for (const watcher of this.#watchers) watcher(event);
  }

  #siteEvents(secondHand: boolean): SiteEvents {
    return {
      notice: (workspace, notice) => {
        const changed = kindsChangedBy(notice.method);
        if (changed.length > 0) this.#curator.refresh(workspace, changed);
        // A log line of a session that all share could be about anyone's call.
        else if (notice.method === 'notifications/message' && workspace !== undefined) {
          this.#emit({ workspace, notice, secondHand });
        }
      },
      gap: (workspace) => this.#curator.refresh(workspace),
      ended: (workspace) => this.#curator.refresh(workspace),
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
