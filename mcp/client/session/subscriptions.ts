// Subscribes to the updates of one resource, in each era of the protocol.
import { objectAt, ownCall, type Call, type Notification } from '../../protocol/call.ts';
import { methodNotFound } from '../../protocol/errors.ts';
import type { Connection } from './connection.ts';

export const ACKNOWLEDGED = 'notifications/subscriptions/acknowledged';

/** Some servers send updates and never an acknowledgement, so a subscription that is not refused by now stands. */
const ACKNOWLEDGE_MS = 1500;

export async function listenForUpdates(connection: Connection, call: Call, onAcknowledged: () => void): Promise<void> {
  const params = { notifications: { resourceSubscriptions: [call.params.uri] } };
  let state = 'asked' as 'asked' | 'accepted' | 'refused';
  const accept = (): void => {
    state = 'accepted';
    onAcknowledged();
  };
  const notify = (notification: Notification): void => {
    if (notification.method !== ACKNOWLEDGED) return call.notify(notification);
    const honoured = objectAt(notification.params, 'notifications')?.resourceSubscriptions;
    if (Array.isArray(honoured) && honoured.length > 0) return accept();
    state = 'refused';
    call.cancellation.cancel();
  };
  using _timer = setTimeout(accept, ACKNOWLEDGE_MS);
  await connection.request({ ...call, method: 'subscriptions/listen', params, notify }).catch((error: unknown) => {
    if (state !== 'refused') throw error;
  });
  if (state !== 'accepted') throw methodNotFound('resources/subscribe');
}

/** A legacy session has one subscription for each URI, however many callers want that URI. */
export class LegacySubscriptions {
  readonly #connection: Connection;
  readonly #byUri = new Map<string, { subscribed?: Promise<unknown>; calls: Set<Call> }>();

  constructor(connection: Connection) {
    this.#connection = connection;
    void connection.ended.then(() => {
      for (const { calls } of this.#byUri.values()) for (const call of calls) call.cancellation.cancel();
    });
  }

  /** Holds the subscription until the call is cancelled. */
  async hold(call: Call, onAcknowledged: () => void): Promise<void> {
    const uri = String(call.params.uri);
    const { identity } = call;
    const send = (method: string): Promise<unknown> => this.#connection.request(ownCall(method, { uri }, { identity }));
    const shared = this.#byUri.getOrInsertComputed(uri, () => ({ calls: new Set() }));
    // A server that is told who calls may allow one caller what it refuses another, so it is asked for each.
    const subscribed = identity ? send('resources/subscribe') : (shared.subscribed ??= send('resources/subscribe'));
    shared.calls.add(call);
    try {
      await call.cancellation.race(subscribed);
      onAcknowledged();
      await new Promise((resolve) => call.cancellation.on(resolve));
    } finally {
      shared.calls.delete(call);
      if (shared.calls.size === 0) {
        this.#byUri.delete(uri);
        send('resources/unsubscribe').catch(() => {});
      }
    }
  }

  /** An update may name a resource below the one that was subscribed to. */
  updated(notification: Notification): void {
    const updated = String(notification.params.uri);
    for (const [uri, { calls }] of this.#byUri) {
      const below = updated.startsWith(uri) && (uri.endsWith('/') || /^$|^[/?#]/.test(updated.slice(uri.length)));
      if (below) for (const call of calls) call.notify(notification);
    }
  }
}
