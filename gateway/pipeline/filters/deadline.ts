// Cancels a call that runs past its server's `timeout`.
import { CODE, RpcError } from '../../../mcp/protocol/errors.ts';
import type { Filter } from '../context.ts';

export const deadline: Filter = async (context, next) => {
  const [{ route }, { cancellation }] = [context.backend, context.call];
  if (!route) return next();
  const expire = (): void => {
    const message = `Server "${route.name}" did not answer within its timeout of ${route.timeoutMs / 1000}s`;
    cancellation.cancel(new RpcError(CODE.timeout, message));
  };
  let timer = setTimeout(expire, route.timeoutMs);
  context.outsideDeadline = (work) => {
    clearTimeout(timer);
    return work().finally(() => (timer = setTimeout(expire, route.timeoutMs)));
  };
  try {
    return await next();
  } finally {
    clearTimeout(timer);
  }
};
