// A legacy server asks its questions in mid-call, and a modern client expects the call to end and be repeated with the
// answers. So the call is suspended here between the client's requests, and runs only once.
import type { JsonObject } from '../../../json/exact.ts';
import { RawObject } from '../../../json/raw.ts';
import type { Notification, ServerRequest } from '../../protocol/call.ts';
import { Cancellation } from '../../protocol/cancellation.ts';
import { CODE, RpcError } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import { OpenQuestions } from '../../protocol/open-questions.ts';

export type Outcome = RawObject | RpcError;

/** One HTTP request of the client's. A call that asks nothing has one. */
export interface Exchange {
  notify(notification: Notification): void;
  finish(outcome: Outcome): void;
}

/** Questions that a server sends together should reach the client in one round. */
const GATHER_MS = 15;

export class ResumableCall {
  readonly cancellation = new Cancellation();
  readonly #suspend: () => string;
  #exchange: Exchange | undefined;
  #questions: OpenQuestions | undefined;
  #outcome: Outcome | undefined;

  constructor(exchange: Exchange, suspend: () => string) {
    this.#exchange = exchange;
    this.#suspend = suspend;
  }

  notify(notification: Notification): void {
    this.#exchange?.notify(notification);
  }

  ask(question: ServerRequest, withdrawn: Cancellation): Promise<unknown> {
    setTimeout(() => this.#advance(), GATHER_MS);
    return (this.#questions ??= new OpenQuestions()).ask(question, withdrawn);
  }

  settle(outcome: Outcome): void {
    this.#outcome = outcome;
    this.#advance();
  }

  /** Questions that are left unanswered are asked again. */
  resume(exchange: Exchange, answers: JsonObject): void {
    this.#exchange = exchange;
    this.#questions?.answer(answers);
    this.#advance();
  }

  #advance(): void {
    const exchange = this.#exchange;
    if (!exchange || (!this.#outcome && !this.#questions?.size)) return;
    this.#exchange = undefined;
    // The caller's connection holds on to this call until its next request, and must not hold a large result too.
    const outcome = this.#outcome;
    this.#outcome = undefined;
    if (outcome) return exchange.finish(outcome);
    const inputRequests = this.#questions?.all;
    exchange.finish(RawObject.of({ resultType: 'input_required', inputRequests, requestState: this.#suspend() }));
  }
}

export class SuspendedCalls {
  readonly #byState = new Map<string, { call: ResumableCall; binding: string; expiry: NodeJS.Timeout }>();

  /** The state must be random. It works once, and only for the same `binding`: the caller and what it called. */
  suspend(call: ResumableCall, state: string, binding: string): string {
    const unanswered = new RpcError(CODE.timeout, "Nobody answered the server's question");
    const expiry = setTimeout(() => this.take(state, () => true)?.cancellation.cancel(unanswered), LIMITS.answerMs);
    this.#byState.set(state, { call, binding, expiry: expiry.unref() });
    return state;
  }

  cancelAll(): void {
    for (const state of this.#byState.keys()) this.take(state, () => true)?.cancellation.cancel();
  }

  take(state: string, owns: (binding: string) => boolean): ResumableCall | undefined {
    const suspended = this.#byState.get(state);
    if (!suspended || !owns(suspended.binding)) return undefined;
    this.#byState.delete(state);
    clearTimeout(suspended.expiry);
    return suspended.call;
  }
}
