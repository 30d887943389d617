// Export and import as JSON Lines: a header, entries, relations, and a last line that shows the file to be whole.
// Chunks are left out, and made again on import.
import type { Readable } from 'node:stream';
import { MongoServerError, type Filter } from 'mongodb';
import { z } from 'zod';
import { readLines } from '../../../net/lines.ts';
import { MAX } from '../../core/limits.ts';
import { ApiError } from '../../core/api-error.ts';
import { holderOf, type Holder } from '../../core/holder.ts';
import { entry as entrySchema, newRelation, type NewRelation } from '../../core/schemas.ts';
import type { Database } from '../storage/database.ts';
import { writeEntry } from '../entries/entries.ts';
import { relationOf, writeRelation } from '../entries/graph.ts';
import { changeableBy, entryOf, heldWithin, ingestion, visibleTo } from '../storage/records.ts';
import type { EntryRecord, RelationRecord, StoredEntry } from '../storage/records.ts';

const FORMAT = 'cortex-memory';
/** Version 2 adds `person`, which a reader of version 1 would drop, giving the entry to the whole workspace. */
const VERSION = 2;
const DUPLICATE_KEY = 11000;

const header = z.object({
  format: z.literal(FORMAT, 'this is not an export of Cortex memory'),
  version: z.int().max(VERSION, 'a later release wrote this export: upgrade Cortex'),
});

const line = z.discriminatedUnion('record', [
  entrySchema
    .extend({ record: z.literal('entry'), ingestion: ingestion.optional() })
    .refine(({ kind, sessionId, role }) => (kind === 'episode') === Boolean(sessionId && role), {
      error: 'an episode, and only an episode, has a sessionId and a role',
    }),
  z.object({ record: z.literal('relation'), ...newRelation.shape }),
  z.object({ record: z.literal('end'), records: z.int() }),
]);

export const imported = z.object({
  added: z.int(),
  skipped: z.int().describe('Records whose id or source is taken, and relations with a missing end.'),
});

export type Imported = z.output<typeof imported>;

async function* recordsOf(db: Database, owned: Filter<EntryRecord>): AsyncGenerator<object> {
  for await (const record of db.entries.find(owned).sort({ _id: 1 })) yield { record: 'entry', ...entryOf(record) };
  const relations = db.entries.aggregate<RelationRecord>([
    { $match: owned },
    { $sort: { _id: 1 } },
    { $project: { _id: 1 } },
    { $lookup: { from: db.relations.collectionName, localField: '_id', foreignField: 'from', as: 'relation' } },
    { $unwind: '$relation' },
    { $replaceWith: '$relation' },
  ]);
  for await (const record of relations) yield { record: 'relation', ...relationOf(record) };
}

export async function* exportLines(db: Database, owned: Filter<EntryRecord>): AsyncGenerator<string> {
  const lineOf = (value: object): string => `${JSON.stringify(value)}\n`;
  yield lineOf({ format: FORMAT, version: VERSION });
  let records = 0;
  for await (const record of recordsOf(db, owned)) {
    records++;
    yield lineOf(record);
  }
  yield lineOf({ record: 'end', records });
}

/** With neither field, each entry keeps its workspace and its person. */
interface Recipient {
  /** A caller of the API, who owns every record that is added. */
  caller?: Holder;
  /** Takes the place of each entry's workspace. A person's entry stays that person's. */
  workspace?: string;
}

function givenTo({ caller, workspace }: Recipient, entry: StoredEntry): StoredEntry {
  if (!caller) return { ...entry, owner: workspace ?? entry.owner };
  if (entry.person && !caller.person) {
    throw new SyntaxError("this is a person's entry: import it as that person, or with `cortex memory import`");
  }
  return { ...entry, owner: caller.workspace, person: caller.person };
}

async function importEntry(db: Database, entry: StoredEntry): Promise<boolean> {
  try {
    await db.transaction((session) => writeEntry(db, entry, session));
    return true;
  } catch (error) {
    if (error instanceof MongoServerError && error.code === DUPLICATE_KEY) return false;
    throw error;
  }
}

async function importRelation(db: Database, relation: NewRelation, { caller, workspace }: Recipient): Promise<boolean> {
  const owned = caller ? changeableBy(caller) : workspace ? heldWithin({ workspace }) : undefined;
  const from = await db.entries.findOne<Pick<EntryRecord, 'owner'>>(
    { _id: relation.from, ...owned },
    { projection: { owner: 1 } },
  );
  const to =
    from && (await db.entries.countDocuments({ _id: relation.to, ...(owned && visibleTo(holderOf(from.owner))) }));
  return Boolean(to) && (await writeRelation(db, relation)).isNew;
}

function parse<T>(schema: z.ZodType<T>, text: string): T {
  const { data, error } = schema.safeParse(JSON.parse(text));
  if (!error) return data;
  throw new SyntaxError(error.issues.map(({ path, message }) => [...path, message].join(': ')).join('; '));
}

/** Overwrites nothing, so an import can be repeated. */
export async function importLines(db: Database, input: Readable, recipient: Recipient): Promise<Imported> {
  const counts = { added: 0, skipped: 0 };
  let number = 0;
  let expected: number | undefined;

  async function take(text: string): Promise<void> {
    if (++number === 1) return void parse(header, text);
    if (text.trim() === '') return;
    const parsed = parse(line, text);
    if (parsed.record === 'end') return void (expected = parsed.records);
    const { record: _record, ...fields } = parsed;
    const added = await db.whileUp(() =>
      'kind' in fields ? importEntry(db, givenTo(recipient, fields)) : importRelation(db, fields, recipient),
    );
    counts[added ? 'added' : 'skipped']++;
  }

  // A request that was destroyed at a fault could no longer be answered.
  const chunks = input.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>;
  try {
    for await (const text of readLines(chunks, { limit: MAX.bodyBytes, keepLast: true })) await take(text);
    if (expected !== counts.added + counts.skipped) throw new SyntaxError('the export is cut short, or lacks lines');
    return counts;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new ApiError(400, `Line ${number}: ${error.message}. Records added so far: ${counts.added}`);
  } finally {
    // The input that follows a fault is thrown away, or the sender would wait for it to be read.
    input.resume();
  }
}
