// Passes on the methods of extensions that Cortex does not know, at a server's own endpoint.
import { methodNotFound } from '../../../mcp/protocol/errors.ts';
import { isExtension } from '../../../mcp/protocol/methods.ts';
import { runFilters, type Filter } from '../context.ts';

/** Such a method names no tool, prompt or resource that Cortex could check, so it has filters of its own. */
export const extensions =
  (filters: Filter[]): Filter =>
  (context, next) => {
    const { granted, call, record } = context;
    if (!isExtension(call.method)) return next();
    const backend = granted.unrestricted;
    if (!backend) throw methodNotFound(call.method);
    context.backend = backend;
    record.resolved({ server: backend.name });
    return runFilters(filters, context, () => backend.call(context));
  };
