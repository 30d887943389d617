// The one way from a caller to a backend, for every method and transport. A call passes these filters in order.
import type { RawObject } from '../../json/raw.ts';
import type { Call } from '../../mcp/protocol/call.ts';
import type { Gate } from '../approvals/gate.ts';
import type { Principal } from '../auth/principal.ts';
import type { CombinedCatalogue } from '../catalogue/combined.ts';
import type { Links } from '../catalogue/links.ts';
import type { Connections } from '../connections/connections.ts';
import type { RecentCalls } from '../console/recent-calls.ts';
import type { Guard } from '../guardrails/guard.ts';
import { actingWorkspace } from './acting.ts';
import { runFilters, type CallContext, type Filter } from './context.ts';
import { approval } from './filters/approval.ts';
import { audit, auditSending, type AuditOptions } from './filters/audit.ts';
import { bareNames } from './filters/bare-names.ts';
import { credentials } from './filters/credentials.ts';
import { deadline } from './filters/deadline.ts';
import { exposeUris } from './filters/expose-uris.ts';
import { extensions } from './filters/extensions.ts';
import { fixedArguments } from './filters/fixed-arguments.ts';
import { forwardIdentity } from './filters/forward-identity.ts';
import { grantedResources } from './filters/granted-resources.ts';
import { dryRun, guardrails, guardResults } from './filters/guardrails.ts';
import { answerLists } from './filters/lists.ts';
import { ownUris } from './filters/own-uris.ts';
import type { RateLimits } from './filters/rate-limit.ts';
import { redactMessages } from './filters/redact-messages.ts';
import { resolve, route } from './filters/resolve.ts';
import { suggestNames } from './filters/suggest-names.ts';
import { awaitTasks, deferredResults, sealTasks } from './filters/tasks.ts';
import type { Windows } from './filters/windows.ts';

export type Chain = (principal: Principal, combined: CombinedCatalogue, call: Call) => Promise<RawObject>;

interface ChainParts {
  auditing: AuditOptions;
  recentCalls: RecentCalls;
  connections: Connections;
  guard: Guard;
  gate: Gate;
  rateLimits: RateLimits;
  windows: Windows;
  links: Links;
  signingKey: () => string;
}

export function createChain(parts: ChainParts): Chain {
  const { auditing, recentCalls, connections, guard, gate, rateLimits, windows, links, signingKey } = parts;
  const filters: Filter[] = [
    recentCalls.filter,
    audit(auditing),
    answerLists,
    suggestNames,
    extensions([deadline, windows.filter, guardResults(guard), forwardIdentity, redactMessages(guard)]),
    bareNames,
    sealTasks(signingKey),
    route,
    deadline,
    windows.filter,
    credentials(connections),
    resolve,
    rateLimits.filter,
    ownUris,
    fixedArguments,
    dryRun(guard),
    deferredResults([exposeUris, guardResults(guard)]),
    exposeUris,
    grantedResources,
    guardrails(guard),
    approval(gate, guard),
    forwardIdentity,
    auditSending,
    redactMessages(guard),
    awaitTasks,
  ];

  return function chain(principal, combined, call) {
    const invoke = (inner: Call): Promise<RawObject> => chain(principal, combined, inner);
    const granted = actingWorkspace(combined, call, links);
    // The first filters set the rest of the context.
    const keys = { owner: granted.caller, ownerUid: granted.workspace.uid, quotaKey: granted.caller };
    const context = { principal, combined, granted, call: { ...call, ...keys }, invoke, links } as CallContext;
    return runFilters(filters, context, () => context.backend.call(context));
  };
}
