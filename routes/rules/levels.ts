// Guardrails stand at three levels: the settings, the caller's workspace, and the server. All of them hold.
import type { RouteTable, ServerRoute, SharedGuardrails, WorkspaceRoute } from '../table.ts';

/** The two levels that are not the server's. */
export type SharedLevels = Pick<WorkspaceRoute, 'guardrails' | 'installGuardrails'>;

export function workspacesOf({
  workspaces,
  guardrails,
}: Pick<RouteTable, 'workspaces' | 'guardrails'>): WorkspaceRoute[] {
  return guardrails ? workspaces.map((workspace) => ({ ...workspace, installGuardrails: guardrails })) : workspaces;
}

const judges = (level: SharedGuardrails | undefined): boolean => !!(level?.deny?.length || level?.ask?.length);

/** Whether any rule looks at this workspace's tool calls to this server. */
export const hasRules = (route: Pick<ServerRoute, 'guardrails'>, shared: SharedLevels): boolean =>
  judges(route.guardrails) || judges(shared.guardrails) || judges(shared.installGuardrails);

export const redacts = (route: Pick<ServerRoute, 'guardrails'>, shared: SharedLevels): boolean =>
  !!(route.guardrails.redactSecrets || shared.guardrails?.redactSecrets || shared.installGuardrails?.redactSecrets);
