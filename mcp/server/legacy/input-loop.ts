// A modern server ends a call to ask its questions, and a legacy client expects them in mid-call. So the call is
// repeated here, with the client's answers, until it is complete.
import { randomUUID } from 'node:crypto';
import { isObject, type JsonObject } from '../../../json/exact.ts';
import type { RawObject } from '../../../json/raw.ts';
import { lackedCapability, objectAt, type Call, type Service } from '../../protocol/call.ts';
import { CODE, RpcError } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';

/** A round with no question is the server asking to be called again. */
const POLL_MS = 250;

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

export async function runInputLoop(service: Service, call: Call): Promise<RawObject> {
  let result = await service.call(call);
  for (let round = 0; result.get('resultType') === 'input_required'; round++) {
    const requests = Object.entries(result.object('inputRequests')?.parse() ?? {});
    if (round >= LIMITS.questionRounds || requests.length > LIMITS.questionsAtOnce) {
      const limit = `${LIMITS.questionRounds} rounds of ${LIMITS.questionsAtOnce} questions`;
      throw new RpcError(CODE.overloaded, `The server asks for more than the limit of ${limit}`);
    }
    if (requests.length === 0) await call.cancellation.sleep(POLL_MS);
    const answers = await Promise.all(
      requests.map(async ([key, request]) => [key, await answer(call, request)] as const),
    );
    const inputResponses = answers.length > 0 ? Object.fromEntries(answers) : undefined;
    const params = { ...call.params, inputResponses, requestState: result.get('requestState') };
    result = await service.call({ ...call, params });
  }
  return result;
}
