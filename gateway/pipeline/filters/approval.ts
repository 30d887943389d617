// Lets a call that a rule wants approved go on only once it is, and only if its caller may still make it.
import { isDeepStrictEqual } from 'node:util';
import type { RawObject } from '../../../json/raw.ts';
import { CODE, RpcError } from '../../../mcp/protocol/errors.ts';
import type { Match } from '../../../routes/rules/rules.ts';
import { StoreError } from '../../../store/store.ts';
import type { Gate, Outcome, Request } from '../../approvals/gate.ts';
import { approversOf } from '../../approvals/records.ts';
import type { Guard } from '../../guardrails/guard.ts';
import type { Denial } from '../../guardrails/verdicts.ts';
import type { CallContext, Filter, Next } from '../context.ts';
import { checkOf, refuse } from './guardrails.ts';

function requestOf({ principal: { person, project }, granted, backend, call }: CallContext, needs: Match[]): Request {
  const { name: workspace, uid: workspaceUid } = granted.workspace;
  const [tool, given] = [String(call.params.name), JSON.stringify(call.params.arguments ?? {})];
  // The same call does something else in another project.
  const caller = JSON.stringify([granted.caller, workspaceUid, project, call.roots]);
  return { caller, person, workspace, workspaceUid, project, server: backend.name, tool, arguments: given, needs };
}

/** The wait may have been long, and the grants or the rules may have changed in it. */
async function newObstacle(guard: Guard, context: CallContext, { tool, needs }: Request): Promise<Denial | undefined> {
  const { principal, granted, backend } = context;
  const isGranted = granted.backend(backend.name) === backend && granted.findOwn(backend, 'tools', tool);
  if (!isGranted || !principal.isValid() || !backend.route)
    return { kind: 'denied', by: 'grant', message: 'This call was approved, but is no longer granted.' };
  const verdict = await guard.rules(checkOf(context, backend.route));
  if (verdict.kind !== 'pass') return verdict;
  const added = verdict.asks?.find((ask) => !needs.some((need) => isDeepStrictEqual(need, ask)));
  return (
    added && {
      kind: 'denied',
      by: added.by,
      message: 'This call did not run, since its rules changed while it waited. Make it again.',
    }
  );
}

async function outcomeOf(gate: Gate, context: CallContext, request: Request): Promise<Outcome> {
  const { call, outsideDeadline = (work) => work() } = context;
  return outsideDeadline(() => gate.pass(request, call)).catch((error: unknown) => {
    if (!(error instanceof StoreError)) throw error;
    throw new RpcError(CODE.unavailable, `This call needs approval, and has not run: ${error.message}`);
  });
}

async function onceApproved(gate: Gate, guard: Guard, context: CallContext, next: Next): Promise<RawObject> {
  const { asks: needs = [] } = context;
  const [request, askedBy] = [requestOf(context, needs), needs.map(({ by }) => by).join(', ')];
  const { kind, approval, isStored, message = '' } = await outcomeOf(gate, context, request);
  const decidedBy = kind === 'approved' ? approversOf(approval) : approval.deniedBy;
  context.record.asked({ askedBy, approval: isStored ? approval.id : undefined, decidedBy });
  if (kind !== 'approved') return refuse(context, { kind: 'denied', by: askedBy, message });
  const obstacle = await newObstacle(guard, context, request);
  if (obstacle) return refuse(context, obstacle);
  if (context.call.cancellation.reason) throw context.call.cancellation.reason;
  const result = await next();
  if (result.get('resultType') === 'input_required')
    await gate.carryOver(request, approval, result.get('requestState'));
  return result;
}

export const approval =
  (gate: Gate, guard: Guard): Filter =>
  (context, next) =>
    context.asks?.length ? onceApproved(gate, guard, context, next) : next();
