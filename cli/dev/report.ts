// What `cortex dev` prints: each server's state when it changes, and how to connect.
import type { ServerBackend } from '../../gateway/backends/backend.ts';
import { maskFor } from '../../gateway/backends/mask.ts';
import { exposedList, notesOn } from '../../gateway/catalogue/exposed-list.ts';
import { pinOf } from '../../gateway/catalogue/transforms/pin.ts';
import type { UpstreamFailure } from '../../mcp/client/failure.ts';
import { LIST_KINDS } from '../../mcp/protocol/lists.ts';
import { unapproved } from '../../routes/grants/pin.ts';
import { unmatchedOfGrants, unmatchedOfServer, listedIn, type Listed } from '../../routes/grants/unmatched.ts';
import type { DevPlan } from './plan.ts';

/** Remembered, because a failure can outlast the secret that it quotes. */
const failureLines = new WeakMap<UpstreamFailure, string>();

function failureLine({ message, detail }: UpstreamFailure, { route }: ServerBackend): string {
  const cause = detail ? `: ${maskFor(route)(detail)}` : '';
  return `failing: ${message}${cause}`.replaceAll('\n', '\n    ');
}

function stateLine(server: ServerBackend): string | undefined {
  if (server.health === 'connecting') return undefined;
  if (server.health === 'failing')
    return server.failure && failureLines.getOrInsertComputed(server.failure, (one) => failureLine(one, server));
  if (server.logins?.required)
    return `needs each caller's own login: cortex login ${server.name}, or the link that a call gives`;
  const { items, pin } = exposedList(server, 'tools');
  const digest = pinOf(server.catalogue.description, (kind) => exposedList(server, kind));
  if (pin?.withheld) return `tools withheld: their digest is now ${digest}, which is not spec.tools.pin`;
  const mended = notesOn(server).length > 0 ? '; some entries were mended or left out, as the warnings say' : '';
  const count = `${items.length} ${items.length === 1 ? 'tool' : 'tools'}${mended}`;
  const kinds = unapproved(server.route.tools, digest).join(', ');
  return kinds ? `${count}; ${kinds} withheld until spec.tools.pin is ${digest}` : count;
}

function clientConfig(url: string, plan: DevPlan): string[] {
  const config = (headers?: object): string =>
    JSON.stringify({ mcpServers: { cortex: { type: 'http', url, headers } } });
  return plan.table.workspaces.map(({ name, anonymous }) => {
    if (anonymous) return `Client config:\n  ${config()}`;
    if (!plan.tokens.has(name)) {
      const way = plan.table.access.oidc ? 'whose people log in' : 'which admits nobody without --oidc-issuer';
      return `Client config for workspace ${name}, ${way}:\n  ${config()}`;
    }
    const Authorization = `Bearer ${plan.tokens.get(name) ?? '<its token>'}`;
    return `Client config for workspace ${name}:\n  ${config({ Authorization })}`;
  });
}

export class Report {
  readonly #said = new Map<string, string>();
  /** For each server that has been read: what it lists, and the spec and lists that this was taken from. */
  readonly #read = new Map<string, { listed: Listed; revision: string; version: string }>();
  #ineffective = new Set<string>();
  #plan?: DevPlan;
  #config?: string;

  server(server: ServerBackend): void {
    const line = stateLine(server);
    if (line !== undefined) this.#say(`McpServer ${server.name}`, line);
    const { catalogue } = server;
    const version = String([server.route.revision, ...LIST_KINDS.map((kind) => catalogue.list(kind).digest)]);
    // A server's state changes with each call, and its lists seldom do.
    if (server.health !== 'ready' || !catalogue.description || this.#read.get(server.name)?.version === version) return;
    const lists = Object.fromEntries(LIST_KINDS.map((kind) => [kind, catalogue.list(kind).toJSON()]));
    this.#read.set(server.name, { listed: listedIn(server.name, lists), revision: server.route.revision, version });
    this.#sayIneffective();
  }

  planned(plan: DevPlan): void {
    const { table, leftOut } = (this.#plan = plan);
    const revisions = new Map(table.servers.map(({ name, revision }) => [name, revision]));
    for (const [name, { revision }] of this.#read) if (revisions.get(name) !== revision) this.#read.delete(name);
    const present = new Set([...leftOut.keys(), ...table.servers.map(({ name }) => `McpServer ${name}`)]);
    for (const subject of this.#said.keys()) {
      if (present.has(subject)) continue;
      if (subject.startsWith('McpServer')) console.log(`  ${subject}: removed`);
      this.#said.delete(subject);
    }
    for (const [subject, reason] of leftOut) this.#say(subject, reason);
    this.#sayIneffective();
  }

  connection(url: string, plan: DevPlan): void {
    const text = clientConfig(url, plan).join('\n');
    if (this.#config !== text) console.log(`\n${text}\n`);
    this.#config = text;
  }

  /** Names, once, each part of the files that has no effect. */
  #sayIneffective(): void {
    if (!this.#plan) return;
    const { table, servers, unconfined } = this.#plan;
    const listed = (server: string): Listed | undefined => this.#read.get(server)?.listed;
    const ofServers = table.servers.flatMap((route) => {
      const known = listed(route.name);
      return (known ? unmatchedOfServer(route, known) : []).map((finding) => `McpServer ${route.name}: ${finding}`);
    });
    const ofWorkspaces = table.workspaces
      .filter(({ anonymous }) => !anonymous)
      .flatMap(({ name, grants }) =>
        unmatchedOfGrants(grants, servers, listed).map((finding) => `AgentWorkspace ${name}: ${finding}`),
      );
    const ofEgress = unconfined.map(
      (name) => `McpServer ${name}: spec.egress applies only in a cluster, so here it can reach any address`,
    );
    const ineffective = new Set([...ofServers, ...ofWorkspaces, ...ofEgress]);
    for (const line of ineffective.difference(this.#ineffective)) console.log(`  ${line}`);
    this.#ineffective = ineffective;
  }

  #say(subject: string, line: string): void {
    // A failure's later lines hold the server's own output, which differs at every try.
    const [gist = ''] = line.split(/(?<=code \d+):|\n/, 1);
    if (this.#said.get(subject) !== gist) console.log(`  ${subject}: ${line}`);
    this.#said.set(subject, gist);
  }
}
