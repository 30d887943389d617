// From files to the same route table that the operator makes from a cluster.
import { createHmac } from 'node:crypto';
import { hasToken, type AgentWorkspace } from '../../crds/agent-workspace.ts';
import type { McpServer } from '../../crds/mcp-server.ts';
import { readSearchModel } from '../../operator/install/search-model.ts';
import { readWebhook } from '../../operator/install/webhook.ts';
import { reachesInternet } from '../../operator/render/outbound.ts';
import { compileServer, compileWorkspace, sharingAToken, workspaceChildName } from '../../routes/compile.ts';
import { problem, resolved, type Resolved } from '../../routes/problem.ts';
import { noTokenHash } from '../../routes/credentials.ts';
import type { Access, RouteTable, ServerRoute, WorkspaceRoute } from '../../routes/table.ts';
import { versionedTable } from '../../routes/version.ts';
import type { Resources } from '../files/read.ts';
import { localSettings } from '../files/settings.ts';
import type { SavedKeys } from '../saved-keys.ts';
import { projectOf, targetOf, withDevDefaults } from './target.ts';
import { Values } from './values.ts';

export interface DevPlan {
  table: RouteTable;
  /** The names of all servers among the files, with a route or without. */
  servers: string[];
  /** The resources that are left out, each with the reason. */
  leftOut: Map<string, string>;
  /** The servers that run here although their `egress` would restrict them in a cluster. */
  unconfined: string[];
  /** The token of each workspace that has one. It is undefined, and so never printed, if the user brought it. */
  tokens: Map<string, string | undefined>;
}

export interface PlanOptions {
  key: string;
  access: Access;
  saved: SavedKeys;
  /** Whether callers with no token may be let in when there is no workspace. */
  open: boolean;
  /** Whether the gateway listens only on loopback. */
  local: boolean;
  /** Whether every caller gets tool search, whatever its workspace says. */
  toolSearch?: boolean;
}

const EVERYONE: WorkspaceRoute = {
  name: 'local',
  tokenHash: noTokenHash('local'),
  anonymous: true,
  grants: [{ name: '*' }],
  toolSearch: false,
};
const SUSPENDED = problem('Suspended', 'suspended');

/** A token that Cortex makes is the same at every start, so that a client's config keeps working. */
function tokenOf(
  { metadata: { name }, spec }: AgentWorkspace,
  values: Values,
  key: string,
): Resolved<{ token: string | undefined; made: boolean }> {
  if (spec.suspend) return SUSPENDED;
  const stored = values.stored('Secret', workspaceChildName(name), 'token');
  const brought = spec.tokenFrom ? values.read('Secret', spec.tokenFrom.secretKeyRef) : resolved(stored);
  if (!brought.ok) return brought;
  if (brought.value === undefined && !hasToken(spec)) return resolved({ token: undefined, made: false });
  const made = `cortex_${createHmac('sha256', key).update(`token:${name}`).digest('base64url')}`;
  return resolved({ token: brought.value ?? made, made: brought.value === undefined });
}

/** The part of the table that the settings give. One whose Secret is missing is left out. */
function fromSettings(resources: Resources, values: Values, leftOut: DevPlan['leftOut']): Partial<RouteTable> {
  const [{ settings }, readSecret] = [localSettings(resources), values.read.bind(values, 'Secret')];
  function usable<T>(name: string, read: Resolved<T> | undefined): T | undefined {
    if (read?.ok === false) leftOut.set(`The setting ${name}`, read.message);
    return read?.ok ? read.value : undefined;
  }
  return {
    guardrails: settings.guardrails,
    approvalWebhook: usable('approvalWebhook', readWebhook(settings, readSecret)),
    search: usable('searchModel', readSearchModel(settings, readSecret)),
  };
}

export function planOf(resources: Resources, { key, access, saved, open, local, toolSearch }: PlanOptions): DevPlan {
  const values = new Values(resources, saved);
  const anonymous = open && resources.workspaces.length === 0;
  const leftOut = new Map<string, string>();
  const tokens = new Map<string, string | undefined>();
  const keep = <T>({ kind, metadata }: McpServer | AgentWorkspace, outcome: Resolved<T>): T[] => {
    if (!outcome.ok) leftOut.set(`${kind} ${metadata.name}`, outcome.message);
    return outcome.ok ? [outcome.value] : [];
  };

  const servers = resources.servers.flatMap((found): ServerRoute[] => {
    const resource = withDevDefaults(found, local);
    const options = { values, workspaces: resources.workspaces.length, local };
    const target = resource.spec.suspend ? SUSPENDED : targetOf(resource, found.file, options);
    const readSecret = values.read.bind(values, 'Secret');
    const compiled = target.ok ? compileServer(resource, { target: target.value, key, readSecret }) : target;
    return keep(resource, compiled).map((route) => ({ ...route, project: projectOf(resource, found.file) }));
  });
  const workspaces = resources.workspaces.flatMap(({ resource }): WorkspaceRoute[] => {
    const token = tokenOf(resource, values, key);
    if (token.ok && token.value.token)
      tokens.set(resource.metadata.name, token.value.made ? token.value.token : undefined);
    return keep(resource, token.ok ? compileWorkspace(resource, token.value) : token);
  });
  const sharing = sharingAToken(workspaces);
  for (const { name } of sharing) leftOut.set(`AgentWorkspace ${name}`, "its token is also another workspace's");
  const admitted = anonymous ? [EVERYONE] : workspaces.filter((workspace) => !sharing.includes(workspace));
  const unrouted = resources.workspaces
    .map(({ resource }) => resource.metadata.name)
    .filter((name) => leftOut.has(`AgentWorkspace ${name}`));
  const shared = fromSettings(resources, values, leftOut);
  const names = resources.servers.map(({ resource }) => resource.metadata.name);
  const unroutedServers = names.filter((name) => leftOut.has(`McpServer ${name}`));
  const whyUnrouted = Object.fromEntries(unroutedServers.map((name) => [name, leftOut.get(`McpServer ${name}`) ?? '']));
  return {
    table: versionedTable({
      key,
      access,
      servers,
      workspaces: toolSearch ? admitted.map((one) => ({ ...one, toolSearch })) : admitted,
      unrouted,
      unroutedServers,
      whyUnrouted,
      ...shared,
    }),
    servers: names,
    leftOut,
    unconfined: resources.servers
      .filter(({ resource }) => !reachesInternet(resource.spec.egress))
      .map(({ resource }) => resource.metadata.name)
      .filter((name) => !unroutedServers.includes(name)),
    tokens,
  };
}
