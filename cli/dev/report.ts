// What `cortex dev` prints: each server's state when it changes, and how to connect.
import type { Server } from '../../gateway/server.ts';
import type { Plan } from './plan.ts';

function stateLine(server: Server): string | undefined {
  if (server.health === 'connecting') return undefined;
  if (server.health === 'failing') return `failing: ${server.upstream.failure?.fullMessage.replaceAll('\n', '\n    ')}`;
  const { items, digest } = server.offer('tools');
  const { pin = digest } = server.route.tools;
  if (pin !== digest) return `tools withheld: their digest is now ${digest}, which is not spec.tools.pin`;
  return `${items.length} ${items.length === 1 ? 'tool' : 'tools'}`;
}

function clientConfig(url: string, plan: Plan): string[] {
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
  #config?: string;

  server(server: Server): void {
    const line = stateLine(server);
    if (line !== undefined) this.#say(`McpServer ${server.name}`, line);
  }

  planned({ table, leftOut }: Plan): void {
    const present = new Set([...leftOut.keys(), ...table.servers.map(({ name }) => `McpServer ${name}`)]);
    for (const subject of this.#said.keys()) {
      if (present.has(subject)) continue;
      if (subject.startsWith('McpServer')) console.log(`  ${subject}: removed`);
      this.#said.delete(subject);
    }
    for (const [subject, reason] of leftOut) this.#say(subject, reason);
  }

  connection(url: string, plan: Plan): void {
    const text = clientConfig(url, plan).join('\n');
    if (this.#config !== text) console.log(`\n${text}\n`);
    this.#config = text;
  }

  #say(subject: string, line: string): void {
    // A failure's later lines hold the server's own output, which differs at every try.
    const [gist = ''] = line.split(/(?<=code \d+):|\n/, 1);
    if (this.#said.get(subject) !== gist) console.log(`  ${subject}: ${line}`);
    this.#said.set(subject, gist);
  }
}
