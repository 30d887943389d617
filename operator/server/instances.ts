// `isolation: pod`: a server has an instance for each workspace that was granted it, with a route and pod of its own.
import type { AgentWorkspace } from '../../crds/agent-workspace.ts';
import type { McpServer } from '../../crds/mcp-server.ts';
import type { Served } from '../../routes/compile.ts';
import { grantedFilters } from '../../routes/grants/grants.ts';

export function instancesOf(server: McpServer, workspaces: AgentWorkspace[]): Served[] {
  if (server.spec.isolation !== 'pod') return [];
  return workspaces
    .filter(({ metadata, spec }) => !metadata.deletionTimestamp && !spec.suspend)
    .filter(({ spec }) => grantedFilters(spec.servers ?? [], server.metadata.name).length > 0)
    .map(({ metadata }) => metadata.name)
    .sort()
    .map((workspace) => ({ ...server, workspace }));
}
