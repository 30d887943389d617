// Puts the `inputRequests` of a modern result to a caller who expects its questions in mid-call.
import { randomUUID } from 'node:crypto';
import { isObject, type JsonObject } from '../../json/exact.ts';
import { lackedCapability, objectAt, type Call } from './call.ts';
import { CODE, RpcError } from './errors.ts';
import { LIMITS } from './limits.ts';

/** The modern era has no way to answer with an error, but most questions can be declined. */
const DECLINED = new Map<string, JsonObject>([
  ['elicitation/create', { action: 'cancel' }],
  ['roots/list', { roots: [] }],
]);

async function answer(call: Call, request: unknown): Promise<unknown> {
  const method = String(isObject(request) ? request.method : '');
  const params = objectAt(request, 'params') ?? {};
  const question = { method, params: params.mode === 'url' ? { elicitationId: randomUUID(), ...params } : params };
  const requiredCapabilities = lackedCapability(call.client.capabilities, question);
  if (requiredCapabilities || !call.ask) {
    const message = `The server needs a client that can answer ${method} for this`;
    throw new RpcError(CODE.missingCapability, message, { requiredCapabilities });
  }
  return call.ask(question, call.cancellation).catch((error: unknown) => {
    if (call.cancellation.reason || !DECLINED.has(method)) throw error;
    return DECLINED.get(method);
  });
}

/** Gives the `inputResponses`. `round` counts the call's earlier rounds. */
export async function answerAll(call: Call, requests: [string, unknown][], round: number): Promise<JsonObject> {
  if (round >= LIMITS.questionRounds || requests.length > LIMITS.questionsAtOnce) {
    const limit = `${LIMITS.questionRounds} rounds of ${LIMITS.questionsAtOnce} questions`;
    throw new RpcError(CODE.overloaded, `The server asks for more than the limit of ${limit}`);
  }
  const answers = requests.map(async ([key, request]) => [key, await answer(call, request)] as const);
  return Object.fromEntries(await Promise.all(answers));
}
