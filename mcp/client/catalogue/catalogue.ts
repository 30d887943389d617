// What one server offers: the lists that all owners share, and those that an owner's own session has changed.
import { isDeepStrictEqual } from 'node:util';
import type { JsonObject } from '../../../json/exact.ts';
import type { Description } from '../../protocol/call.ts';
import { Listing } from './listing.ts';
import { LIST_KINDS, type ListKind } from '../../protocol/lists.ts';

type Listings = Partial<Record<ListKind, Listing>>;

interface Stored {
  description: Description;
  lists: Partial<Record<ListKind, JsonObject[]>>;
}

export class Catalogue {
  /** Undefined until the server has been read, and after a long outage. */
  description: Description | undefined;
  /** Gives the listing to keep, which may be an equal one that another catalogue has. */
  intern = (_kind: ListKind, listing: Listing): Listing => listing;
  #shared: Listings = {};
  readonly #own = new Map<string, Listings>();
  readonly #changed: (owner: string | undefined, kind: ListKind) => void;

  constructor(changed: (owner: string | undefined, kind: ListKind) => void = () => {}) {
    this.#changed = changed;
  }

  list(kind: ListKind, owner?: string): Listing {
    const own = owner === undefined ? undefined : this.#own.get(owner)?.[kind];
    return own ?? this.#shared[kind] ?? Listing.empty;
  }

  varies(kind: ListKind, owner: string): boolean {
    return this.#own.get(owner)?.[kind] !== undefined;
  }

  /** The lists that differ from the shared ones. */
  variations(): [owner: string, kind: ListKind][] {
    return [...this.#own].flatMap(([owner, lists]) =>
      LIST_KINDS.filter((kind) => lists[kind]).map((kind): [string, ListKind] => [owner, kind]),
    );
  }

  share(kind: ListKind, listing: Listing): void {
    const before = this.list(kind);
    if (listing.digest === before.digest && isDeepStrictEqual(listing.notes, before.notes)) return;
    this.#shared[kind] = this.intern(kind, listing);
    if (listing.digest !== before.digest) this.#changed(undefined, kind);
  }

  /** Sets an owner's own list. With no listing, the owner goes back to the shared list. */
  vary(owner: string, kind: ListKind, listing = this.list(kind)): void {
    const before = this.list(kind, owner);
    const lists = this.#own.getOrInsert(owner, {});
    if (listing.digest === this.list(kind).digest) delete lists[kind];
    else lists[kind] = listing.digest === before.digest ? before : listing;
    if (Object.keys(lists).length === 0) this.#own.delete(owner);
    if (listing.digest !== before.digest) this.#changed(owner, kind);
  }

  forgetVariations(): void {
    for (const [owner, kind] of this.variations()) this.vary(owner, kind);
  }

  clear(): void {
    this.description = undefined;
    this.forgetVariations();
    for (const kind of LIST_KINDS) this.share(kind, Listing.empty);
  }

  /** Returns the description and the shared lists as JSON. */
  store(): string {
    const lists = Object.fromEntries(LIST_KINDS.map((kind) => [kind, this.list(kind)]));
    return JSON.stringify({ description: this.description, lists });
  }

  restore(stored: unknown): void {
    const { description, lists } = stored as Stored;
    this.description = description;
    for (const kind of LIST_KINDS) this.share(kind, new Listing(kind, lists[kind] ?? []));
  }
}
