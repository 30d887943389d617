// Answers the list methods from the catalogue, so that a list never waits for a server.
import { RawObject } from '../../../json/raw.ts';
import { kindListedBy } from '../../../mcp/protocol/methods.ts';
import { refuseCursor } from '../../../mcp/relay.ts';
import type { Filter } from '../context.ts';

export const answerLists: Filter = ({ call, granted }, next) => {
  const kind = kindListedBy(call.method);
  if (!kind) return next();
  refuseCursor(call.params);
  const search = kind === 'tools' && granted.toolSearch;
  return Promise.resolve(search ? RawObject.of({ tools: granted.entries(kind, [search]) }) : granted.list(kind));
};
