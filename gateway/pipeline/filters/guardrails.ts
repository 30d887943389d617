// Asks the server's processors and the sidecar about the request, and then about the result.
import { RawObject } from '../../../json/raw.ts';
import { CODE, RpcError } from '../../../mcp/protocol/errors.ts';
import { isToolCall } from '../../../mcp/protocol/methods.ts';
import type { Guard } from '../../guardrails/guard.ts';
import type { Denial } from '../../guardrails/verdicts.ts';
import { toolError, type CallContext, type Filter } from '../context.ts';
import { isGranted, subjectOf } from '../subject.ts';

const NOT_GRANTED: Denial = {
  kind: 'denied',
  by: 'grant',
  message: 'A guardrail turned this call into one that the workspace was not granted.',
};

/** A denied tool call is a result, so that the model reads the reason and can change course. */
function refuse({ call, record }: CallContext, refusal: Denial): RawObject {
  record.decided(refusal.kind, refusal.by);
  record.end({ outcome: refusal.kind === 'denied' ? 'denied' : 'error' });
  if (refusal.kind === 'failed') throw new RpcError(CODE.unavailable, refusal.message);
  if (isToolCall(call)) return toolError(refusal.message);
  throw new RpcError(CODE.denied, refusal.message, refusal.data);
}

export const guardrails =
  (guard: Guard): Filter =>
  async (context, next) => {
    const { granted, backend, call, record } = context;
    const [{ route }, { method, params, cancellation }] = [backend, call];
    if (!route) return next();
    const { workspace } = granted;
    const check = { route, workspace, method, params, traceparent: record.traceparent, cancellation };

    const request = await cancellation.race(guard.request(check));
    if (request.kind !== 'pass') return refuse(context, request);
    if (request.params) {
      record.decided('rewritten', request.by);
      if (!isGranted(granted, backend, subjectOf(method, request.params))) return refuse(context, NOT_GRANTED);
      call.params = request.params;
    }
    call.headers = request.headers;

    const result = await next();
    if (!guard.readsResult(route, method)) return result;
    const response = await cancellation.race(guard.response(check, result.toBuffer()));
    if (response.kind !== 'pass') return refuse(context, response);
    if (response.result) record.decided('rewritten', response.by);
    return response.result ? RawObject.scan(response.result) : result;
  };
