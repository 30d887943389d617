// Asks the server's processors and the sidecar about the request, and then about the result.
import type { JsonObject } from '../../../json/exact.ts';
import { RawObject } from '../../../json/raw.ts';
import { CODE, RpcError } from '../../../mcp/protocol/errors.ts';
import { isToolCall } from '../../../mcp/protocol/methods.ts';
import type { ServerRoute } from '../../../routes/table.ts';
import type { DryRun } from '../../console/shapes.ts';
import type { Guard } from '../../guardrails/guard.ts';
import type { Check, Denial } from '../../guardrails/verdicts.ts';
import { toolError, type CallContext, type Filter } from '../context.ts';
import { isGranted, subjectOf } from '../subject.ts';

const NOT_GRANTED: Denial = {
  kind: 'denied',
  by: 'grant',
  message: 'A guardrail turned this call into one that the workspace was not granted.',
};

/** A denied tool call is a result, so that the model reads the reason and can change course. */
export function refuse({ call, record }: CallContext, refusal: Denial): RawObject {
  record.decided(refusal.kind, refusal.by);
  record.end({ outcome: refusal.kind === 'denied' ? 'denied' : 'error' });
  if (refusal.kind === 'failed') throw new RpcError(CODE.unavailable, refusal.message);
  if (isToolCall(call)) return toolError(refusal.message);
  throw new RpcError(CODE.denied, refusal.message, refusal.data);
}

export function checkOf(
  { principal: { person }, granted, backend, call, record }: CallContext,
  route: ServerRoute,
): Check {
  const [{ method, params, cancellation }, { workspace }] = [call, granted];
  const toolNamed = (name: string): JsonObject | undefined => granted.findOwn(backend, 'tools', name)?.entry;
  return { route, workspace, person, method, params, toolNamed, traceparent: record.traceparent, cancellation };
}

async function checkedResult(guard: Guard, context: CallContext, check: Check, result: RawObject): Promise<RawObject> {
  const response = await context.call.cancellation.race(guard.response(check, result.toBuffer()));
  if (response.kind !== 'pass') return refuse(context, response);
  if (response.result) context.record.decided('rewritten', response.by);
  return response.result ? RawObject.scan(response.result) : result;
}

export const guardrails =
  (guard: Guard): Filter =>
  async (context, next) => {
    const { granted, backend, call, record, toolOfTask } = context;
    if (!backend.route) return next();
    const check = checkOf(context, backend.route);

    const request = await call.cancellation.race(guard.request(check));
    if (request.kind !== 'pass') return refuse(context, request);
    if (request.params) {
      record.decided('rewritten', request.by);
      const stillGranted =
        toolOfTask !== undefined || isGranted(granted, backend, subjectOf(check.method, request.params));
      if (!stillGranted) return refuse(context, NOT_GRANTED);
      call.params = request.params;
    }
    call.headers = request.headers;
    context.asks = request.asks;

    const result = await next();
    return guard.readsResult(check.route, check.method, check.workspace)
      ? checkedResult(guard, context, check, result)
      : result;
  };

/** For a result whose request was checked earlier, or has nothing to be checked for. */
export const guardResults =
  (guard: Guard): Filter =>
  async (context, next) => {
    const { route } = context.backend;
    if (!route || !guard.readsResult(route, context.call.method, context.granted.workspace)) return next();
    return checkedResult(guard, context, checkOf(context, route), await next());
  };

/** Ends a dry run with what the rules would decide. Processors are not asked, since they may act on what they are told. */
export const dryRun =
  (guard: Guard): Filter =>
  async (context, next) => {
    const [{ call, record }, { route }] = [context, context.backend];
    if (!call.dryRun || !route) return next();
    const verdict = await guard.rules(checkOf(context, route));
    record.end({ outcome: 'cancelled', errorType: 'dry_run' });
    if (verdict.kind === 'failed') throw new RpcError(CODE.unavailable, verdict.message);
    const rules = verdict.kind === 'denied' ? [{ by: verdict.by, message: verdict.message }] : (verdict.asks ?? []);
    const decision = verdict.kind === 'denied' ? 'denied' : rules.length > 0 ? 'needs approval' : 'allowed';
    const processors = (route.guardrails.processors ?? []).map(({ address }) => address);
    return RawObject.of({ decision, rules, processors } satisfies DryRun);
  };
