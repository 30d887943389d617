// One list of one server, with every page read.
import { hash } from 'node:crypto';
import { isObject, numberOf, type JsonObject } from '../../../json/exact.ts';
import type { RawObject } from '../../../json/raw.ts';
import { LIMITS, mebibytes } from '../../protocol/limits.ts';
import { LISTS, type ListKind } from '../../protocol/lists.ts';
import { RELAY } from '../../protocol/versions.ts';
import { UpstreamFailure } from '../failure.ts';
import { MAX_NOTES, mendedNotes, notesIn, type Note } from './notes.ts';

export class Listing {
  static readonly empty = new Listing('tools', []);
  /** By name or URI, in the server's order. */
  readonly entries = new Map<string, JsonObject>();
  readonly digest: string;
  /** What was mended or left out while the list was read. The digest does not cover these, and they are not stored. */
  readonly notes: Note[];

  constructor(kind: ListKind, entries: JsonObject[], notes: Note[] = []) {
    this.notes = notes.slice(0, MAX_NOTES);
    for (const entry of entries) {
      const id = entry[LISTS[kind].id];
      if (typeof id !== 'string') continue;
      if (!this.entries.has(id)) this.entries.set(id, entry);
      else if (this.notes.length < MAX_NOTES)
        this.notes.push({ id, text: 'is listed twice, and the first one counts' });
    }
    this.digest = hash('sha256', JSON.stringify(this));
  }

  toJSON(): JsonObject[] {
    return [...this.entries.values()];
  }
}

/**
 * Gives each field its type. Pins cover what this gives, so any change here would withhold the tools of pinned servers.
 * Further mending belongs in gateway/catalogue/transforms/mend.ts, which comes after the pin.
 */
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
  notes: Note[];
  /** The shortest time for which the server allows any page to be cached. */
  ttlMs: number;
}

function addEntry(pages: Pages, kind: ListKind, entry: unknown): void {
  const id = isObject(entry) ? entry[LISTS[kind].id] : undefined;
  const noting = pages.notes.length < MAX_NOTES;
  if (isObject(entry) && typeof id === 'string') {
    const mended = mend(kind, entry);
    pages.entries.push(mended);
    if (noting) pages.notes.push(...mendedNotes(id, entry, mended));
  } else if (noting)
    pages.notes.push({ text: `was left out, because its "${LISTS[kind].id}" is missing or is no text` });
}

export async function readPages(kind: ListKind, readPage: (params: JsonObject) => Promise<RawObject>): Promise<Pages> {
  const pages: Pages = { entries: [], notes: [], ttlMs: Infinity };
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
    for (const entry of Array.isArray(entries) ? entries : []) addEntry(pages, kind, entry);
    if (pages.notes.length < MAX_NOTES) pages.notes.push(...notesIn(page.object('_meta')?.get(RELAY.notes)));
    pages.ttlMs = Math.min(pages.ttlMs, numberOf(page.get('ttlMs')) || Infinity);
    cursor = page.get('nextCursor');
    // An empty cursor ends the list, and so does a repeated cursor, which would loop for ever.
    if (cursors.has(cursor)) return pages;
    cursors.add(cursor);
  }
}
