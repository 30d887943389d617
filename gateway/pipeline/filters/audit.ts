// Gives each call its audit line, its spans and its metrics, however it ends.
import { CODE, RpcError } from '../../../mcp/protocol/errors.ts';
import { endOf, startOf } from '../../../mcp/trace.ts';
import { CallRecord } from '../../../telemetry/calls.ts';
import type { Logger } from '../../../telemetry/log.ts';
import type { Filter } from '../context.ts';
import { NotFound } from '../subject.ts';

export const audit =
  (log: Logger): Filter =>
  async (context, next) => {
    const start = { ...startOf(context.call), workspace: context.granted.workspace.name };
    const record = (context.record = new CallRecord({ log, audit: true }, start));
    try {
      const result = await next();
      record.end(endOf(result));
      return result;
    } catch (thrown) {
      const error = RpcError.from(thrown);
      const deniedBy = error instanceof NotFound ? 'grant' : error.code === CODE.rateLimited && 'rateLimit';
      if (deniedBy) record.decided('denied', deniedBy);
      record.end(deniedBy ? { outcome: 'denied' } : endOf(error));
      throw thrown;
    }
  };
