// Cancels a call that runs past its server's `timeout`.
import { CODE, RpcError } from '../../../mcp/protocol/errors.ts';
import type { Filter } from '../context.ts';

export const deadline: Filter = async ({ backend: { route }, call }, next) => {
  if (!route) return next();
  using _timer = setTimeout(() => {
    const message = `Server "${route.name}" did not answer within its timeout of ${route.timeoutMs / 1000}s`;
    call.cancellation.cancel(new RpcError(CODE.timeout, message));
  }, route.timeoutMs);
  return await next();
};
