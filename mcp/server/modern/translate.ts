// What a modern client is told, whichever era the server speaks.
import { isObject, type JsonObject } from '../../../json/exact.ts';
import { RawObject } from '../../../json/raw.ts';
import { lackedCapability, type Call } from '../../protocol/call.ts';
import { CODE, Refusal, RpcError } from '../../protocol/errors.ts';
import { methodOf } from '../../protocol/methods.ts';
import { META } from '../../protocol/versions.ts';

const STATUS_OF = new Map<number, number>([
  [CODE.methodNotFound, 404],
  [CODE.headerMismatch, 400],
  [CODE.missingCapability, 400],
  [CODE.unsupportedVersion, 400],
]);

export const statusOf = (error: RpcError): number =>
  error instanceof Refusal ? error.status : (STATUS_OF.get(error.code) ?? 200);

export function upgradeResult(result: RawObject, method: string, serverInfo: JsonObject): RawObject {
  const _meta = (result.object('_meta') ?? RawObject.empty).with({ [META.serverInfo]: serverInfo });
  const fields: JsonObject = result.has('resultType') ? { _meta } : { resultType: 'complete', _meta };
  if (methodOf(method).cacheable && result.get('resultType') !== 'input_required') {
    // What a caller sees depends on its grants, so no cache may share it.
    Object.assign(fields, { ttlMs: result.get('ttlMs') ?? 0, cacheScope: 'private' });
  }
  return result.with(fields);
}

/** A legacy server refuses a call until its user has visited a URL. In the modern era that is a question. */
function visitRequired(error: RpcError, { client, params }: Call): RawObject | RpcError {
  const visits = isObject(error.data) && Array.isArray(error.data.elicitations) ? error.data.elicitations : [];
  const questions = visits.filter(isObject).map((visit) => ({
    method: 'elicitation/create',
    params: { ...visit, mode: 'url', elicitationId: undefined },
  }));
  const answers = Object.values(isObject(params.inputResponses) ? params.inputResponses : {});
  const declined = answers.some((answer) => isObject(answer) && answer.action !== 'accept');
  if (!questions[0] || declined) return new RpcError(CODE.denied, error.message, error.data);
  const requiredCapabilities = lackedCapability(client.capabilities, questions[0]);
  if (requiredCapabilities) return new RpcError(CODE.missingCapability, error.message, { requiredCapabilities });
  const inputRequests = Object.fromEntries(questions.map((question, at) => [`visit-${at + 1}`, question]));
  return RawObject.of({ resultType: 'input_required', inputRequests });
}

export function upgradeError(error: RpcError, call: Call): RawObject | RpcError {
  if (error.code === CODE.legacyUrlElicitation) return visitRequired(error, call);
  if (error.code !== CODE.legacyResourceNotFound) return error;
  return new RpcError(CODE.invalidParams, error.message, error.data ?? { uri: call.params.uri });
}
