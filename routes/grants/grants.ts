// Which of a server's tools and prompts a filter passes, and which filters a workspace's grants put on a server.
import type { Grant } from '../../crds/agent-workspace.ts';
import type { GlobFilter } from '../../crds/fields.ts';
import { afterPrefix, matchesGlob } from './glob.ts';
import { prefixedNames } from './names.ts';

export const FILTERED_KINDS = ['tools', 'prompts', 'resources'] as const;
export type FilteredKind = (typeof FILTERED_KINDS)[number];

const anyMatch = (globs: string[] | undefined, text: string): boolean | undefined =>
  globs?.some((glob) => matchesGlob(glob, text));

/** Tests only the server's own spelling. A name passes when some filter allows it and no filter denies it. */
export function passes(filters: GlobFilter[], name: string): boolean {
  const allowed = filters.some(({ allow }) => anyMatch(allow, name) ?? true);
  return allowed && !filters.some(({ deny }) => anyMatch(deny, name));
}

/** Tests a server's own names against those of the globs that are written with its prefix, as clients show them. */
export function matcherOfPrefixed(server: string, globs: string[]): (name: string) => boolean {
  const rests = globs.flatMap((glob) => afterPrefix(glob, server, '_') ?? []);
  return (name) =>
    rests.length > 0 && prefixedNames(server, name).some((shown) => anyMatch(rests, shown.slice(server.length + 1)));
}

/**
 * A deny holds in either spelling. An allow is read only as the server's own name, because `git_status` on the server
 * `git` would otherwise open its tool `status` too.
 */
export function nameFilter(server: string, filters: GlobFilter[]): (name: string) => boolean {
  const denied = filters.flatMap(({ deny = [] }) => deny);
  const deniedAsShown = matcherOfPrefixed(server, denied);
  return (name) => passes(filters, name) && !deniedAsShown(name);
}

/** A grant that picks its tools has no prompts or resources unless it names them, since those can hold the same data. */
function filterOf(grant: Grant, kind: FilteredKind): GlobFilter {
  return grant[kind] ?? (grant.tools?.allow ? { allow: [] } : {});
}

/** The filters of the grants that match a server. An empty list means that the server is not granted. */
export function grantedFilters(grants: Grant[], server: string, kind: FilteredKind = 'tools'): GlobFilter[] {
  return grants.filter((grant) => matchesGlob(grant.name, server)).map((grant) => filterOf(grant, kind));
}
