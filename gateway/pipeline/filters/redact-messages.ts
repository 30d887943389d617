// Redacts what a server says beside its result: progress, log lines, questions and errors.
import type { RawObject } from '../../../json/raw.ts';
import { RpcError } from '../../../mcp/protocol/errors.ts';
import { redacts } from '../../../routes/rules/levels.ts';
import type { ServerRoute } from '../../../routes/table.ts';
import type { Guard } from '../../guardrails/guard.ts';
import { Masking } from '../../guardrails/masking.ts';
import type { CallContext, Filter, Next } from '../context.ts';

async function redacted(context: CallContext, route: ServerRoute, guard: Guard, next: Next): Promise<RawObject> {
  const masking = new Masking(guard);
  const { granted, backend, call, record } = context;
  const { notify, ask, cancellation } = call;
  const source = { route, workspace: granted.workspace, traceparent: record.traceparent, cancellation };
  // A call that began with redaction keeps it, and one that began without it gains it when the spec does.
  const current = (): typeof source =>
    redacts(route, source.workspace)
      ? source
      : { ...source, route: backend.route ?? route, workspace: granted.workspace };
  call.notify = (notification) => masking.notify(current(), notification, notify);
  call.ask = ask && masking.asker(source, ask);
  try {
    const result = await next();
    await cancellation.race(masking.settled);
    return result;
  } catch (error) {
    throw cancellation.reason ?? (await cancellation.race(masking.error(source, RpcError.from(error))));
  }
}

export const redactMessages =
  (guard: Guard): Filter =>
  (context, next) => {
    const { route } = context.backend;
    // A subscription is always watched, because it may outlive the spec that had no redaction.
    const needed =
      route && (redacts(route, context.granted.workspace) || context.call.method === 'resources/subscribe');
    return needed ? redacted(context, route, guard, next) : next();
  };
