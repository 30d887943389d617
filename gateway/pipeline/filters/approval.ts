// Lets a call that a rule wants approved go on only once it is, and only if its caller may still make it.
import type { RawObject } from '../../../json/raw.ts';
import { CODE, RpcError } from '../../../mcp/protocol/errors.ts';
import type { Match } from '../../../routes/rules/rules.ts';
import { StoreError } from '../../../store/store.ts';
import type { Gate, Outcome, Request } from '../../approvals/gate.ts';
import { approversOf } from '../../approvals/records.ts';
import type { CallContext, Filter, Next } from '../context.ts';
import { refuse } from './guardrails.ts';

function requestOf({ principal: { person }, granted, backend, call }: CallContext, needs: Match[]): Request {
  const { name: workspace, uid } = granted.workspace;
  const asked = {
    server: backend.name,
    tool: String(call.params.name),
    arguments: JSON.stringify(call.params.arguments ?? {}),
  };
  return { caller: `${granted.caller} ${uid}`, person, workspace, ...asked, needs };
}

/** The wait may have been long, and the table may have changed in it. */
const isStillGranted = ({ principal, granted, backend }: CallContext, tool: string): boolean =>
  principal.isValid() &&
  granted.backend(backend.name) === backend &&
  granted.find(backend, 'tools', tool, false) !== undefined;

async function outcomeOf(gate: Gate, context: CallContext, request: Request): Promise<Outcome> {
  const { call, outsideDeadline = (work) => work() } = context;
  return outsideDeadline(() => gate.pass(request, call)).catch((error: unknown) => {
    if (!(error instanceof StoreError)) throw error;
    throw new RpcError(CODE.unavailable, `This call needs approval, and has not run: ${error.message}`);
  });
}

async function onceApproved(gate: Gate, context: CallContext, needs: Match[], next: Next): Promise<RawObject> {
  const [request, askedBy] = [requestOf(context, needs), needs.map(({ by }) => by).join(', ')];
  const { kind, approval, isStored, message = '' } = await outcomeOf(gate, context, request);
  const decidedBy = kind === 'approved' ? approversOf(approval) : approval.deniedBy;
  context.record.asked({ askedBy, approval: isStored ? approval.id : undefined, decidedBy });
  if (kind !== 'approved') return refuse(context, { kind: 'denied', by: askedBy, message });
  if (context.call.cancellation.reason) throw context.call.cancellation.reason;
  if (!isStillGranted(context, request.tool))
    return refuse(context, {
      kind: 'denied',
      by: 'grant',
      message: 'This call was approved, but is no longer granted.',
    });
  const result = await next();
  if (result.get('resultType') === 'input_required')
    await gate.carryOver(request, approval, result.get('requestState'));
  return result;
}

export const approval =
  (gate: Gate): Filter =>
  (context, next) =>
    context.asks?.length ? onceApproved(gate, context, context.asks, next) : next();
