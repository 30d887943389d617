// Carries calls and subscriptions on a connection that has finished its handshake, in either era of the protocol.
import { randomUUID } from 'node:crypto';
import type { RawObject } from '../../../json/raw.ts';
import { objectAt, ownCall, type Call, type Description, type Notification } from '../../protocol/call.ts';
import { Cancellation } from '../../protocol/cancellation.ts';
import { RELAY } from '../../protocol/versions.ts';
import { OpenTasks } from '../../tasks/open-tasks.ts';
import { hasLegacyTasks } from '../../tasks/shapes.ts';
import type { Connection } from './connection.ts';
import { followEvents } from './event-feed.ts';
import { UpstreamFailure } from '../failure.ts';
import { LegacyTasks } from './legacy-tasks.ts';
import { causeOf } from './rejections.ts';
import { Rejection, nameOf } from '../transport/http/status.ts';
import type { RootsPeer } from './roots.ts';
import { LegacySubscriptions, listenForUpdates } from './subscriptions.ts';

export interface SessionEvents {
  /** `owner` is undefined for a notification that concerns everyone. */
  notification(owner: string | undefined, notification: Notification): void;
  /** Events may have been missed. */
  gap(owner: string | undefined): void;
}

export class Session {
  /** Names this session, and with it the server's state, among all of Cortex's processes. */
  readonly id = randomUUID();
  readonly connection: Connection;
  readonly description: Description;
  readonly isRelay: boolean;
  /** The number of running calls and subscriptions. */
  active = 0;
  lastUsed = Date.now();
  /** The session's key in its pool, once an owner has it. */
  key: string | undefined;
  /** Set when the server has the tasks of the legacy era. */
  readonly legacyTasks: LegacyTasks | undefined;
  readonly #openTasks = new OpenTasks((taskId) => this.legacyTasks?.stopWatching(taskId));
  readonly #subscriptions: LegacySubscriptions;
  /** Cancelled when the session is retired, which ends its subscriptions. */
  readonly #retirement = new Cancellation();
  /** True once the server sends all of its log lines, and a promise while it is being asked to. */
  #verbose: Promise<unknown> | true | undefined;
  #inBackground = 0;

  constructor(connection: Connection, description: Description) {
    this.connection = connection;
    this.description = description;
    this.isRelay = objectAt(description.capabilities, 'experimental')?.[RELAY.capability] !== undefined;
    connection.isRelay = this.isRelay;
    this.#subscriptions = new LegacySubscriptions(connection);
    if (!connection.modern && hasLegacyTasks(description.capabilities)) this.legacyTasks = new LegacyTasks(connection);
    void connection.ended.then(() => this.#openTasks.clear());
    if (connection.modern || !description.capabilities.logging) this.#verbose = true;
  }

  get stateful(): boolean {
    return this.connection.transport.stateful;
  }

  /** Whether any caller's call or task is running. Cortex's own requests do not count. */
  get hasCalls(): boolean {
    return this.active > this.#inBackground || this.#openTasks.size > 0;
  }

  get idle(): boolean {
    return this.active === 0 && this.#openTasks.size === 0;
  }

  get usable(): boolean {
    return !this.#retirement.reason && !this.connection.failure;
  }

  /** Passes on the notifications that belong to no request, and resolves once the server can send them. */
  follow(events: SessionEvents): Promise<void> {
    const { connection } = this;
    connection.onEvent = (notification) => {
      if (notification.method === 'notifications/resources/updated') return this.#subscriptions.updated(notification);
      if (notification.method === RELAY.session && !this.isRelay) return;
      const tag = this.isRelay ? objectAt(notification.params, '_meta')?.[RELAY.owner] : undefined;
      events.notification(typeof tag === 'string' ? tag : connection.owner, notification);
    };
    return followEvents(this, () => events.gap(connection.owner));
  }

  /** Sends a request of Cortex's own. It does not count as use, so that reading lists keeps no process alive. */
  async callInBackground(call: Call, ms: number): Promise<RawObject> {
    const late = `it did not answer ${call.method} within ${ms / 1000}s`;
    using _timer = setTimeout(() => call.cancellation.cancel(new UpstreamFailure('Timeout', late)), ms);
    return await this.call(call, true);
  }

  async call(call: Call, background = false): Promise<RawObject> {
    this.active++;
    if (background) this.#inBackground++;
    try {
      const { roots, modern } = this.connection;
      if (call.roots && roots && !modern) await call.cancellation.race(roots.follow(call.roots, this.#rootsPeer));
      if (call.logLevel && this.#verbose !== true) await call.cancellation.race(this.#askForLogs());
      const result = await (this.legacyTasks ?? this.connection).request(call);
      if (this.isRelay) this.#cancelSuspended(call, result);
      else this.#openTasks.note(call, result);
      return result;
    } catch (error) {
      throw await this.#explain(error, call);
    } finally {
      this.#release(background);
    }
  }

  /** Calls `onAcknowledged` once the server has the subscription, and resolves when the subscription ends. */
  async subscribe(call: Call, onAcknowledged: () => void): Promise<void> {
    const own = ownCall(call.method, call.params, {
      owner: call.owner,
      ownerUid: call.ownerUid,
      identity: call.identity,
      client: call.client,
      roots: call.roots,
    });
    own.notify = (notification) => call.notify(notification);
    const stop = (): void => own.cancellation.cancel();
    call.cancellation.on(stop);
    this.#retirement.on(stop);
    this.active++;
    try {
      if (this.connection.modern) await listenForUpdates(this.connection, own, onAcknowledged);
      else await this.#subscriptions.hold(own, onAcknowledged);
    } catch (error) {
      if (error !== own.cancellation.reason) throw await this.#explain(error, own);
    } finally {
      call.cancellation.off(stop);
      this.#retirement.off(stop);
      this.#release(false);
    }
  }

  /** Takes no more work, and closes once its calls have ended. */
  retire(): void {
    this.#retirement.cancel();
    if (this.active === 0) void this.connection.close();
  }

  /** Gives the error for a request that failed, and retires the session if the fault is the session's. */
  async #explain(error: unknown, call: Call): Promise<unknown> {
    // A stateless server that was unreachable may come back in the other era, so it gets a new handshake.
    if (error instanceof UpstreamFailure && error.reason === 'Unreachable' && !this.stateful) this.retire();
    if (!(error instanceof Rejection)) return error;
    const cause = await causeOf(error, call, this);
    if (cause === 'server' && error.reason === 'Unauthorized') return error;
    if (cause !== 'session') return this.connection.maskReservedCode(error.answer);
    this.retire();
    // Without a session id, a rejection proves that the request did not run only if it comes from Cortex's own relay.
    // A 5xx never proves it, because the tool itself may have brought the server down.
    const unexecuted = error.status < 500 && (this.stateful || this.isRelay);
    const message = `the server answered ${nameOf(error.status)}`;
    return new UpstreamFailure('SessionExpired', message, { unexecuted, detail: error.detail });
  }

  readonly #rootsPeer: RootsPeer = {
    announce: () => void this.connection.notify({ method: 'notifications/roots/list_changed', params: {} }),
    ping: () => this.callInBackground(ownCall('ping', {}), 2000).catch(() => {}),
  };

  #release(background: boolean): void {
    if (background) this.#inBackground--;
    else this.lastUsed = Date.now();
    if (--this.active === 0 && this.#retirement.reason) void this.connection.close();
  }

  /** A legacy session has one log level for all calls, so Cortex asks for every line and filters them for each call. */
  #askForLogs(): Promise<unknown> {
    const settled = (): true => (this.#verbose = true);
    const request = ownCall('logging/setLevel', { level: 'debug' });
    this.#verbose ??= this.callInBackground(request, 1000).then(settled, settled);
    return Promise.resolve(this.#verbose);
  }

  /** The relay holds a suspended call until its answer comes, so the relay must hear when the caller gives up. */
  #cancelSuspended(call: Call, result: RawObject): void {
    if (!this.connection.modern || !result.has('requestState')) return;
    const params = { requestId: 0, _meta: { [RELAY.suspended]: result.get('requestState') } };
    call.cancellation.on(() => void this.connection.notify({ method: 'notifications/cancelled', params }));
  }
}
