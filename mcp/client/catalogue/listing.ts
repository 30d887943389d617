// One list of one server, with every page read.
import { hash } from 'node:crypto';
import { isObject, numberOf, type JsonObject } from '../../../json/exact.ts';
import type { RawObject } from '../../../json/raw.ts';
import { LIMITS, mebibytes } from '../../protocol/limits.ts';
import { LISTS, type ListKind } from '../../protocol/lists.ts';
import { UpstreamFailure } from '../failure.ts';

export class Listing {
  static readonly empty = new Listing('tools', []);
  /** By name or URI, in the server's order. */
  readonly entries = new Map<string, JsonObject>();
  readonly digest: string;

  constructor(kind: ListKind, entries: JsonObject[]) {
    for (const entry of entries) {
      const id = entry[LISTS[kind].id];
      if (typeof id === 'string' && !this.entries.has(id)) this.entries.set(id, entry);
    }
    this.digest = hash('sha256', JSON.stringify(this));
  }

  toJSON(): JsonObject[] {
    return [...this.entries.values()];
  }
}

/** Clients refuse a whole list for one bad entry, and in a federated list that would cost every server its tools. */
function mend(kind: ListKind, entry: JsonObject): JsonObject {
  const mended = { ...entry };
  for (const key of ['title', 'description', 'mimeType']) if (typeof mended[key] !== 'string') delete mended[key];
  for (const key of ['annotations', 'outputSchema', '_meta']) if (!isObject(mended[key])) delete mended[key];
  for (const key of ['arguments', 'icons']) if (!Array.isArray(mended[key])) delete mended[key];
  if (typeof mended.name !== 'string' && LISTS[kind].id !== 'name') mended.name = mended[LISTS[kind].id];
  if (kind === 'tools')
    mended.inputSchema = { ...(isObject(entry.inputSchema) ? entry.inputSchema : {}), type: 'object' };
  return mended;
}

export interface Pages {
  entries: JsonObject[];
  /** The shortest time for which the server allows any page to be cached. */
  ttlMs: number;
}

export async function readPages(kind: ListKind, readPage: (params: JsonObject) => Promise<RawObject>): Promise<Pages> {
  const pages: Pages = { entries: [], ttlMs: Infinity };
  const cursors = new Set<unknown>([undefined, null, '']);
  let [cursor, bytes]: [unknown, number] = [undefined, 0];
  for (;;) {
    const page = await readPage({ cursor });
    bytes += page.toBuffer().length;
    if (bytes > LIMITS.listBytes || cursors.size > LIMITS.listPages) {
      const limit = `${mebibytes(LIMITS.listBytes)} or ${LIMITS.listPages} pages`;
      throw new UpstreamFailure('BadReply', `its ${LISTS[kind].method} is longer than the limit of ${limit}`);
    }
    const entries = page.get(kind);
    for (const entry of Array.isArray(entries) ? entries : [])
      if (isObject(entry)) pages.entries.push(mend(kind, entry));
    pages.ttlMs = Math.min(pages.ttlMs, numberOf(page.get('ttlMs')) || Infinity);
    cursor = page.get('nextCursor');
    // An empty cursor ends the list, and so does a repeated cursor, which would loop for ever.
    if (cursors.has(cursor)) return pages;
    cursors.add(cursor);
  }
}
