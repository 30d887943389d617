// The requests that a connection has sent and that have no reply yet.
import { randomInt } from 'node:crypto';
import type { JsonObject } from '../../json/exact.ts';
import type { RawObject } from '../../json/raw.ts';
import type { Call } from '../call.ts';
import { CODE, RpcError } from '../errors.ts';
import { LIMITS } from '../limits.ts';
import { Tickets } from '../tickets.ts';
import type { Sending } from './transport.ts';

export interface Pending {
  id: number;
  call: Call;
  sending: Sending;
  openQuestions: number;
  /** Set when the server asked for something that this caller cannot give. */
  lacked?: JsonObject;
  settle(outcome: RawObject | RpcError): void;
}

const unknownCaller = (): RpcError =>
  new RpcError(
    CODE.invalidRequest,
    'Cortex cannot tell which client this is for, because calls of several clients were running on this server at once. Try again when the others have ended',
  );

export class PendingRequests extends Tickets<Pending> {
  /** Callers' calls that were cancelled. A server need not stop such a call, and need not say when it has. */
  readonly #cancelled = new Map<number, { clientId: string | undefined; until: number }>();

  constructor() {
    // The ids start at random, so that a reply which a server merely quotes, from a server of its own, has none of them.
    super(randomInt(2 ** 20, 2 ** 29));
  }

  cancelled({ id, call }: Pending): void {
    this.#forgetExpired();
    if (call.ask) this.#cancelled.set(id, { clientId: call.clientId, until: Date.now() + LIMITS.cancelledCallMs });
  }

  /** A reply has come for a request that is no longer pending. */
  repliedLate(id: number): void {
    this.#cancelled.delete(id);
  }

  /**
   * Finds the call for a question or a log line that does not name one, as over stdio. That is possible only while all
   * the calls that the server may be running are one client's, and otherwise this returns the error to answer with.
   */
  soleCaller(): Pending | RpcError | undefined {
    this.#forgetExpired();
    const calls = this.values().filter(({ call }) => call.ask);
    const clients = [...calls.map(({ call }) => call), ...this.#cancelled.values()].map(({ clientId }) => clientId);
    const several = clients.length > 1 && clients.some((client) => client === undefined || client !== clients[0]);
    if (several && calls.length > 0) return unknownCaller();
    return calls.findLast(({ openQuestions }) => openQuestions === 0) ?? calls.at(-1);
  }

  #forgetExpired(): void {
    for (const [id, { until }] of this.#cancelled) {
      if (until > Date.now()) return;
      this.#cancelled.delete(id);
    }
  }
}
