// Compiles resources and Secrets into the entries of the route table.
import { hash } from 'node:crypto';
import { hasToken, type AgentWorkspace } from '../crds/agent-workspace.ts';
import { durationMs } from '../crds/duration.ts';
import { listenerOf, transportOf, type McpServer, type McpServerSpec } from '../crds/mcp-server.ts';
import { hashToken, noTokenHash, serverCredential } from './credentials.ts';
import { compileTools } from './grants/pin.ts';
import { compileOAuth } from './oauth.ts';
import { problem, resolved, type Resolved } from './problem.ts';
import type { OpenApiSource, ServerRoute, Target, WorkspaceRoute } from './table.ts';
import { versionedServer, versionedWorkspace } from './version.ts';

export type ReadSecret = (reference: { name: string; key: string }) => Resolved<string>;

const MIN_TOKEN_LENGTH = 16;

export const serverChildName = (server: string): string => `mcp-${server}`;
export const workspaceChildName = (workspace: string): string => `ws-${workspace}`;

export const TOKEN_KEY = 'token';

/** Undefined for a workspace that has no token. */
export function tokenReference({ metadata, spec }: AgentWorkspace): { name: string; key: string } | undefined {
  if (!hasToken(spec)) return undefined;
  return spec.tokenFrom?.secretKeyRef ?? { name: workspaceChildName(metadata.name), key: TOKEN_KEY };
}

/** A server; or, with `workspace`, the instance of it that `isolation: pod` gives that workspace. */
export type Served = McpServer & { workspace?: string };

export const routeName = ({ metadata, workspace }: Served): string =>
  workspace === undefined ? metadata.name : `${metadata.name}.${workspace}`;

/** A Service's name has no dot and at most 63 characters. The prefix `mcpw-` cannot collide with a server's `mcp-`. */
export function servedChildName(served: Served): string {
  const { metadata, workspace } = served;
  if (workspace === undefined) return serverChildName(metadata.name);
  return `mcpw-${metadata.name.slice(0, 20)}-${workspace.slice(0, 16)}-${hash('sha256', routeName(served)).slice(0, 8)}`;
}

export function revisionOf(server: McpServer): string {
  return hash('sha256', JSON.stringify([server.metadata.uid, server.spec])).slice(0, 16);
}

function resolveHeaders(spec: McpServerSpec, readSecret: ReadSecret): Resolved<Record<string, string>> {
  const headers: Record<string, string> = {};
  for (const [at, { name, value = '', valueFrom, prefix = '' }] of (spec.headers ?? []).entries()) {
    const read = valueFrom ? readSecret(valueFrom.secretKeyRef) : resolved(value);
    if (!read.ok) return read;
    // A Secret made from a file or with `echo` ends in a line break.
    const text = prefix + read.value.trim();
    if (!/^[\t -~]*$/.test(text)) {
      const message = `the value of header "${name}" holds a line break or a non-ASCII character`;
      return problem('HeaderInvalid', message, { path: ['spec', 'headers', at, 'name'] });
    }
    headers[name.toLowerCase()] = text;
  }
  return resolved(headers);
}

/** Where a server is found in a cluster. */
export function clusterTarget(server: Served): Target {
  const { spec } = server;
  const transport = transportOf(spec) === 'sse' ? 'sse' : 'http';
  if (spec.url !== undefined) return { kind: 'url', url: spec.url, transport };
  return { kind: 'pods', service: servedChildName(server), ...listenerOf(spec), transport };
}

type ConfigMapKey = { name: string; key: string };

/** Gives a `url` target the source of its server's description. `sourceOf` reads one that is in a ConfigMap. */
export function withOpenApi(
  target: Target,
  { openapi }: McpServerSpec,
  sourceOf: (reference: ConfigMapKey) => Resolved<OpenApiSource>,
): Resolved<Target> {
  if (!openapi || target.kind !== 'url') return resolved(target);
  const source = openapi.configMapKeyRef ? sourceOf(openapi.configMapKeyRef) : resolved({ url: openapi.url ?? '' });
  return source.ok ? resolved({ ...target, openapi: source.value }) : source;
}

export function compileServer(
  server: Served,
  { target, key, readSecret }: { target: Target; key: string; readSecret: ReadSecret },
): Resolved<ServerRoute> {
  const { spec, metadata, workspace } = server;
  if (spec.url !== undefined && !URL.canParse(spec.url)) {
    const detail = 'is not a valid URL';
    return problem('InvalidSpec', `spec.url ${detail}`, { path: ['spec', 'url'], detail });
  }
  const headers = resolveHeaders(spec, readSecret);
  if (!headers.ok) return headers;
  const oauth = compileOAuth(spec.oauth, readSecret);
  if (!oauth.ok) return oauth;
  if (target.kind === 'pods' && transportOf(spec) === 'stdio') {
    headers.value.authorization = `Bearer ${serverCredential(key, routeName(server))}`;
  }
  const route = versionedServer({
    name: routeName(server),
    revision: revisionOf(server),
    target,
    headers: headers.value,
    oauth: oauth.value,
    isolation: spec.isolation,
    forwardIdentity: spec.forwardIdentity,
    timeoutMs: durationMs(spec.timeout),
    startupTimeoutMs: spec.startupTimeout === undefined ? undefined : durationMs(spec.startupTimeout),
    tools: compileTools(spec.tools),
    guardrails: spec.guardrails ?? {},
    instanceOf: workspace === undefined ? undefined : { server: metadata.name, workspace },
  });
  return resolved(route);
}

export function compileWorkspace(
  { metadata, spec }: AgentWorkspace,
  { token, callerHost }: { token: string | undefined; callerHost?: string },
): Resolved<WorkspaceRoute> {
  const trimmed = token?.trim();
  if (trimmed !== undefined && (trimmed.length < MIN_TOKEN_LENGTH || !/^[!-~]+$/.test(trimmed))) {
    return problem('TokenInvalid', `its token must be at least ${MIN_TOKEN_LENGTH} ASCII characters, with no spaces`);
  }
  const route = versionedWorkspace({
    name: metadata.name,
    uid: metadata.uid && `${metadata.creationTimestamp}/${metadata.uid}`,
    tokenHash: trimmed === undefined ? noTokenHash(metadata.name) : hashToken(trimmed),
    grants: spec.servers ?? [],
    guardrails: spec.guardrails,
    toolSearch: spec.toolSearch,
    oidc: spec.oidc,
    portHosts: spec.oidc && spec.ports?.flatMap(({ host }) => host ?? []),
    callsPerMinute: spec.rateLimit?.callsPerMinute,
    callerHost,
  });
  return resolved(route);
}

/** A token that two workspaces hold identifies neither, so such workspaces are kept out of the table. */
export function sharingAToken(workspaces: WorkspaceRoute[]): WorkspaceRoute[] {
  const byHash = Map.groupBy(workspaces, (workspace) => workspace.tokenHash);
  return [...byHash.values()].filter((group) => group.length > 1).flat();
}
