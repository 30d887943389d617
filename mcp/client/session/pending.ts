// The requests that a connection has sent and that have no reply yet.
import { randomInt } from 'node:crypto';
import type { JsonObject } from '../../../json/exact.ts';
import type { RawObject } from '../../../json/raw.ts';
import type { Call } from '../../protocol/call.ts';
import { CODE, RpcError } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import { IdMap } from '../../protocol/id-map.ts';
import type { Sending } from '../transport/transport.ts';

export interface Pending {
  id: number;
  call: Call;
  sending: Sending;
  openQuestions: number;
  /** When the server last asked this call's user for input, unless it has had an answer of any kind since. */
  waitingSince: number | undefined;
  /** Set when the server asked for something that this caller cannot give. */
  lacked?: JsonObject;
  settle(outcome: RawObject | RpcError): void;
}

/** The longest gap between questions that one call sends without waiting for their answers. */
const TOGETHER_MS = 250;

const UNKNOWN_CALLER =
  'Cortex cannot tell which client this is for, because calls of several clients were running on this server at once. Try again when the others have ended';

const isOneClient = (calls: { clientId?: string }[]): boolean =>
  calls.length === 1 || calls.every(({ clientId }) => clientId !== undefined && clientId === calls[0]?.clientId);

export class PendingRequests extends IdMap<Pending> {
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
   * Finds the call for a question that does not name one, as over stdio. That is possible only while all the calls that
   * the server may be working on are one client's, and otherwise this returns the error to answer with.
   */
  asker(): Pending | RpcError | undefined {
    this.#forgetExpired();
    const calls = this.#working();
    const known = calls.length === 0 || isOneClient([...calls.map(({ call }) => call), ...this.#cancelled.values()]);
    return known ? calls.at(-1) : new RpcError(CODE.invalidRequest, UNKNOWN_CALLER);
  }

  /** Finds the request that waits for a legacy task's result, and with it for the task's questions. */
  waitingFor(taskId: unknown): Pending | undefined {
    return this.values().find(
      ({ call }) => call.ask && call.method === 'tasks/result' && call.params.taskId === taskId,
    );
  }

  /** Finds the call for a log line that does not name one. A line that could be several clients' is no call's. */
  logger(): Pending | undefined {
    const calls = this.#working();
    return isOneClient(calls.map(({ call }) => call)) ? calls.at(-1) : undefined;
  }

  /** A call that waits for its user's answer counts as stopped, once it has sent the questions that it asks together. */
  #working(): Pending[] {
    const calls = this.values().filter(({ call }) => call.ask);
    const running = calls.filter(({ waitingSince }) => waitingSince === undefined);
    if (running.length > 0) return running;
    const last = Math.max(...calls.map(({ waitingSince = 0 }) => waitingSince));
    return performance.now() - last < TOGETHER_MS ? calls.filter(({ waitingSince }) => waitingSince === last) : calls;
  }

  #forgetExpired(): void {
    for (const [id, { until }] of this.#cancelled) {
      if (until > Date.now()) return;
      this.#cancelled.delete(id);
    }
  }
}
