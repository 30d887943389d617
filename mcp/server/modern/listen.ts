// `subscriptions/listen`: the modern stream of changes.
import { setTimeout as sleep } from 'node:timers/promises';
import { RawObject } from '../../../json/raw.ts';
import { parseExact } from '../../../json/exact.ts';
import { objectAt, type Call, type Notification, type Service } from '../../protocol/call.ts';
import { invalidParams, CODE, Refusal } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import { LISTS, LIST_KINDS, changeFilterOf, changeMethodOf } from '../../protocol/lists.ts';
import { ACKNOWLEDGED } from '../../client/session/subscriptions.ts';
import { isExtension } from '../../protocol/methods.ts';
import { META, RELAY } from '../../protocol/versions.ts';
import { Cancellation } from '../../protocol/cancellation.ts';
import type { RequestContext } from '../caller.ts';

function wantedUris(uris: unknown = []): string[] {
  if (!Array.isArray(uris) || !uris.every((uri) => typeof uri === 'string')) {
    throw invalidParams('"resourceSubscriptions" must be a list of URIs');
  }
  if (uris.length > LIMITS.subscriptionsPerStream) {
    throw invalidParams(`One stream can subscribe to at most ${LIMITS.subscriptionsPerStream} resources`);
  }
  return [...new Set(uris)];
}

/** A server that is slow to subscribe, or is waking, holds up the stream for no longer than this. */
const ACKNOWLEDGE_MS = 2000;

/** Returns the URIs that were not refused. Each has its own cancellation, so that one that times out takes no other. */
async function subscribeAll(service: Service, call: Call, uris: string[]): Promise<string[]> {
  const accepted = new Set(uris);
  const subscribe = async (uri: string): Promise<unknown> => {
    const cancellation = new Cancellation();
    call.cancellation.on(() => cancellation.cancel());
    return service.call({ ...call, method: 'resources/subscribe', params: { uri }, cancellation });
  };
  const answered = Promise.all(uris.map((uri) => subscribe(uri).catch(() => accepted.delete(uri))));
  await Promise.race([answered, sleep(ACKNOWLEDGE_MS, undefined, { ref: false })]);
  return [...accepted];
}

/** Notifies until the call is cancelled, and then gives the result that ends the stream gracefully. */
export async function listen({ caller, writer, inFlight }: RequestContext, call: Call): Promise<RawObject> {
  const { service } = caller;
  if (!writer.canStream) throw new Refusal(406, CODE.invalidRequest, 'To listen, accept text/event-stream');
  inFlight.keepOpen(writer, () => call.cancellation.cancel());
  const filter = objectAt(call.params, 'notifications');
  if (!filter) throw invalidParams('"notifications" must say what to listen for');
  const uris = wantedUris(filter.resourceSubscriptions);
  const { capabilities } = service.describe();
  const kinds = LIST_KINDS.filter(
    (kind) => filter[changeFilterOf(kind)] === true && capabilities[LISTS[kind].capability],
  );
  const everyone =
    filter[RELAY.everyone] === true && objectAt(capabilities, 'experimental')?.[RELAY.capability] !== undefined;
  const methods = [...kinds.map(changeMethodOf), ...(everyone ? ['notifications/message', RELAY.session] : [])];

  const tag = { [META.subscription]: parseExact(call.id ?? 'null') };
  const send = ({ method, params }: Notification): void =>
    call.notify({ method, params: { ...params, _meta: { ...objectAt(params, '_meta'), ...tag } } });
  // Nothing may come before the acknowledgement.
  let early: Notification[] | undefined = [];
  const notify = (notification: Notification): void => (early ? void early.push(notification) : send(notification));

  const wanted = ({ method }: Notification): boolean => methods.includes(method) || (everyone && isExtension(method));
  service.watch((one) => wanted(one) && notify(one), call.cancellation, { everyone });
  const honoured = await subscribeAll(service, { ...call, notify, ask: undefined }, uris);
  const notifications = Object.fromEntries(kinds.map((kind) => [changeFilterOf(kind), true]));
  const resourceSubscriptions = honoured.length > 0 ? honoured : undefined;
  send({ method: ACKNOWLEDGED, params: { notifications: { ...notifications, resourceSubscriptions } } });
  for (const notification of early) send(notification);
  early = undefined;

  await new Promise((resolve) => call.cancellation.on(resolve));
  return RawObject.of({ _meta: tag });
}
