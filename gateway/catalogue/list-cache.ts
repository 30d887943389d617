// Lists as the bytes that are sent. Workspaces with equal grants share them.
import { LRUCache } from 'lru-cache';
import { RawObject } from '../../json/raw.ts';
import type { ListKind } from '../../mcp/protocol/lists.ts';
import type { GrantedCatalogue } from './granted.ts';

const KEPT_BYTES = 64 * 1024 * 1024;

export class ListCache {
  readonly #cache = new LRUCache<string, RawObject>({ maxSize: KEPT_BYTES });
  /** Cached, because learning whether a list differs by workspace means asking every server. */
  #varies = new WeakMap<GrantedCatalogue, Partial<Record<ListKind, boolean>>>();

  of(granted: GrantedCatalogue, kind: ListKind): RawObject {
    const varies = (this.#varies.getOrInsert(granted, {})[kind] ??= granted.varies(kind));
    const key = `${kind} ${granted.shape} ${varies ? granted.owner : ''}`;
    const known = this.#cache.get(key);
    if (known) return known;
    const bytes = Buffer.from(JSON.stringify(granted.entries(kind)));
    const list = RawObject.of({ [kind]: bytes });
    this.#cache.set(key, list, { size: bytes.length + key.length });
    return list;
  }

  clear(): void {
    this.#cache.clear();
    this.#varies = new WeakMap();
  }
}
