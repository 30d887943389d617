// Answers the requests that a legacy server sends to its client, or passes them to the caller.
import { isObject } from '../../../json/exact.ts';
import { joinParts } from '../../../json/parts.ts';
import { RawObject } from '../../../json/raw.ts';
import { lackedCapability, type ServerRequest } from '../../protocol/call.ts';
import { Cancellation } from '../../protocol/cancellation.ts';
import { encodeError, encodeResult } from '../../protocol/encode.ts';
import { CODE, RpcError, methodNotFound } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import type { Pending } from './pending.ts';

/** The call that a question belongs to, or the reason why that cannot be known. */
type Cause = Pending | RpcError | undefined;

const QUESTIONS = ['elicitation/create', 'sampling/createMessage', 'roots/list'];

async function putToCaller(question: ServerRequest, cause: Cause, withdrawn: Cancellation): Promise<unknown> {
  if (cause instanceof RpcError) throw cause;
  if (!cause?.call.ask) throw new RpcError(CODE.invalidRequest, 'No call is running whose caller could answer this');
  const lacked = lackedCapability(cause.call.client.capabilities, question);
  if (lacked) {
    if (question.method !== 'roots/list') cause.lacked = lacked;
    throw new RpcError(CODE.methodNotFound, `The client does not support ${question.method}`);
  }
  if (cause.openQuestions >= LIMITS.questionsAtOnce) throw new RpcError(CODE.overloaded, 'Too many open questions');
  cause.openQuestions++;
  if (question.method === 'elicitation/create') cause.waitingSince = performance.now();
  try {
    return await withdrawn.race(cause.call.ask(question, withdrawn));
  } finally {
    cause.openQuestions--;
    cause.waitingSince = undefined;
  }
}

async function answerOf(question: ServerRequest, cause: Cause, withdrawn: Cancellation): Promise<unknown> {
  if (question.method === 'ping') return {};
  if (!QUESTIONS.includes(question.method)) throw methodNotFound(question.method);
  const answer = putToCaller(question, cause, withdrawn);
  // Cortex declared roots on every caller's behalf, so a caller without roots must not break the server.
  return question.method === 'roots/list' && !(cause instanceof RpcError)
    ? answer.catch(() => ({ roots: [] }))
    : answer;
}

export class ServerRequests {
  readonly #open = new Map<string, { cause: Cause; withdrawn: Cancellation }>();
  readonly #send: (body: string) => void;

  constructor(send: (body: string) => void) {
    this.#send = send;
  }

  async answer(id: string, question: ServerRequest, cause: Cause): Promise<void> {
    const withdrawn = new Cancellation();
    this.#open.set(id, { cause, withdrawn });
    const outcome = await answerOf(question, cause, withdrawn).catch((error: unknown) => RpcError.from(error));
    if (this.#open.delete(id)) this.reply(id, outcome);
  }

  reply(id: string, outcome: unknown): void {
    if (outcome instanceof RpcError) return this.#send(encodeError(id, outcome));
    this.#send(joinParts(encodeResult(id, RawObject.of(isObject(outcome) ? outcome : {}))).toString());
  }

  /** The server no longer wants an answer. */
  withdraw(id: string): void {
    this.#open.get(id)?.withdrawn.cancel();
    this.#open.delete(id);
  }

  /** The call has ended, so its caller will answer nothing more. */
  endFor(call: Pending): void {
    for (const { cause, withdrawn } of this.#open.values()) if (cause === call) withdrawn.cancel();
  }
}
