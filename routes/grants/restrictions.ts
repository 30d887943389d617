// Whether anything limits what a workspace may ask of a server.
import { hasRules } from '../rules/levels.ts';
import type { ServerRoute, WorkspaceRoute } from '../table.ts';
import { FILTERED_KINDS, grantedFilters } from './grants.ts';

/** Redaction is no such limit, because it reads every result whatever the method. */
export function isRestricted({ name, tools, guardrails, isolation }: ServerRoute, workspace: WorkspaceRoute): boolean {
  const filters = [tools, ...FILTERED_KINDS.flatMap((kind) => grantedFilters(workspace.grants, name, kind))];
  return (
    filters.some(({ allow, deny }) => allow !== undefined || !!deny?.length) ||
    tools.pin !== undefined ||
    !!tools.overrides?.length ||
    hasRules({ guardrails }, workspace) ||
    !!guardrails.processors?.length ||
    workspace.callsPerMinute !== undefined ||
    isolation === 'shared'
  );
}
