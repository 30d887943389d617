// Answers the list methods from the catalogue, so that a list waits only for a server that has never been read.
import { kindListedBy } from '../../../mcp/protocol/methods.ts';
import { refuseCursor } from '../../../mcp/relay.ts';
import type { Filter } from '../context.ts';

export const answerLists: Filter = ({ call, combined }, next) => {
  const kind = kindListedBy(call.method);
  if (!kind) return next();
  refuseCursor(call.params);
  const reading = combined.firstRead(kind);
  return reading
    ? call.cancellation.race(reading).then(() => combined.shown(kind))
    : Promise.resolve(combined.shown(kind));
};
