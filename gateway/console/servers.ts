// The servers as one viewer may see them: the granted ones, and to an admin all of them with what they have printed.
import type { JsonObject } from '../../json/exact.ts';
import type { ServerBackend } from '../backends/backend.ts';
import { maskFor } from '../backends/mask.ts';
import { awaitsLogin, exposedList } from '../catalogue/exposed-list.ts';
import type { GrantedCatalogue } from '../catalogue/granted.ts';
import type { Gateway } from '../gateway.ts';
import type { ServerDetail, ServerSummary, Tool } from './shapes.ts';
import type { Viewer } from './viewer.ts';

/** Cached, because the list of servers is asked for every few seconds. */
const sizes = new WeakMap<JsonObject, number>();
const sizeOf = (entry: JsonObject): number =>
  sizes.getOrInsertComputed(entry, () => Buffer.byteLength(JSON.stringify(entry)));

export class Servers {
  readonly #gateway: Gateway;
  readonly #isAdmin: boolean;
  readonly #parts: GrantedCatalogue[];

  constructor(gateway: Gateway, { principal, isAdmin }: Viewer) {
    this.#gateway = gateway;
    this.#isAdmin = isAdmin;
    this.#parts = gateway.views.combined(principal, undefined, undefined)?.parts ?? [];
  }

  list(): ServerSummary[] {
    const offered = [...this.#gateway.registry.offered.values()].filter((backend) => this.#sees(backend));
    const all = [...offered.map((backend) => this.#summary(backend, this.#tools(backend))), ...this.#leftOut()];
    return all.sort((a, b) => a.name.localeCompare(b.name));
  }

  async detail(name: string): Promise<ServerDetail | undefined> {
    const backend = this.#gateway.registry.offered.get(name);
    const leftOut = this.#leftOut().find((one) => one.name === name);
    if (!backend || !this.#sees(backend)) return leftOut && { ...leftOut, definitions: [] };
    const definitions = this.#tools(backend);
    const detail = { ...this.#summary(backend, definitions), definitions };
    return this.#isAdmin
      ? { ...detail, output: await backend.output(), pin: this.#gateway.pins.broken(backend) }
      : detail;
  }

  #sees({ name }: ServerBackend): boolean {
    return this.#isAdmin || this.#parts.some((part) => part.backend(name));
  }

  /** An admin also sees the tools of a server that they were not granted, and still cannot call them. */
  #tools(backend: ServerBackend): Tool[] {
    const granting = this.#parts.filter((part) => part.backend(backend.name));
    const items =
      granting.length > 0
        ? granting.flatMap((part) => part.items(backend, 'tools'))
        : exposedList(backend, 'tools').items;
    return Array.from(new Map(items.map(({ exposed, entry }) => [exposed, entry])), ([name, entry]) => ({
      name,
      description: typeof entry.description === 'string' ? entry.description : undefined,
      inputSchema: entry.inputSchema,
      bytes: sizeOf(entry),
    }));
  }

  #summary(backend: ServerBackend, tools: Tool[]): ServerSummary {
    const bytes = tools.reduce((sum, tool) => sum + tool.bytes, 0);
    return { name: backend.name, project: backend.route.project, tools: tools.length, bytes, ...this.#state(backend) };
  }

  #state(backend: ServerBackend): Pick<ServerSummary, 'state' | 'cause'> {
    const { health, failure, route } = backend;
    // The detail may hold addresses and the process's own output.
    if (health === 'failing')
      return {
        state: 'failing',
        cause: failure && maskFor(route)(this.#isAdmin ? failure.fullMessage : failure.message),
      };
    if (health === 'connecting') return { state: 'starting' };
    if (awaitsLogin(backend, this.#parts[0]?.caller))
      return { state: 'needs login', cause: 'you have not logged in to it' };
    if (exposedList(backend, 'tools').pin?.withheld)
      return { state: 'withheld', cause: 'its tools are not the ones that spec.tools.pin approves' };
    return { state: route.asleep ? 'asleep' : 'ready' };
  }

  #leftOut(): ServerSummary[] {
    const { unroutedServers = [], whyUnrouted } = (this.#isAdmin && this.#gateway.table) || {};
    const causeOf = (name: string): string => whyUnrouted?.[name] ?? `kubectl describe mcpserver ${name} says why`;
    return unroutedServers.map((name) => ({ name, state: 'left out', cause: causeOf(name), tools: 0, bytes: 0 }));
  }
}
