// Writing, reading and deleting entries. An entry and its chunks always change in one transaction.
import { isDeepStrictEqual } from 'node:util';
import type { ClientSession } from 'mongodb';
import { MAX } from '../../core/limits.ts';
import { ApiError } from '../../core/api-error.ts';
import { keyOf, mayChange, type Holder } from '../../core/holder.ts';
import type { Change, Entry, Kind, NewDocument, NewEpisode, NewNote, Version } from '../../core/schemas.ts';
import { chunksOf } from '../search/chunks.ts';
import type { Database } from '../storage/database.ts';
import { SCHEMA_VERSION } from '../storage/layout.ts';
import {
  entryOf,
  ingestionOf,
  newId,
  recordOf,
  requestOf,
  visibleTo,
  type EntryRecord,
  type StoredEntry,
} from '../storage/records.ts';

/** Who is asking, and the database and transaction to use. */
export interface Scope extends Holder {
  db: Database;
  session?: ClientSession;
}

/** A missing entry and another's private entry get the same error, so that the error reveals nothing. */
export const notFound = (id: string): ApiError => new ApiError(404, `There is no ${id} that this workspace can see`);

export async function readEntry(scope: Scope, id: string): Promise<StoredEntry> {
  const record = await scope.db.entries.findOne({ _id: id, ...visibleTo(scope) }, { session: scope.session });
  if (!record) throw notFound(id);
  return entryOf(record);
}

export async function ownEntry(scope: Scope, id: string): Promise<StoredEntry> {
  const entry = await readEntry(scope, id);
  if (mayChange(scope, entry)) return entry;
  const holder = entry.person ? 'a person in workspace' : 'workspace';
  throw new ApiError(403, `${id} belongs to ${holder} "${entry.owner}": others can only read it`);
}

/** Release 0.1.0 knows neither people nor versions, and refuses the database after this. */
async function raiseSchema(db: Database, session: ClientSession): Promise<void> {
  const version = SCHEMA_VERSION;
  await db.meta.updateOne({ _id: 'schema', version: { $lt: version } }, { $set: { version } }, { session });
}

const textOf = ({ title, content, tags }: Version): unknown[] => [title, content, tags];

export async function keepVersion(
  db: Database,
  entry: string,
  earlier: Version,
  session: ClientSession,
): Promise<void> {
  const { revision, updatedAt, title, content, tags } = earlier;
  await raiseSchema(db, session);
  await db.versions.insertOne({ entry, revision, updatedAt, title, content, tags }, { session });
  const past = await db.versions.findOne(
    { entry },
    { session, sort: { revision: -1 }, skip: MAX.versions, projection: { revision: 1 } },
  );
  if (past) await db.versions.deleteMany({ entry, revision: { $lte: past.revision } }, { session });
}

/** `replaced` is what the entry held so far, unless it is new. Resolves to the number of chunks. */
export async function writeEntry(
  db: Database,
  entry: StoredEntry,
  session: ClientSession,
  replaced?: Version,
): Promise<number> {
  const record = recordOf(entry);
  const chunks = chunksOf(record);
  if (replaced) {
    await db.entries.replaceOne({ _id: entry.id }, record, { session });
    await db.chunks.deleteMany({ entry: entry.id }, { session });
    if (!isDeepStrictEqual(textOf(replaced), textOf(entry))) await keepVersion(db, entry.id, replaced, session);
  } else {
    if (entry.person) await raiseSchema(db, session);
    await db.entries.insertOne(record, { session });
  }
  await db.chunks.insertMany(chunks, { session });
  return chunks.length;
}

export function firstRevision(
  { workspace, person }: Holder,
  kind: Kind,
  fields: NewNote | NewDocument | NewEpisode,
): Entry {
  const now = new Date().toISOString();
  const blank = { id: newId(kind), kind, owner: workspace, person, shared: false, tags: [] };
  return { ...blank, ...fields, createdAt: now, updatedAt: now, revision: 1 };
}

export const nextRevision = (entry: Entry, fields: Partial<Entry>): Entry => ({
  ...entry,
  ...fields,
  updatedAt: new Date().toISOString(),
  revision: entry.revision + 1,
});

/** The entry that the same request has made before, if it has not been edited since. */
export async function madeBefore({ db, session, ...holder }: Scope, request: string): Promise<EntryRecord | undefined> {
  return (await db.entries.findOne({ owner: keyOf(holder), request, revision: 1 }, { session })) ?? undefined;
}

/** A caller whose reply was lost sends the note again, and gets the one that was stored. */
export function addNote(scope: Scope, fields: NewNote): Promise<Entry> {
  const entry = firstRevision(scope, 'note', fields);
  const request = requestOf(entry);
  return scope.db.transaction(async (session) => {
    const stored = await madeBefore({ ...scope, session }, request);
    if (!stored) await writeEntry(scope.db, { ...entry, request }, session);
    return stored ? entryOf(stored) : entry;
  });
}

/** A message that repeats an earlier one is stored too, since people do say the same thing twice. */
export async function addEpisode({ db, ...holder }: Scope, fields: NewEpisode): Promise<Entry> {
  const entry = firstRevision(holder, 'episode', fields);
  await db.transaction((session) => writeEntry(db, entry, session));
  return entry;
}

export function changeEntry(scope: Scope, id: string, { revision, title, ...fields }: Change): Promise<Entry> {
  return scope.db.transaction(async (session) => {
    const stored = await ownEntry({ ...scope, session }, id);
    if (stored.revision !== revision) {
      throw new ApiError(409, `${id} has changed since it was read: read it again, then repeat the change`);
    }
    const entry = nextRevision(stored, { ...fields, ...(title !== undefined && { title: title ?? undefined }) });
    if (entry.kind !== 'document' && entry.content.length > MAX.note) {
      throw new ApiError(400, `content: must be at most ${MAX.note} characters`);
    }
    const ingestion = stored.source === undefined ? undefined : (stored.ingestion ?? ingestionOf(stored));
    await writeEntry(scope.db, { ...entry, ingestion }, session, stored);
    return entry;
  });
}

export async function deleteEntries(db: Database, ids: string[]): Promise<void> {
  const any = { $in: ids };
  const touching = { $or: [{ from: any }, { to: any }] };
  await db.transaction(async (session) => {
    await db.entries.deleteMany({ _id: any }, { session });
    await db.chunks.deleteMany({ entry: any }, { session });
    await db.versions.deleteMany({ entry: any }, { session });
    await db.relations.deleteMany(touching, { session });
  });
  // The transaction does not see a relation that was stored while it ran, nor a version that was imported.
  await Promise.all([db.relations.deleteMany(touching), db.versions.deleteMany({ entry: any })]);
}

export async function deleteEntry(scope: Scope, id: string): Promise<void> {
  await ownEntry(scope, id);
  await deleteEntries(scope.db, [id]);
}
