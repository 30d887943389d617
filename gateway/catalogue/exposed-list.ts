// One list of one backend as the gateway offers it, before any workspace's grants.
import { hash } from 'node:crypto';
import type { Listing } from '../../mcp/client/catalogue/listing.ts';
import { MAX_NOTES, type Note } from '../../mcp/client/catalogue/notes.ts';
import { quoted } from '../../mcp/protocol/errors.ts';
import { LISTS, LIST_KINDS, type ListKind } from '../../mcp/protocol/lists.ts';
import type { Backend } from '../backends/backend.ts';
import { LoginCatalogue } from '../connections/login-tool.ts';
import { pagesOf } from './apps.ts';
import { filterByOwnName, filterByShownName } from './transforms/filter.ts';
import { mendEntries } from './transforms/mend.ts';
import { applyOverrides } from './transforms/override.ts';
import { checkPin, isPartOf } from './transforms/pin.ts';
import { prefixNames } from './transforms/prefix.ts';
import type { Draft, Item, Transform } from './transforms/transform.ts';

/** The pin stands before the last three so that it covers what it covered in 0.1.0, which had none of them. */
const TRANSFORMS: Transform[] = [
  prefixNames,
  filterByOwnName,
  checkPin,
  filterByShownName,
  applyOverrides,
  mendEntries,
];

export const describeNote = (kind: ListKind, { id, text }: Note): string =>
  `${LISTS[kind].method}: ${id === undefined ? 'an entry' : quoted(id)} ${text}`;

export class ExposedList {
  readonly kind: ListKind;
  readonly items: Item[];
  readonly pin: Draft['pin'];
  /** A sentence for each entry that was mended or left out. It quotes the server, so mask it before showing it. */
  readonly notes: string[];
  /** For each page of an app, the own names of the tools that it belongs to. */
  readonly pages = new Map<string, string[]>();
  /** Changes when the items do. */
  readonly digest: string;
  readonly #byName: Map<string, Item>;
  readonly #byShown: Map<string, Item>;
  readonly #byExposed: Map<string, Item>;

  constructor(server: string, rules: Draft['rules'], kind: ListKind, listing: Listing) {
    const items = Array.from(listing.entries, ([name, entry]) => ({ name, shown: name, exposed: name, entry }));
    const draft: Draft = { kind, server, rules, items, notes: [...listing.notes] };
    for (const transform of TRANSFORMS) transform(draft);
    this.kind = kind;
    this.items = draft.items;
    this.pin = draft.pin;
    this.digest = hash(
      'sha256',
      JSON.stringify([this.pin?.part, this.items.map(({ name }) => name).sort(), kind === 'tools' && rules.overrides]),
    );
    this.#byName = new Map(this.items.map((item) => [item.name, item]));
    this.#byShown = rules.overrides ? new Map(this.items.map((item) => [item.shown, item])) : this.#byName;
    this.#byExposed = new Map(this.items.map((item) => [item.exposed, item]));
    for (const { name, entry } of kind === 'tools' ? this.items : []) {
      for (const page of pagesOf(entry)) this.pages.getOrInsert(page, []).push(name);
    }
    const isHidden = ({ id }: Note): boolean => id !== undefined && listing.entries.has(id) && !this.#byName.has(id);
    const notes = draft.notes.filter((note) => !isHidden(note)).slice(0, MAX_NOTES);
    this.notes = notes.map((note) => describeNote(kind, note));
  }

  /** By the name that an endpoint shows. */
  find(name: string, federated: boolean): Item | undefined {
    return (federated ? this.#byExposed : this.#byShown).get(name);
  }

  findOwn(name: string): Item | undefined {
    return this.#byName.get(name);
  }
}

/** Whether all that the owner is shown is Cortex's tool for logging in, to which no filter or pin applies. */
export const awaitsLogin = (backend: Backend, owner: string | undefined): boolean =>
  owner !== undefined && backend.logins?.catalogueOf(owner) instanceof LoginCatalogue;

/** Whether this owner's own session or login has a list that differs from the shared one. */
export const varies = (backend: Backend, kind: ListKind, owner: string): boolean =>
  !!backend.logins?.catalogueOf(owner) || (backend.catalogueOf?.(owner).varies(kind, owner) ?? false);

/** A listing never changes, so its exposed form is cached for as long as the route's revision stands. */
const cache = new WeakMap<Backend, WeakMap<Listing, { revision?: string; list: ExposedList }>>();

function listingOf(backend: Backend, kind: ListKind, owner?: string): Listing {
  if (owner === undefined) return backend.catalogue.list(kind);
  const ofLogin = backend.logins?.catalogueOf(owner);
  const own = ofLogin ?? backend.catalogueOf?.(owner);
  const listing = own?.varies(kind, owner) ? own.list(kind, owner) : undefined;
  const shared = (ofLogin ?? backend.catalogue).list(kind);
  return !listing || (backend.route?.tools.pin !== undefined && isPartOf(listing, shared)) ? shared : listing;
}

export function exposedList(backend: Backend, kind: ListKind, owner?: string): ExposedList {
  const { name, route } = backend;
  const listing = listingOf(backend, kind, owner);
  const lists = cache.getOrInsertComputed(backend, () => new WeakMap());
  const known = lists.get(listing);
  // The empty listing is one object for all kinds.
  if (known?.list.kind === kind && known.revision === route?.revision) return known.list;
  const rules = kind === 'tools' && awaitsLogin(backend, owner) ? undefined : route?.tools;
  const list = new ExposedList(name, rules ?? {}, kind, listing);
  lists.set(listing, { revision: route?.revision, list });
  backend.noted?.(list.notes);
  return list;
}

/** The notes on all the lists that every caller shares. */
export const notesOn = (backend: Backend): string[] => LIST_KINDS.flatMap((kind) => exposedList(backend, kind).notes);
