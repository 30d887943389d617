import type { RawObject } from '../json/raw.ts';
import type { Call } from '../mcp/protocol/call.ts';
import { RpcError } from '../mcp/protocol/errors.ts';
import type { Caller } from '../mcp/server/caller.ts';
import { beginRecord, endRecord, traced } from '../mcp/trace.ts';
import type { CallRecorder } from '../telemetry/calls.ts';

/** The same caller, with spans and metrics for each of its calls. */
export function recorded(caller: Caller, recorder: CallRecorder): Caller {
  const { service } = caller;
  const call = async (one: Call): Promise<RawObject> => {
    const record = beginRecord(recorder, one);
    const { name } = one.params;
    if (one.method === 'tools/call' && typeof name === 'string' && service.tool(name)) record.resolved({ name });
    try {
      const result = await service.call({ ...one, meta: traced(one, record.dispatch('stdio')) });
      endRecord(record, result);
      return result;
    } catch (error) {
      endRecord(record, RpcError.from(error));
      throw error;
    }
  };
  return { ...caller, service: { ...service, call } };
}
