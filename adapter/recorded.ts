// Gives each of the adapter's calls its spans and metrics.
import type { RawObject } from '../json/raw.ts';
import type { Call } from '../mcp/protocol/call.ts';
import { RpcError } from '../mcp/protocol/errors.ts';
import { isToolCall } from '../mcp/protocol/methods.ts';
import type { Caller } from '../mcp/server/caller.ts';
import { endOf, startOf, traced } from '../mcp/trace.ts';
import { CallRecord } from '../telemetry/calls.ts';
import type { Logger } from '../telemetry/log.ts';

export function recorded(caller: Caller, log: Logger): Caller {
  const { service, quotaKey: workspace } = caller;
  const call = async (one: Call): Promise<RawObject> => {
    const record = new CallRecord({ log, audit: false }, { ...startOf(one), workspace });
    const { name } = one.params;
    if (isToolCall(one) && typeof name === 'string' && service.tool(name)) record.resolved({ name });
    try {
      const result = await service.call({ ...one, meta: traced(one, record.dispatch('stdio')) });
      record.end(endOf(result));
      return result;
    } catch (error) {
      record.end(endOf(RpcError.from(error)));
      throw error;
    }
  };
  return { ...caller, service: { ...service, call } };
}
