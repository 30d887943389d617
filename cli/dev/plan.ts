// From files to the same route table that the operator makes from a cluster.
import { createHmac } from 'node:crypto';
import { dirname, resolve } from 'node:path';
import type { AgentWorkspace } from '../../crds/agent-workspace.ts';
import { durationMs } from '../../crds/duration.ts';
import { DEFAULT_IDLE, listenerOf, transportOf, type McpServer } from '../../crds/mcp-server.ts';
import {
  clusterTarget,
  compileServer,
  compileWorkspace,
  problem,
  resolved,
  sharingAToken,
  workspaceChildName,
  type Resolved,
} from '../../routes/compile.ts';
import type { Access, RouteTable, ServerRoute, Target, WorkspaceRoute } from '../../routes/table.ts';
import type { Found, Resources } from '../files/read.ts';
import { Values, expand, inheritedVariables } from './values.ts';

export interface Plan {
  table: RouteTable;
  /** The resources that are left out, each with the reason. */
  leftOut: Map<string, string>;
  /** By workspace. A token that the user brought is not repeated. */
  tokens: Map<string, string | undefined>;
}

export interface PlanOptions {
  key: string;
  access: Access;
  /** Whether callers with no token may be let in when there is no workspace. */
  loopback: boolean;
}

const EVERYONE: WorkspaceRoute = { name: 'local', grants: [{ name: '*' }], toolSearch: false };
const SUSPENDED = problem('Suspended', 'suspended');
const DEFAULT_PROCESSES = 16;

function targetOf({ resource, file }: Found<McpServer>, values: Values, anonymous: boolean): Resolved<Target> {
  const { spec } = resource;
  if (spec.url !== undefined) return resolved(clusterTarget(resource));
  if (spec.image !== undefined) return problem('NeedsCluster', 'needs a cluster: it runs from an image');
  const variables = values.variables(spec);
  if (!variables.ok) return variables;
  const command = [...(spec.command ?? []), ...(spec.args ?? [])].map((word) => expand(word, variables.value));
  const program = { command, env: { ...inheritedVariables(), ...variables.value }, cwd: resolve(dirname(file)) };
  const transport = transportOf(spec);
  const { port, path } = listenerOf(spec);
  if (transport !== 'stdio')
    return resolved({ kind: 'url', url: `http://localhost:${port}${path}`, transport, program });
  // With one caller, a warm second process would serve nobody.
  const { max = anonymous ? 1 : DEFAULT_PROCESSES, idleTimeout = DEFAULT_IDLE } = spec.processes ?? {};
  return resolved({ kind: 'stdio', program, maxProcesses: max, idleTimeoutMs: durationMs(idleTimeout) });
}

/** A token that Cortex makes is the same at every start, so that a client's config keeps working. */
function tokenOf(
  { metadata: { name }, spec }: AgentWorkspace,
  values: Values,
  key: string,
): Resolved<{ token: string; made: boolean }> {
  if (spec.suspend) return SUSPENDED;
  const stored = values.stored('Secret', workspaceChildName(name), 'token');
  const brought = spec.tokenFrom ? values.read('Secret', spec.tokenFrom.secretKeyRef) : resolved(stored);
  if (!brought.ok) return brought;
  const made = `cortex_${createHmac('sha256', key).update(`token:${name}`).digest('base64url')}`;
  return resolved({ token: brought.value ?? made, made: brought.value === undefined });
}

export function planOf(resources: Resources, { key, access, loopback }: PlanOptions): Plan {
  const values = new Values(resources);
  const anonymous = loopback && resources.workspaces.length === 0;
  const leftOut = new Map<string, string>();
  const tokens = new Map<string, string | undefined>();
  const keep = <T>({ kind, metadata }: McpServer | AgentWorkspace, outcome: Resolved<T>): T[] => {
    if (!outcome.ok) leftOut.set(`${kind} ${metadata.name}`, outcome.message);
    return outcome.ok ? [outcome.value] : [];
  };

  const servers = resources.servers.flatMap((found): ServerRoute[] => {
    const { resource } = found;
    const target = resource.spec.suspend ? SUSPENDED : targetOf(found, values, anonymous);
    const readSecret = values.read.bind(values, 'Secret');
    return keep(resource, target.ok ? compileServer(resource, { target: target.value, key, readSecret }) : target);
  });
  const workspaces = resources.workspaces.flatMap(({ resource }): WorkspaceRoute[] => {
    const token = tokenOf(resource, values, key);
    if (token.ok) tokens.set(resource.metadata.name, token.value.made ? token.value.token : undefined);
    return keep(resource, token.ok ? compileWorkspace(resource, token.value) : token);
  });
  const sharing = sharingAToken(workspaces);
  for (const { name } of sharing) leftOut.set(`AgentWorkspace ${name}`, "its token is also another workspace's");
  const admitted = anonymous ? [EVERYONE] : workspaces.filter((workspace) => !sharing.includes(workspace));
  return { table: { key, access, servers, workspaces: admitted }, leftOut, tokens };
}
