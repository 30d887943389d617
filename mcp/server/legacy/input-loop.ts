// A modern server ends a call to ask its questions, and a legacy client expects them in mid-call. So the call is
// repeated here, with the client's answers, until it is complete.
import type { RawObject } from '../../../json/raw.ts';
import type { Call, Service } from '../../protocol/call.ts';
import { answerAll } from '../../protocol/input-requests.ts';

/** A round with no question is the server asking to be called again. */
const POLL_MS = 250;

export async function runInputLoop(service: Service, call: Call): Promise<RawObject> {
  let result = await service.call(call);
  for (let round = 0; result.get('resultType') === 'input_required'; round++) {
    const requests = Object.entries(result.object('inputRequests')?.parse() ?? {});
    const answers = await answerAll(call, requests, round);
    if (requests.length === 0) await call.cancellation.sleep(POLL_MS);
    const inputResponses = requests.length > 0 ? answers : undefined;
    const params = { ...call.params, inputResponses, requestState: result.get('requestState') };
    result = await service.call({ ...call, params });
  }
  return result;
}
