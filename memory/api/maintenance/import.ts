// Adds the records of an export. It overwrites nothing, so an import can be repeated.
import type { Readable } from 'node:stream';
import { MongoServerError, type Filter } from 'mongodb';
import { z } from 'zod';
import { readLines } from '../../../net/lines.ts';
import { ApiError } from '../../core/api-error.ts';
import { holderOf, keyOf, type Holder } from '../../core/holder.ts';
import { MAX } from '../../core/limits.ts';
import type { NewRelation } from '../../core/schemas.ts';
import { keepVersion, writeEntry } from '../entries/entries.ts';
import { writeRelation } from '../entries/graph.ts';
import type { Database } from '../storage/database.ts';
import { changeableBy, digestOf, heldWithin, visibleTo } from '../storage/records.ts';
import type { EntryRecord, StoredEntry, VersionRecord } from '../storage/records.ts';
import { header, line } from './archive.ts';

const DUPLICATE_KEY = 11000;

export const imported = z.object({
  added: z.int(),
  skipped: z.int().describe('Records that are there already or whose source is taken, and those of a missing entry.'),
});

export type Imported = z.output<typeof imported>;

/** With neither field, each entry keeps its workspace and its person. */
interface Recipient {
  /** A caller of the API, who owns every record that is added. */
  caller?: Holder;
  /** Takes the place of each entry's workspace. A person's entry stays that person's. */
  workspace?: string;
}

type Placed = Pick<EntryRecord, '_id' | 'owner' | 'revision'>;

class Import {
  readonly #db: Database;
  readonly #recipient: Recipient;
  /** The recipient's entries, and its key. Undefined if each entry keeps its own holder. */
  readonly #holder: { key: string; owned: Filter<EntryRecord> } | undefined;

  constructor(db: Database, recipient: Recipient) {
    [this.#db, this.#recipient] = [db, recipient];
    const { caller, workspace } = recipient;
    if (caller) this.#holder = { key: keyOf(caller), owned: changeableBy(caller) };
    else if (workspace) this.#holder = { key: workspace, owned: heldWithin({ workspace }) };
  }

  async entry(given: StoredEntry): Promise<boolean> {
    const entry = this.#givenToRecipient(given);
    if (await this.#find(entry.id)) return false;
    const isTaken = this.#holder && (await this.#db.entries.countDocuments({ _id: entry.id }));
    const id = isTaken ? this.#idOfCopy(entry.id) : entry.id;
    return this.#unlessDuplicate(this.#db.transaction((session) => writeEntry(this.#db, { ...entry, id }, session)));
  }

  async version(version: VersionRecord): Promise<boolean> {
    const own = await this.#find(version.entry);
    if (!own || version.revision >= own.revision) return false;
    const isNew = await this.#unlessDuplicate(
      this.#db.transaction((session) => keepVersion(this.#db, own._id, version, session)),
    );
    // As with a relation, either this sees that the entry has gone meanwhile, or the deletion sees the version.
    if (await this.#find(version.entry)) return isNew;
    await this.#db.versions.deleteMany({ entry: own._id });
    return false;
  }

  async relation({ from: fromId, to: toId, type }: NewRelation): Promise<boolean> {
    const [from, ownTo] = await Promise.all([this.#find(fromId), this.#find(toId)]);
    if (!from) return false;
    const to = ownTo?._id ?? toId;
    const isVisible = await this.#db.entries.countDocuments({
      _id: to,
      ...(this.#holder && visibleTo(holderOf(from.owner))),
    });
    return isVisible > 0 && (await writeRelation(this.#db, { from: from._id, to, type })).isNew;
  }

  /** Another holder has the id. The copy's follows from it, so that a second import finds the copy. */
  #idOfCopy(id: string): string {
    return id.replace(/[0-9a-f]{20}$/, digestOf(`${id} ${this.#holder?.key}`).slice(0, 20));
  }

  /** The recipient's entry that an id of the export stands for. */
  #find(id: string): Promise<Placed | null> {
    const filter = { _id: { $in: [id, this.#idOfCopy(id)] }, ...this.#holder?.owned };
    return this.#db.entries.findOne<Placed>(filter, { hint: { _id: 1 }, projection: { owner: 1, revision: 1 } });
  }

  #givenToRecipient(entry: StoredEntry): StoredEntry {
    const { caller, workspace } = this.#recipient;
    if (!caller) return { ...entry, owner: workspace ?? entry.owner };
    if (entry.person && !caller.person) {
      throw new SyntaxError("this is a person's entry: import it as that person, or with `cortex memory import`");
    }
    return { ...entry, owner: caller.workspace, person: caller.person };
  }

  async #unlessDuplicate(write: Promise<unknown>): Promise<boolean> {
    try {
      await write;
      return true;
    } catch (error) {
      if (error instanceof MongoServerError && error.code === DUPLICATE_KEY) return false;
      throw error;
    }
  }
}

function parse<T>(schema: z.ZodType<T>, text: string): T {
  const { data, error } = schema.safeParse(JSON.parse(text));
  if (!error) return data;
  throw new SyntaxError(error.issues.map(({ path, message }) => [...path, message].join(': ')).join('; '));
}

function parseHeader(text: string): void {
  // A shell on Windows saves a redirected export in this way.
  if (text.includes('\0')) throw new SyntaxError('the file is in UTF-16: save it as UTF-8');
  parse(header, text.replace(/^\ufeff/, ''));
}

export async function importLines(db: Database, input: Readable, recipient: Recipient): Promise<Imported> {
  const [adding, counts] = [new Import(db, recipient), { added: 0, skipped: 0 }];
  let number = 0;
  let expected: number | undefined;

  async function take(text: string): Promise<void> {
    if (++number === 1) return parseHeader(text);
    if (text.trim() === '') return;
    const parsed = parse(line, text);
    if (parsed.record === 'end') return void (expected = parsed.records);
    const { record: _record, ...fields } = parsed;
    const added = await db.whileUp(() => {
      if ('kind' in fields) return adding.entry(fields);
      return 'entry' in fields ? adding.version(fields) : adding.relation(fields);
    });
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
