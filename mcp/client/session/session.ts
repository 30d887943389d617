// A connection that has shaken hands: a process, a legacy session, or a stateless server. It hides the era.
import { randomUUID } from 'node:crypto';
import type { RawObject } from '../../../json/raw.ts';
import { objectAt, ownCall, type Call, type Description, type Notification } from '../../protocol/call.ts';
import { withDeadline } from '../../protocol/cancellation.ts';
import { LISTS } from '../../protocol/lists.ts';
import { RELAY } from '../../protocol/versions.ts';
import type { Connection } from './connection.ts';
import { followEvents } from './event-feed.ts';
import { UpstreamFailure } from '../failure.ts';
import { Rejection } from '../transport/http/status.ts';
import { LegacySubscriptions, listenForUpdates } from './subscriptions.ts';

export interface SessionEvents {
  /** `owner` is undefined for what concerns everyone. */
  notification(owner: string | undefined, notification: Notification): void;
  /** Events may have been missed. */
  gap(owner: string | undefined): void;
}

export class Session {
  /** Names this session, and with it the server's state, among all of Cortex's processes. */
  readonly id = randomUUID();
  readonly connection: Connection;
  readonly description: Description;
  /** Calls and subscriptions. */
  active = 0;
  lastUsed = Date.now();
  readonly #subscriptions: LegacySubscriptions;
  readonly #listening = new Set<() => void>();
  #verbose: Promise<unknown> | true | undefined;
  #retired = false;
  #inBackground = 0;

  constructor(connection: Connection, description: Description) {
    this.connection = connection;
    this.description = description;
    connection.isRelay = objectAt(description.capabilities, 'experimental')?.[RELAY.capability] !== undefined;
    this.#subscriptions = new LegacySubscriptions(connection);
    if (connection.modern || !description.capabilities.logging) this.#verbose = true;
  }

  get isRelay(): boolean {
    return this.connection.isRelay;
  }

  /** Callers' own, as opposed to Cortex's reading of lists. */
  get hasCalls(): boolean {
    return this.active > this.#inBackground;
  }

  get usable(): boolean {
    return !this.#retired && !this.connection.failure;
  }

  /** Resolves once the server can send what belongs to no request. */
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

  /** A `background` call does not count as use, so that reading lists keeps no process alive. */
  async call(call: Call, { background } = { background: false }): Promise<RawObject> {
    this.active++;
    if (background) this.#inBackground++;
    try {
      if (call.logLevel && this.#verbose !== true) await call.cancellation.race(this.#askForLogs());
      const result = await this.connection.request(call);
      if (this.connection.modern && result.has('requestState') && this.isRelay) this.#unparkOnCancel(call, result);
      return result;
    } catch (error) {
      throw await this.#explain(error, call);
    } finally {
      this.#release(background);
    }
  }

  /** Calls `standing` once the server has the subscription, and resolves when it no longer has. */
  async subscribe(call: Call, standing: () => void): Promise<void> {
    const own = ownCall(call.method, call.params, {
      owner: call.owner,
      ownerUid: call.ownerUid,
      notify: (notification) => call.notify(notification),
    });
    const stop = (): void => own.cancellation.cancel();
    call.cancellation.on(stop);
    this.#listening.add(stop);
    this.active++;
    try {
      if (this.connection.modern) await listenForUpdates(this.connection, own, standing);
      else await this.#subscriptions.hold(own, standing);
    } catch (error) {
      if (error !== own.cancellation.reason) throw await this.#explain(error, own);
    } finally {
      call.cancellation.off(stop);
      this.#listening.delete(stop);
      this.#release(false);
    }
  }

  /** Takes no more work, and closes once its calls have ended. */
  retire(): void {
    this.#retired = true;
    for (const stop of this.#listening) stop();
    if (this.active === 0) void this.connection.close();
  }

  /** Gives the error for a request that failed, and retires the session if the fault is the session's. */
  async #explain(error: unknown, call: Call): Promise<unknown> {
    const { stateful } = this.connection.transport;
    // A server with no sessions that was gone may come back in the other era, so it gets a new handshake.
    if (error instanceof UpstreamFailure && error.reason === 'Unreachable' && !stateful) this.retire();
    if (!(error instanceof Rejection)) return error;
    if (!(await this.#rejectsEverything(error, call))) return this.connection.inEra(error.answer);
    this.retire();
    // With no session id there was nothing to turn away, so only Cortex's own relay is known not to have acted.
    const unexecuted = stateful || this.isRelay;
    return new UpstreamFailure('SessionExpired', error.message, { unexecuted, detail: error.detail });
  }

  /** Sends a harmless request that has worked before, and says whether it gets the same rejection. */
  async #rejectsEverything({ status, answer }: Rejection, { owner, cancellation }: Call): Promise<boolean> {
    const { capabilities } = this.description;
    const listed = Object.values(LISTS).find(({ capability }) => capabilities[capability]);
    const probe = ownCall(listed?.method ?? 'ping', {}, { owner, cancellation });
    const outcome = await this.connection.request(probe).catch((error: unknown) => error);
    return outcome instanceof Rejection && outcome.status === status && outcome.answer.code === answer.code;
  }

  #release(background: boolean): void {
    if (background) this.#inBackground--;
    else this.lastUsed = Date.now();
    if (--this.active === 0 && this.#retired) void this.connection.close();
  }

  /** A session has one level, and its calls may want different ones. So it gets all lines, and each call is filtered. */
  #askForLogs(): Promise<unknown> {
    const request = ownCall('logging/setLevel', { level: 'debug' });
    const settled = (): true => (this.#verbose = true);
    const deadline = { ms: 1000, late: () => new UpstreamFailure('Timeout', 'logging/setLevel was not answered') };
    const send = (): Promise<unknown> => this.connection.request(request);
    this.#verbose ??= withDeadline(request.cancellation, deadline, send).then(settled, settled);
    return Promise.resolve(this.#verbose);
  }

  /** The relay has parked the call, and holds it until the answer comes or we say that none will. */
  #unparkOnCancel(call: Call, result: RawObject): void {
    const params = { requestId: 0, _meta: { [RELAY.parked]: result.get('requestState') } };
    call.cancellation.on(() => void this.connection.notify({ method: 'notifications/cancelled', params }));
  }
}
