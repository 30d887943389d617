// Keeps open the stream on which a server announces changes: `subscriptions/listen`, or the legacy GET.
import { setTimeout as sleep } from 'node:timers/promises';
import { objectAt, ownCall } from '../../protocol/call.ts';
import { CODE, type RpcError } from '../../protocol/errors.ts';
import { LISTS, LIST_KINDS, changeFilterOf } from '../../protocol/lists.ts';
import { RELAY } from '../../protocol/versions.ts';
import { backoffMs, failuresAfter } from '../../../net/backoff.ts';
import type { Session } from './session.ts';
import { Rejection } from '../transport/http/status.ts';
import { ACKNOWLEDGED } from './subscriptions.ts';

/** Opens the stream, and resolves when it ends, with whether it is worth opening again. */
type Feed = (session: Session, opened: () => void) => Promise<boolean>;

const legacyFeed: Feed = ({ connection }, opened) =>
  new Promise((ended) => {
    if (connection.transport.listen) void connection.transport.listen(connection.sender, ended).then(opened);
    else ended(false);
  });

const modernFeed: Feed = async ({ connection, description, isRelay }, opened) => {
  const changing = LIST_KINDS.filter((kind) => objectAt(description.capabilities, LISTS[kind].capability)?.listChanged);
  const wanted = [...changing.map(changeFilterOf), ...(isRelay ? [RELAY.everyone] : [])];
  if (wanted.length === 0) return false;
  const call = ownCall('subscriptions/listen', { notifications: Object.fromEntries(wanted.map((key) => [key, true])) });
  call.notify = (notification) => (notification.method === ACKNOWLEDGED ? opened() : connection.onEvent(notification));
  return connection.request(call).then(
    () => true,
    (error: RpcError) => {
      const { code } = error instanceof Rejection ? error.answer : error;
      return code !== CODE.methodNotFound && code !== CODE.invalidParams;
    },
  );
};

/** Resolves once the stream is open, or known not to exist. `gap` is called when it breaks, and when it is back. */
export function followEvents(session: Session, gap: () => void): Promise<void> {
  const first = Promise.withResolvers<void>();
  const feed = session.connection.modern ? modernFeed : legacyFeed;
  const run = async (): Promise<void> => {
    for (let failures = 0; !session.connection.failure;) {
      const startedAt = Date.now();
      const again = await feed(session, failures === 0 ? first.resolve : gap);
      first.resolve();
      if (!again || session.connection.failure) return;
      gap();
      failures = failuresAfter(failures, startedAt);
      await sleep(backoffMs(failures), undefined, { ref: false });
    }
  };
  void run();
  return Promise.race([first.promise, sleep(500)]);
}
