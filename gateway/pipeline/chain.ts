// The one way from a caller to a backend, for every method and transport. A call passes these filters in order.
import type { RawObject } from '../../json/raw.ts';
import type { Call } from '../../mcp/protocol/call.ts';
import type { Logger } from '../../telemetry/log.ts';
import { keysOf, type Principal } from '../auth/principal.ts';
import type { GrantedCatalogue } from '../catalogue/granted.ts';
import type { Guard } from '../guardrails/guard.ts';
import type { CallContext, Filter } from './context.ts';
import { audit } from './filters/audit.ts';
import { deadline } from './filters/deadline.ts';
import { exposeUris } from './filters/expose-uris.ts';
import { grantedResources } from './filters/granted-resources.ts';
import { guardrails } from './filters/guardrails.ts';
import { answerLists } from './filters/lists.ts';
import type { RateLimits } from './filters/rate-limit.ts';
import { redactMessages } from './filters/redact-messages.ts';
import { resolve, route } from './filters/resolve.ts';
import type { Windows } from './filters/windows.ts';

export type Chain = (principal: Principal, granted: GrantedCatalogue, call: Call) => Promise<RawObject>;

interface ChainParts {
  log: Logger;
  guard: Guard;
  rateLimits: RateLimits;
  windows: Windows;
}

export function createChain({ log, guard, rateLimits, windows }: ChainParts): Chain {
  const filters: Filter[] = [
    audit(log),
    answerLists,
    route,
    deadline,
    windows.filter,
    resolve,
    rateLimits.filter,
    exposeUris,
    grantedResources,
    guardrails(guard),
    redactMessages(guard),
  ];
  const runFrom = (at: number, context: CallContext): Promise<RawObject> =>
    filters[at]?.(context, () => runFrom(at + 1, context)) ?? context.backend.call(context);

  return function chain(principal, granted, call) {
    const invoke = (inner: Call): Promise<RawObject> => chain(principal, granted, inner);
    // The first filters set the rest of the context.
    return runFrom(0, { principal, granted, call: { ...call, ...keysOf(principal) }, invoke } as CallContext);
  };
}
