// Pure: from a server, or an instance of one, to its route and its children. `cortex validate` and `render` use it too.
import type { AgentWorkspace } from '../../crds/agent-workspace.ts';
import { transportOf, type McpServer } from '../../crds/mcp-server.ts';
import { clusterTarget, compileServer, routeName, withOpenApi, type Served } from '../../routes/compile.ts';
import { grantedFilters } from '../../routes/grants/grants.ts';
import { problem, resolved, type Resolved } from '../../routes/problem.ts';
import type { Child } from '../cluster/kinds.ts';
import type { ReferenceReader } from '../cluster/references.ts';
import type { Install } from '../install/configuration.ts';
import type { TableEntry } from '../install/route-table.ts';
import { renderServer } from '../render/server/server.ts';
import type { SleepPhase } from './sleep.ts';

export interface ServerInputs {
  install: Install;
  reader: Pick<ReferenceReader, 'readSecret' | 'fingerprint'>;
  phase: SleepPhase;
  hasDeployment: boolean;
}

export interface ServerPlan {
  route: Resolved<TableEntry>;
  children: Resolved<Child[]>;
}

/** `cortex dev` runs such an image's own entrypoint. In a pod the adapter takes its place, and cannot find out what it was. */
const NO_COMMAND = problem(
  'InvalidSpec',
  'spec.command: in a pod, an image that speaks stdio needs its entrypoint here',
);

export const routeKey = (server: Served): string => `McpServer/${routeName(server)}`;

/** With `isolation: pod`, each workspace that is granted the server gets an instance with its own route and pod. */
export function instancesOf(server: McpServer, workspaces: AgentWorkspace[]): Served[] {
  if (server.spec.isolation !== 'pod') return [];
  return workspaces
    .filter(({ metadata, spec }) => !metadata.deletionTimestamp && !spec.suspend)
    .filter(({ spec }) => grantedFilters(spec.servers ?? [], server.metadata.name).length > 0)
    .map(({ metadata }) => metadata.name)
    .sort()
    .map((workspace) => ({ ...server, workspace }));
}

export function planServer(server: Served, { install, reader, phase, hasDeployment }: ServerInputs): ServerPlan {
  const { readSecret, fingerprint } = reader;
  const hasCommand = server.spec.command !== undefined || transportOf(server.spec) !== 'stdio';
  const target = withOpenApi(clusterTarget(server), server.spec, (configMap) => {
    const digest = fingerprint([{ kind: 'ConfigMap', name: configMap.name, keys: [configMap.key] }]);
    return digest.ok ? resolved({ configMap, digest: digest.value }) : digest;
  });
  if (!target.ok) return { route: target, children: target };
  const compiled = hasCommand
    ? compileServer(server, { target: target.value, key: install.key, readSecret })
    : NO_COMMAND;
  if (!compiled.ok) return { route: compiled, children: compiled };
  const asleep = phase === 'awake' ? undefined : true;
  const scaledToZero = phase === 'asleep';
  // An instance has a route at once, but gets its objects only when it is first called.
  const neverCalled = scaledToZero && server.workspace !== undefined && !hasDeployment;
  return {
    route: resolved({ server: { ...compiled.value, asleep }, host: server.spec.host }),
    children: neverCalled ? resolved([]) : renderServer(server, install, { fingerprint, scaledToZero }),
  };
}
