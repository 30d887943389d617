// Builds the route table one resource at a time, and tracks which version of the table first had each entry.
import { deflateRawSync } from 'node:zlib';
import type { Outbound } from '../../net/outbound.ts';
import { sharingAToken } from '../../routes/compile.ts';
import { problem, type Problem, type Resolved } from '../../routes/problem.ts';
import {
  tableDigest,
  type RouteTable,
  type SearchModel,
  type ServerRoute,
  type WorkspaceRoute,
} from '../../routes/table.ts';
import { versionedTable } from '../../routes/version.ts';
import { oidcRoute, publicOrigin } from './login.ts';
import type { Settings } from './settings.ts';

export const TABLE_LIMITS = {
  servers: 1000,
  /** A Secret holds 1 MiB. The rest is for the settings. */
  tableBytes: 900_000,
  entryBytes: 65_536,
};
const REMEMBERED_VERSIONS = 256;

export type TableEntry = { server: ServerRoute; host?: string } | { workspace: WorkspaceRoute };

/** The values of the Secrets that the settings name. */
export interface SettingSecrets {
  clientSecret?: string;
  approvalWebhook?: string;
  search?: SearchModel;
}

interface SizedEntry {
  route: TableEntry;
  json: string;
  /** The entry's size when compressed alone, which is no less than its share of the compressed table. */
  bytes: number;
}

export interface TableListeners {
  /** The entries have changed since the table was last built. */
  onChange(): void;
  /** The resource should be reconciled again: there may be room for it now, or the sharing of its token changed. */
  onReconsider(resource: string): void;
}

const byName = (a: { name: string }, b: { name: string }): number => (a.name < b.name ? -1 : 1);

export class RouteTableBuilder {
  readonly key: string;
  readonly #listeners: TableListeners;
  readonly #entries = new Map<string, SizedEntry>();
  /** The resources that were refused for lack of room. A newcomer never displaces an entry. */
  readonly #outside = new Set<string>();
  #bytes = 0;
  #servers = 0;
  #sharing = new Set<string>();
  #built = new Map<string, { json?: string; since: number }>();
  readonly #versions = new Map<string, number>();
  #version = 0;
  #lastRemoval = 0;

  constructor(key: string, listeners: TableListeners) {
    this.key = key;
    this.#listeners = listeners;
  }

  get size(): number {
    return this.#entries.size;
  }

  /** Takes the previous leader's table as version 0, so that unchanged entries count as applied by its replicas. */
  inherit(table: RouteTable): void {
    const built = (route: TableEntry): { json: string; since: number } => ({ json: JSON.stringify(route), since: 0 });
    for (const server of table.servers) this.#built.set(`McpServer/${server.name}`, built({ server }));
    for (const workspace of table.workspaces) this.#built.set(`AgentWorkspace/${workspace.name}`, built({ workspace }));
    this.#versions.set(tableDigest(table), 0);
  }

  /** Sets or removes the resource's entry. An entry that does not fit is left out, and the reason is returned. */
  set(resource: string, route: TableEntry | undefined): Problem | undefined {
    const [before, json] = [this.#entries.get(resource), JSON.stringify(route)];
    this.#outside.delete(resource);
    if (before?.json === json) return undefined;
    this.#count(before, -1);
    const wanted = route && { route, json, bytes: deflateRawSync(json).length };
    const rejection = wanted && this.#rejection(resource, wanted);
    this.#replace(resource, before, rejection ? undefined : wanted);
    return rejection;
  }

  /** Like `set`, but an entry that could not be made removes the old one. Returns why the resource has no entry. */
  setResolved(resource: string, route: Resolved<TableEntry>): Problem | undefined {
    return route.ok ? this.set(resource, route.value) : (this.set(resource, undefined) ?? route);
  }

  /** Answers for the table that was built last. */
  sharesItsToken(workspace: string): boolean {
    return this.#sharing.has(workspace);
  }

  /** Whether the table with this digest has the resource's entry as it is now, or lacks it if it has none. */
  isIn(digest: string, resource: string): boolean {
    const built = this.#built.get(resource);
    if (built?.json !== this.#entries.get(resource)?.json) return false;
    return (this.#versions.get(digest) ?? -1) >= (built?.since ?? this.#lastRemoval);
  }

  /** `existing` names every resource by its key, with a route or without. */
  build(settings: Settings, existing: string[] = [], outbound?: Outbound, secrets: SettingSecrets = {}): RouteTable {
    const { host, allowedHosts, allowedOrigins, privateRanges, auditArguments, guardrails } = settings;
    const origin = publicOrigin(settings);
    const oidc = settings.oidc && oidcRoute(settings.oidc, origin, secrets.clientSecret);
    const entries = [...this.#entries.values()].map((entry) => entry.route);
    const servers = entries.filter((route) => 'server' in route);
    const workspaces = entries.flatMap((route) => ('workspace' in route ? [route.workspace] : []));
    this.#noteSharing(new Set(sharingAToken(workspaces).map(({ name }) => name)));
    const hosts = [
      ...new Set([host, new URL(origin).hostname, ...allowedHosts, ...servers.flatMap((route) => route.host ?? [])]),
    ].sort();
    const unrouted = (kind: string): string[] =>
      existing.filter((key) => key.startsWith(kind) && !this.#entries.has(key)).map((key) => key.slice(kind.length));
    const table = versionedTable({
      key: this.key,
      access: { origin, hosts, origins: allowedOrigins, privateRanges, oidc, outbound },
      guardrails,
      approvalWebhook: secrets.approvalWebhook,
      search: secrets.search,
      auditArguments: auditArguments || undefined,
      servers: servers.map((route) => route.server).sort(byName),
      workspaces: workspaces.filter(({ name }) => !this.#sharing.has(name)).sort(byName),
      unrouted: [...this.#sharing, ...unrouted('AgentWorkspace/')].sort(),
      unroutedServers: unrouted('McpServer/').sort(),
    });
    this.#record(tableDigest(table));
    return table;
  }

  #replace(resource: string, before: SizedEntry | undefined, after: SizedEntry | undefined): void {
    this.#count(after, 1);
    if (after) this.#entries.set(resource, after);
    else this.#entries.delete(resource);
    if (before ?? after) this.#listeners.onChange();
    if (before && before.bytes > (after?.bytes ?? 0)) this.#offerRoom(resource);
  }

  #count(entry: SizedEntry | undefined, sign: 1 | -1): void {
    this.#bytes += sign * (entry?.bytes ?? 0);
    if (entry && 'server' in entry.route) this.#servers += sign;
  }

  #rejection(resource: string, { route, bytes }: SizedEntry): Problem | undefined {
    if (bytes > TABLE_LIMITS.entryBytes) {
      const size = `${bytes} bytes compressed, and one may take ${TABLE_LIMITS.entryBytes}`;
      return problem('RouteTooLarge', `its route takes ${size}: shorten its headers, rules or grants`);
    }
    const tooMany = 'server' in route && this.#servers >= TABLE_LIMITS.servers;
    if (!tooMany && this.#bytes + bytes <= TABLE_LIMITS.tableBytes) return undefined;
    this.#outside.add(resource);
    const limit = tooMany ? `${TABLE_LIMITS.servers} servers` : `${TABLE_LIMITS.tableBytes} bytes of compressed routes`;
    const advice = 'remove some, or add an install in another namespace';
    return problem('RouteTableFull', `an install holds at most ${limit}: ${advice}`);
  }

  #offerRoom(except: string): void {
    for (const resource of this.#outside) if (resource !== except) this.#listeners.onReconsider(resource);
  }

  #noteSharing(sharing: Set<string>): void {
    const changed = sharing.symmetricDifference(this.#sharing);
    this.#sharing = sharing;
    for (const name of changed) {
      this.#built.delete(`AgentWorkspace/${name}`);
      this.#listeners.onReconsider(`AgentWorkspace/${name}`);
    }
  }

  #record(digest: string): void {
    const [earlier, version] = [this.#built, ++this.#version];
    this.#built = new Map();
    for (const [resource, { json }] of this.#entries) {
      const built = earlier.get(resource);
      this.#built.set(resource, built?.json === json ? built : { json, since: version });
    }
    if (earlier.keys().some((resource) => !this.#built.has(resource))) this.#lastRemoval = version;
    this.#versions.delete(digest);
    this.#versions.set(digest, version);
    const [oldest = ''] = this.#versions.keys();
    if (this.#versions.size > REMEMBERED_VERSIONS) this.#versions.delete(oldest);
  }
}
