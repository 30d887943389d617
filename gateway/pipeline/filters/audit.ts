// Gives each call its audit lines, its spans and its metrics, however it ends.
import { isObject } from '../../../json/exact.ts';
import type { RawObject } from '../../../json/raw.ts';
import { CODE, RpcError } from '../../../mcp/protocol/errors.ts';
import { isToolCall } from '../../../mcp/protocol/methods.ts';
import { endOf, startOf } from '../../../mcp/trace.ts';
import { labelOf } from '../../../routes/person.ts';
import { CallRecord, type Who } from '../../../telemetry/calls.ts';
import type { Logger } from '../../../telemetry/log.ts';
import { UNKNOWN_NAME } from '../../../telemetry/pretty.ts';
import { redactedArguments } from '../../audit/arguments.ts';
import { causeOf } from '../../audit/cause.ts';
import type { Backend } from '../../backends/backend.ts';
import { exposedList } from '../../catalogue/exposed-list.ts';
import { serverOfName } from '../../catalogue/names.ts';
import type { CallContext, Filter } from '../context.ts';
import { NotFound } from '../subject.ts';

export interface AuditOptions {
  log: Logger;
  /** Every server, granted or not. */
  backends: ReadonlyMap<string, Backend>;
  withArguments: () => boolean;
  /** Whether a line says why its call failed. */
  withCauses: boolean;
}

function whoIs({ principal: { person, oauthClient, source }, call: { client } }: CallContext): Who {
  const name =
    isObject(client.info) && typeof client.info.name === 'string' ? client.info.name.slice(0, 64) : undefined;
  return {
    person: person && labelOf(person),
    sub: person?.subject,
    client: name,
    oauthClient,
    address: source?.address,
    via: source?.via,
  };
}

/** Only a name that exists is recorded, because a caller's own text could be anything, a secret included. */
function existing(
  { backends }: AuditOptions,
  { granted }: CallContext,
  { subject: { kind, name } }: NotFound,
): { server?: string; name?: string } {
  const backend = backends.get(granted.only ?? serverOfName(name));
  if (!backend || kind === 'resources') return { server: backend?.name };
  const bare = granted.federated ? name.slice(backend.name.length + 1) : name;
  const catalogue = backend.logins?.catalogueOf(granted.caller) ?? backend.catalogue;
  const hidden = catalogue.list(kind).entries.has(bare) ? bare : undefined;
  return {
    server: backend.name,
    name: exposedList(backend, kind, granted.caller).find(name, granted.federated)?.name ?? hidden,
  };
}

/** The caller is not told whether the name exists, but the audit is. */
function whyNotFound(options: AuditOptions, context: CallContext, error: NotFound): string {
  const named = existing(options, context, error);
  if (named.server) context.record.resolved(named);
  return (error.subject.kind === 'resources' ? named.server : named.name) === undefined ? UNKNOWN_NAME : 'grant';
}

export const audit =
  (options: AuditOptions): Filter =>
  async (context, next) => {
    const { call, granted } = context;
    const given = isToolCall(call) && options.withArguments() ? redactedArguments(call.params.arguments) : undefined;
    const start = { ...startOf(call), workspace: granted.workspace.name, who: whoIs(context), arguments: given };
    const record = (context.record = new CallRecord({ log: options.log, audit: true }, start));
    const cause = (answer: RawObject | RpcError): string | undefined =>
      options.withCauses ? causeOf(answer, context.backend) : undefined;
    try {
      const result = await next();
      record.end(endOf(result), cause(result));
      return result;
    } catch (thrown) {
      const error = RpcError.from(thrown);
      const deniedBy =
        error instanceof NotFound
          ? whyNotFound(options, context, error)
          : error.code === CODE.rateLimited && 'rateLimit';
      if (deniedBy) record.decided('denied', deniedBy);
      record.end(deniedBy ? { outcome: 'denied' } : endOf(error), deniedBy === 'grant' ? undefined : cause(error));
      throw thrown;
    }
  };

/** Stands after the guardrails, so that only a call that is really sent gets this line. */
export const auditSending: Filter = ({ call, record, backend }, next) =>
  isToolCall(call) && backend.route ? record.sending().then(next) : next();
