// The version of the route table, by which an old replica refuses calls instead of ignoring a new restriction.
import type { RouteTable, ServerRoute, SharedGuardrails, Versioned, WorkspaceRoute } from './table.ts';

/** The newest version that this release understands. Raise it in a release that adds a restriction. */
export const TABLE_VERSION = 2;

/** For each field at any depth, the version that introduced it. A field that a reader may safely ignore has 1. */
type Since<T> = T extends (infer Item)[]
  ? Since<Item>
  : T extends object
    ? string extends keyof T
      ? number
      : { [Field in keyof T]-?: Since<NonNullable<T[Field]>> }
    : number;

const RULES: Since<SharedGuardrails> = {
  deny: { when: 2, message: 2 },
  ask: { when: 2, message: 2, approvers: { groups: 2, emails: 2 } },
  redactSecrets: 2,
};

const SERVER: Since<Pick<ServerRoute, 'tools' | 'guardrails' | 'forwardIdentity'>> & {
  oauth: number;
  target: { openapi: number };
} = {
  oauth: 2,
  target: { openapi: 2 },
  tools: { allow: 1, deny: 1, pin: 1, alsoPinned: 2, overrides: { name: 2, as: 2, description: 2, arguments: 2 } },
  forwardIdentity: 2,
  guardrails: {
    rewriteLoopback: 1,
    deny: { when: 1, message: 1 },
    ask: RULES.ask,
    redactSecrets: 1,
    processors: { address: 1, methods: 1, failureMode: 1, timeout: 1 },
  },
};

const WORKSPACE: Since<Omit<WorkspaceRoute, 'minVersion'>> = {
  name: 1,
  uid: 1,
  tokenHash: 1,
  anonymous: 1,
  grants: { name: 1, tools: { allow: 1, deny: 1 }, prompts: { allow: 2, deny: 2 }, resources: { allow: 2, deny: 2 } },
  guardrails: RULES,
  installGuardrails: RULES,
  toolSearch: 1,
  oidc: { sub: 1, email: 1, groups: 1 },
  portHosts: 1,
  callsPerMinute: 1,
  callerHost: 1,
};

/** Servers and workspaces have their own `minVersion`, so that a new restriction on one does not stop the others. */
const TABLE: Since<Omit<RouteTable, 'minVersion' | 'servers' | 'workspaces' | 'search'>> = {
  key: 1,
  access: {
    hosts: 1,
    origins: 1,
    privateRanges: 1,
    origin: 1,
    oidc: {
      issuer: 1,
      audience: 1,
      alsoAudiences: 1,
      client: { id: 1, secret: 1 },
      scopes: 1,
      claims: { subject: 2, email: 2, emailVerified: 2, name: 1, groups: 2 },
      trustEmail: 1,
      adminGroups: 1,
      clientDocuments: 1,
      pageHosts: 1,
    },
    outbound: { proxies: { http: 1, https: 1, noProxy: 1 }, ca: 1 },
  },
  guardrails: RULES,
  approvalWebhook: 1,
  auditArguments: 1,
  unrouted: 1,
  unroutedServers: 1,
  whyUnrouted: 1,
};

function versionOf(value: unknown, since: number | object): number {
  if (value === undefined || value === false) return 1;
  if (typeof since === 'number') return since;
  if (Array.isArray(value)) return Math.max(1, ...value.map((item) => versionOf(item, since)));
  const fields = Object.entries(since) as [string, number | object][];
  return Math.max(...fields.map(([field, inner]) => versionOf((value as Record<string, unknown>)[field], inner)));
}

function withMinVersion<T extends Versioned>(entry: T, since: object): T {
  const minVersion = versionOf(entry, since);
  return minVersion > 1 ? { ...entry, minVersion } : entry;
}

export const versionedServer = (route: ServerRoute): ServerRoute => withMinVersion(route, SERVER);
export const versionedWorkspace = (route: WorkspaceRoute): WorkspaceRoute => withMinVersion(route, WORKSPACE);
export const versionedTable = (table: RouteTable): RouteTable => withMinVersion(table, TABLE);

export const NOT_UNDERSTOOD =
  'This call is under a restriction that this release of Cortex does not know. Finish the upgrade of Cortex.';

/** Whether this release knows every restriction of a server's route, a workspace's route, or the table itself. */
export const isUnderstood = ({ minVersion = 1 }: Versioned): boolean => minVersion <= TABLE_VERSION;
