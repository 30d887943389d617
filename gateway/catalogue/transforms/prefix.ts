// Puts the server's name before each name or URI, so that the entries of all servers can share one list.
import { LISTS } from '../../../mcp/protocol/lists.ts';
import type { Transform } from './transform.ts';
import { exposedNames, exposedUri } from '../names.ts';

export const prefixNames: Transform = ({ kind, server, items }) => {
  const own = items.map(({ name }) => name);
  const names = LISTS[kind].id === 'name' ? exposedNames(server, own) : undefined;
  for (const item of items) item.exposed = names?.get(item.name) ?? exposedUri(server, item.name);
};
