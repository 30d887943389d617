// The route table: all that the gateway and its sidecar need to know, as plain data.
import { hash } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import type { AgentWorkspaceSpec, Grant } from '../crds/agent-workspace.ts';
import type { Guardrails, SharedGuardrails } from '../crds/guardrails.ts';
import type { McpServerSpec } from '../crds/mcp-server.ts';
import type { Outbound } from '../net/outbound.ts';
import type { OAuthRoute } from './oauth.ts';

export type { Approvers, Guardrails, ProcessorSpec, SharedGuardrails } from '../crds/guardrails.ts';
export { ADAPTER_PORT } from '../crds/adapter-port.ts';
export { durationMs } from '../crds/duration.ts';

export type HttpTransport = 'http' | 'sse';

export interface Program {
  command: string[];
  env: Record<string, string>;
  cwd: string;
  /** Whether a window's project, where it is known, replaces `cwd`. */
  startsInProject?: boolean;
  /** The values in `env` that come from Secrets. They are masked in what the program prints. */
  secrets: string[];
  /** Set when `command` is `ENGINE run …`, of Docker or Podman. */
  container?: boolean;
}

/** Where an OpenAPI description is. A ConfigMap is too large for the table, so `digest` stands for its content. */
export type OpenApiSource =
  { url: string } | { configMap: { name: string; key: string }; digest: string } | { text: string };

export type Target =
  /** The ready endpoints of a Service. */
  | { kind: 'pods'; service: string; port: number; path: string; transport: HttpTransport }
  /** Under `cortex dev`, `program` is what listens there. With `openapi`, a REST API does. */
  | { kind: 'url'; url: string; transport: HttpTransport; program?: Program; openapi?: OpenApiSource }
  /** `homes` is the folder for each workspace's own home. Without `homes`, every process uses the user's real home. */
  | { kind: 'stdio'; program: Program; maxProcesses: number; idleTimeoutMs: number; homes?: string };

export interface Versioned {
  /** The oldest table version that knows every restriction in use here. Absent means 1. See version.ts. */
  minVersion?: number;
}

export interface ServerRoute extends Versioned {
  name: string;
  /** Changes with the spec. The gateway repeats the revision in the state feed, to say which spec a state is about. */
  revision: string;
  target: Target;
  /** Names are in lower case. */
  headers: Record<string, string>;
  oauth?: OAuthRoute;
  isolation: McpServerSpec['isolation'];
  /** Under `cortex dev`, the folder that the server belongs to. A window in another project is not offered it. */
  project?: string;
  /** Whether the server is told who the person is. */
  forwardIdentity?: boolean;
  timeoutMs: number;
  startupTimeoutMs?: number;
  /** `pin` is the first part of the spec's pin, and `alsoPinned` has the others. */
  tools: NonNullable<McpServerSpec['tools']> & { alsoPinned?: string[] };
  guardrails: Guardrails;
  /** While set, the gateway holds calls, reports them as waiting, and sends the pods nothing. */
  asleep?: boolean;
  /**
   * With `isolation: pod`, each granted workspace has a route of its own, named `<server>.<workspace>`, which sleeps and
   * reports like any other. That route takes the workspace's calls; the server's own has the catalogue and the rules.
   */
  instanceOf?: { server: string; workspace: string };
}

export interface WorkspaceRoute extends Versioned {
  name: string;
  /** Creation time and uid, which tell this workspace from an earlier one of its name. Absent under `cortex dev`. */
  uid?: string;
  /** Never absent, because a gateway of 0.1.0 would then admit every caller. See `noTokenHash`. */
  tokenHash: string;
  /** Every caller acts as this workspace. Only `cortex dev` sets it, on loopback, when the files have no workspace. */
  anonymous?: true;
  grants: Grant[];
  guardrails?: SharedGuardrails;
  /** Those of the settings. The table has them once, and `workspacesOf` copies them here. */
  installGuardrails?: SharedGuardrails;
  toolSearch: boolean;
  oidc?: AgentWorkspaceSpec['oidc'];
  /** The hosts of its ports, to which a login may send a browser back. */
  portHosts?: string[];
  callsPerMinute?: number;
  /** What `rewriteLoopback: caller` turns localhost into. Absent where the caller's loopback is the server's too. */
  callerHost?: string;
}

export interface OidcRoute {
  issuer: string;
  /** The first audience that the provider's JWTs may have. A gateway of 0.1.0 reads only this one. */
  audience: string;
  alsoAudiences?: string[];
  /** Cortex's own application at the provider. With it, Cortex is the authorization server for its clients. */
  client?: { id: string; secret?: string };
  scopes?: string[];
  claims?: { subject?: string; email?: string; emailVerified?: string; name?: string; groups?: string };
  trustEmail?: boolean;
  /** The groups whose people see every server and call in the console. */
  adminGroups?: string[];
  clientDocuments?: boolean;
  /** The host of a server's own pages, by the server's name, where it is not `<server>.<the gateway's host>`. */
  pageHosts?: Record<string, string>;
}

export interface Access {
  /** Where browsers reach the gateway. Absent in a table of 0.1.0. */
  origin?: string;
  /** Host names, with no port, that callers may use besides loopback. */
  hosts: string[];
  /** Origins whose pages may call the gateway. */
  origins: string[];
  /** CIDRs, besides public addresses, that a `url` server may be in. Absent under `cortex dev`: any address. */
  privateRanges?: string[];
  /** The provider at which people log in. */
  oidc?: OidcRoute;
  /** The way to `url` servers and to the issuer. */
  outbound?: Outbound;
}

export type SearchModel = { folder: string } | { url: string; model: string; key?: string };

export interface RouteTable extends Versioned {
  /** A secret that is made once. It signs session ids, and Cortex's own credentials derive from it. */
  key: string;
  access: Access;
  servers: ServerRoute[];
  workspaces: WorkspaceRoute[];
  /** Those of the settings, which hold for every call. */
  guardrails?: SharedGuardrails;
  /** The URL that is told when a call waits for an approver. */
  approvalWebhook?: string;
  /** The model of tool search, unless it is the default. */
  search?: SearchModel;
  /** Whether audit lines show the arguments of tool calls. */
  auditArguments?: boolean;
  /** Workspaces that exist and have no route for now, as while suspended. Their processes are left to run. */
  unrouted?: string[];
  /** Likewise for servers, whose callers' logins are kept. */
  unroutedServers?: string[];
  /** Under `cortex dev`, the reason for each of those. In a cluster it is in the server's status. */
  whyUnrouted?: Record<string, string>;
}

/** Where the operator stores the table. */
export const TABLE_SECRET = { name: 'cortex-routes', key: 'routes.json.gz' } as const;

export function encodeTable(table: RouteTable): string {
  return gzipSync(JSON.stringify(table)).toString('base64');
}

export function decodeTable(base64: string): RouteTable {
  return JSON.parse(gunzipSync(Buffer.from(base64, 'base64')).toString()) as RouteTable;
}

export function tableDigest(table: RouteTable): string {
  return hash('sha256', JSON.stringify(table)).slice(0, 16);
}
