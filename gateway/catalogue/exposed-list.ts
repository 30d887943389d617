// One list of one server as the gateway offers it: filtered by the server's own spec, checked against its pin, renamed.
import { hash } from 'node:crypto';
import { isObject, type JsonObject } from '../../json/exact.ts';
import type { Description } from '../../mcp/protocol/call.ts';
import type { Listing } from '../../mcp/client/catalogue/listing.ts';
import { LISTS, LIST_KINDS, type ListKind } from '../../mcp/protocol/lists.ts';
import { nameFilter, passes } from '../../routes/grants/grants.ts';
import { approves, joinPin } from '../../routes/grants/pin.ts';
import type { ServerRoute } from '../../routes/table.ts';
import { exposedNames, exposedUri } from './names.ts';

export interface Item {
  /** The server's own name or URI for it. */
  name: string;
  exposed: string;
  entry: JsonObject;
}

const sortKeys = (_key: string, value: unknown): unknown =>
  isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

/** It depends on neither the order of the entries nor that of their keys. */
export function digestOf(kind: ListKind, entries: JsonObject[]): string {
  const definitions = entries.map((entry) => JSON.stringify(entry, sortKeys)).sort();
  return `${kind === 'tools' ? 'sha256' : kind}:${hash('sha256', definitions.join('\n'))}`;
}

/** Cached, because a modern client is told the server's description with every result. */
const instructionsDigests = new WeakMap<Description, string>();

export function instructionsDigest(description: Description | undefined): string | undefined {
  if (!description?.instructions) return undefined;
  return instructionsDigests.getOrInsertComputed(
    description,
    ({ instructions }) => `instructions:${hash('sha256', JSON.stringify(instructions))}`,
  );
}

export class ExposedList {
  readonly kind: ListKind;
  readonly items: Item[];
  /** Changes when the items do. */
  readonly digest: string;
  /**
   * The entries that a pin covers. Of the tools, these are the ones that pass the server's filter by their own names, as
   * in 0.1.0, so that a pin of that release stays valid.
   */
  readonly covered: JsonObject[];
  /** This list's part of a pin. An empty list has none, unless it is that of the tools. */
  readonly pinPart: string | undefined;
  /** The server has a pin, and it does not approve this list. */
  readonly withheld: boolean;
  readonly #byName: Map<string, Item>;
  readonly #byExposed: Map<string, Item>;

  constructor({ name: server, tools }: Pick<ServerRoute, 'name' | 'tools'>, kind: ListKind, listing: Listing) {
    const names = LISTS[kind].id === 'name' ? exposedNames(server, [...listing.entries.keys()]) : undefined;
    const filters = [kind === 'tools' ? tools : {}];
    const covered = [...listing.entries].filter(([name]) => passes(filters, name));
    const offered = nameFilter(server, filters);
    this.kind = kind;
    this.covered = covered.map(([, entry]) => entry);
    this.pinPart = kind === 'tools' || covered.length > 0 ? digestOf(kind, this.covered) : undefined;
    this.withheld = !approves(tools, this.pinPart);
    this.items = (this.withheld ? [] : covered)
      .filter(([name]) => offered(name))
      .map(([name, entry]) => ({ name, entry, exposed: names?.get(name) ?? exposedUri(server, name) }));
    this.digest = hash('sha256', JSON.stringify([this.pinPart, this.items.map(({ name }) => name).sort()]));
    this.#byName = new Map(this.items.map((item) => [item.name, item]));
    this.#byExposed = new Map(this.items.map((item) => [item.exposed, item]));
  }

  find(name: string, federated: boolean): Item | undefined {
    return (federated ? this.#byExposed : this.#byName).get(name);
  }
}

/** The pin that approves all of a server's present text. */
export function pinOf(description: Description | undefined, offer: (kind: ListKind) => ExposedList): string {
  const [tools, ...others] = LIST_KINDS.map((kind) => offer(kind).pinPart);
  return joinPin([tools, instructionsDigest(description), ...others]);
}

export function exposedEntry(kind: ListKind, { entry, exposed }: Item): JsonObject {
  return { ...entry, [LISTS[kind].id]: exposed };
}
