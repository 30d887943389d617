// Leaves out the tools that the McpServer's own `tools.allow` and `tools.deny` do not pass.
import { nameFilter, passes } from '../../../routes/grants/grants.ts';
import type { Transform } from './transform.ts';

export const filterByOwnName: Transform = (draft) => {
  if (draft.kind === 'tools') draft.items = draft.items.filter(({ name }) => passes([draft.rules], name));
};

/** A deny also holds when it is written with the prefixed name that clients show. */
export const filterByShownName: Transform = (draft) => {
  const offered = nameFilter(draft.server, [draft.rules]);
  if (draft.kind === 'tools') draft.items = draft.items.filter(({ name }) => offered(name));
};
