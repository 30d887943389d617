// The error of a call that needs a login. All of it is in `data`, so that it survives the way from another replica.
import { isObject } from '../../json/exact.ts';
import type { Challenge } from '../../mcp/client/challenge.ts';
import { CODE, RpcError } from '../../mcp/protocol/errors.ts';

const REASON = 'LoginRequired';

export function loginRequired({ status, scope, resourceMetadata }: Challenge = { status: 401 }): RpcError {
  return new RpcError(CODE.unavailable, 'it needs a login', { reason: REASON, status, scope, resourceMetadata });
}

export function demandIn(error: unknown): Challenge | undefined {
  if (!(error instanceof RpcError) || !isObject(error.data) || error.data.reason !== REASON) return undefined;
  const { status, scope, resourceMetadata } = error.data;
  const text = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);
  return { status: status === 403 ? 403 : 401, scope: text(scope), resourceMetadata: text(resourceMetadata) };
}
