// `isolation: pod`: a server has an instance for each workspace that was granted it, with a route and pod of its own.
import type { AgentWorkspace } from '../../crds/agent-workspace.ts';
import type { McpServer } from '../../crds/mcp-server.ts';
import { routeName, type Served } from '../../routes/compile.ts';
import type { Problem } from '../../routes/problem.ts';
import { grantedFilters } from '../../routes/grants/grants.ts';
import type { ReconcileContext } from '../cluster/context.ts';
import { diagnose } from '../status/diagnosis.ts';
import type { ReferenceReader } from '../cluster/references.ts';
import type { FalseCondition } from '../status/conditions.ts';
import { observeWorkload } from '../status/workload.ts';

export function instancesOf(server: McpServer, workspaces: AgentWorkspace[]): Served[] {
  if (server.spec.isolation !== 'pod') return [];
  return workspaces
    .filter(({ metadata, spec }) => !metadata.deletionTimestamp && !spec.suspend)
    .filter(({ spec }) => grantedFilters(spec.servers ?? [], server.metadata.name).length > 0)
    .map(({ metadata }) => metadata.name)
    .sort()
    .map((workspace) => ({ ...server, workspace }));
}

/** Takes the routes of the server's other instances out of the table. */
export function keepInstances(server: string, kept: Served[], { instances, routes, sleepers }: ReconcileContext): void {
  const wanted = new Set(kept.map(routeName));
  for (const name of instances.names(server).filter((one) => !wanted.has(one))) {
    routes.set(`McpServer/${name}`, undefined);
    sleepers.forget(name);
    instances.delete(name);
  }
  for (const name of wanted) instances.set(name, server);
}

/** The first instance that cannot run. It leaves the server Ready, since the other workspaces can call it. */
export function instancesCondition(
  results: { server: Served; problem?: Problem }[],
  { quote }: ReferenceReader,
  { cache }: ReconcileContext,
): FalseCondition | undefined {
  for (const { server, problem } of results) {
    const workload = observeWorkload(server, cache);
    const cause = problem ?? (workload && diagnose(workload, quote));
    if (cause) return { ...cause, type: 'InstancesReady', message: `for ${server.workspace}, ${cause.message}` };
  }
  return undefined;
}
