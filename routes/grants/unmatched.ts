// Finds filters, grants and rules that match nothing. Most are typing mistakes, and a mistyped deny denies nothing.
import type { Grant } from '../../crds/agent-workspace.ts';
import type { GlobFilter } from '../../crds/fields.ts';
import type { McpServerSpec } from '../../crds/mcp-server.ts';
import { compileRules } from '../rules/rules.ts';
import { matchesGlob } from './glob.ts';
import { FILTERED_KINDS, matcherOfPrefixed, type FilteredKind } from './grants.ts';
import { prefixedNames } from './names.ts';
import { UriFilter, unprefixedGlob } from './uri-filter.ts';

/** A server's own names and URIs for all that it lists. */
export interface Listed extends Record<FilteredKind | 'resourceTemplates', string[]> {
  server: string;
}

/** `lists` is a catalogue's entries by kind, as the gateway stores them. */
export function listedIn(server: string, lists: Record<string, Record<string, unknown>[]>): Listed {
  const ids = (kind: string, id = 'name'): string[] => (lists[kind] ?? []).map((entry) => String(entry[id]));
  const [resources, resourceTemplates] = [ids('resources', 'uri'), ids('resourceTemplates', 'uriTemplate')];
  return { server, tools: ids('tools'), prompts: ids('prompts'), resources, resourceTemplates };
}

const NEEDS_OWN_NAME = ": write it without the server's prefix";

/** `prefixed` is for a glob that matches only as clients show the name. */
function matchOf(glob: string, kind: FilteredKind, listed: Listed): 'own' | 'prefixed' | undefined {
  const { server } = listed;
  if (kind !== 'resources') {
    if (listed[kind].some((name) => matchesGlob(glob, name))) return 'own';
    return listed[kind].some(matcherOfPrefixed(server, [glob])) ? 'prefixed' : undefined;
  }
  const reaches = (allowed: string): boolean => {
    const filter = new UriFilter(server, [{ allow: [allowed] }]);
    return (
      listed.resources.some((uri) => filter.passes(uri)) ||
      listed.resourceTemplates.some((one) => filter.passesSome(one))
    );
  };
  if (reaches(glob)) return 'own';
  const rest = unprefixedGlob(glob, server);
  return rest !== undefined && reaches(rest) ? 'prefixed' : undefined;
}

function unmatchedGlobs(path: string, kind: FilteredKind, filter: GlobFilter, servers: Listed[]): string[] {
  return (['allow', 'deny'] as const).flatMap((side) =>
    (filter[side] ?? []).flatMap((glob, at) => {
      const found = (wanted: string): boolean => servers.some((listed) => matchOf(glob, kind, listed) === wanted);
      if (found('own')) return [];
      const finding = `${path}.${kind}.${side}[${at}] "${glob}" matches no ${kind.slice(0, -1)}`;
      if (!found('prefixed')) return finding;
      return side === 'allow' ? finding + NEEDS_OWN_NAME : [];
    }),
  );
}

export function unmatchedOfServer(
  { tools = {}, guardrails }: Pick<McpServerSpec, 'tools' | 'guardrails'>,
  listed: Listed,
): string[] {
  const inRules = compileRules(guardrails).mentions.flatMap(({ by, text, picks, role }) => {
    if (!role || listed.tools.some(picks)) return [];
    const finding = `spec.guardrails.${by}.when "${text}" matches no tool`;
    if (!listed.tools.some((name) => prefixedNames(listed.server, name).some(picks))) return finding;
    return role === 'denies' && text.includes(`${listed.server}_`) ? [] : finding + NEEDS_OWN_NAME;
  });
  const inOverrides = (tools.overrides ?? []).flatMap(({ name }, at) => {
    if (listed.tools.includes(name)) return [];
    const isPrefixed = listed.tools.some((own) => prefixedNames(listed.server, own).includes(name));
    return `spec.tools.overrides[${at}].name "${name}" matches no tool${isPrefixed ? NEEDS_OWN_NAME : ''}`;
  });
  return [...unmatchedGlobs('spec', 'tools', tools, [listed]), ...inOverrides, ...inRules];
}

/** A grant's filters are checked only once the lists of all its servers are known. */
export function unmatchedOfGrants(
  grants: Grant[],
  servers: string[],
  listedBy: (server: string) => Listed | undefined,
): string[] {
  return grants.flatMap((grant, at) => {
    const path = `spec.servers[${at}]`;
    const matched = servers.filter((server) => matchesGlob(grant.name, server));
    if (matched.length === 0) return `${path}.name "${grant.name}" matches no McpServer`;
    if (!FILTERED_KINDS.some((kind) => grant[kind])) return [];
    const known = matched.flatMap((server) => listedBy(server) ?? []);
    if (known.length < matched.length) return [];
    return FILTERED_KINDS.flatMap((kind) => unmatchedGlobs(path, kind, grant[kind] ?? {}, known));
  });
}
