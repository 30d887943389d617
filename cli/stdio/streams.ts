// The streams that stay open, and that the bridge opens again after the gateway has restarted.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseExact } from '../../json/exact.ts';
import { ACKNOWLEDGED } from '../../mcp/client/session/subscriptions.ts';
import { objectAt } from '../../mcp/protocol/call.ts';
import { RpcError } from '../../mcp/protocol/errors.ts';
import { LIST_KINDS, changeFilterOf, changeMethodOf } from '../../mcp/protocol/lists.ts';
import { messagesIn, type Link, type LinkRequest } from '../link/link.ts';
import { answerIn } from './messages.ts';

/** Sends one message to the client. */
export type Write = (message: Buffer | string) => Promise<void>;

const RETRY_MS = 1000;

/** This never starts a gateway, or it would take the port from a user who is restarting theirs. */
export async function keepOpen(until: AbortSignal, open: (again: boolean) => Promise<unknown>): Promise<void> {
  for (let again = false; !until.aborted; again = true) {
    await open(again).catch(() => {});
    await sleep(RETRY_MS, undefined, { ref: false });
  }
}

/** A modern client's `subscriptions/listen`, which to the client lasts until it cancels it. Gives the error if it is refused. */
export async function keepListening(
  link: Link,
  request: LinkRequest,
  stop: AbortController,
  write: Write,
): Promise<RpcError | undefined> {
  let acknowledged = false;
  let refusal: RpcError | undefined;
  async function pass(bytes: Buffer): Promise<void> {
    const answer = answerIn(bytes);
    // A result only says that this gateway is ending the stream.
    if (answer && (acknowledged || !answer.has('error'))) return;
    if (answer) {
      refusal = RpcError.fromWire(answer.get('error'));
      return stop.abort();
    }
    const message = parseExact(bytes) as { method?: string; params?: { _meta?: object } };
    if (message.method !== ACKNOWLEDGED) return write(bytes);
    if (!acknowledged) return ((acknowledged = true), write(bytes));
    // The lists may have changed while there was no stream.
    const honoured = objectAt(message.params, 'notifications');
    for (const method of new Set(LIST_KINDS.filter((kind) => honoured?.[changeFilterOf(kind)]).map(changeMethodOf)))
      await write(JSON.stringify({ jsonrpc: '2.0', method, params: { _meta: message.params?._meta } }));
  }
  await keepOpen(stop.signal, async () => {
    const reply = await link.send({ ...request, signal: stop.signal }, { mayLogIn: false });
    for await (const bytes of messagesIn(reply)) await pass(bytes);
  });
  return refusal;
}
