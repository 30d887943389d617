// Answers the list methods from the catalogue, so that a list waits only for a server that has never been read.
import { RawObject } from '../../../json/raw.ts';
import { kindListedBy } from '../../../mcp/protocol/methods.ts';
import { refuseCursor } from '../../../mcp/relay.ts';
import { firstRead } from '../../catalogue/first-read.ts';
import type { Filter } from '../context.ts';

export const answerLists: Filter = ({ call, granted }, next) => {
  const kind = kindListedBy(call.method);
  if (!kind) return next();
  refuseCursor(call.params);
  const search = kind === 'tools' && granted.toolSearch;
  if (search) return Promise.resolve(RawObject.of({ tools: granted.entries(kind, [search]) }));
  const reading = firstRead(granted);
  return reading ? call.cancellation.race(reading).then(() => granted.list(kind)) : Promise.resolve(granted.list(kind));
};
