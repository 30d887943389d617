// Exports memory as it was at one moment.
import { createWriteStream } from 'node:fs';
import { mkdtempDisposable, open } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { ClientSession, Filter } from 'mongodb';
import { relationOf } from '../entries/graph.ts';
import type { Database } from '../storage/database.ts';
import { entryOf, type EntryRecord, type RelationRecord, type VersionRecord } from '../storage/records.ts';
import { HEADER } from './archive.ts';

async function* recordsOf(db: Database, owned: Filter<EntryRecord>, session: ClientSession): AsyncGenerator<object> {
  const attached = <T extends object>(from: string, foreignField: string) =>
    db.entries.aggregate<T>(
      [
        { $match: owned },
        { $project: { _id: 1 } },
        { $sort: { _id: 1 } },
        { $lookup: { from, localField: '_id', foreignField, as: 'record' } },
        { $unwind: '$record' },
        { $replaceWith: '$record' },
      ],
      { session },
    );
  for await (const record of db.entries.find(owned, { session, projection: { request: 0 } }).sort({ _id: 1 }))
    yield { record: 'entry', ...entryOf(record) };
  for await (const version of attached<VersionRecord>(db.versions.collectionName, 'entry'))
    yield { record: 'version', ...version, _id: undefined };
  for await (const record of attached<RelationRecord>(db.relations.collectionName, 'from'))
    yield { record: 'relation', ...relationOf(record) };
}

async function* linesOf(records: AsyncIterable<object>): AsyncGenerator<string> {
  const lineOf = (value: object): string => `${JSON.stringify(value)}\n`;
  yield lineOf(HEADER);
  let count = 0;
  for await (const record of records) {
    count++;
    yield lineOf(record);
  }
  yield lineOf({ record: 'end', records: count });
}

/**
 * The lines go to a file first, because MongoDB keeps a snapshot for only a minute, and a reader may be slow. The file
 * has no name by the time that it is read, so it goes when the stream is closed.
 */
export async function exportOf(db: Database, owned: Filter<EntryRecord>): Promise<Readable> {
  await using folder = await mkdtempDisposable(join(tmpdir(), 'cortex-export-'));
  const file = join(folder.path, 'memory.jsonl');
  await db.snapshot((session) => pipeline(linesOf(recordsOf(db, owned, session)), createWriteStream(file)));
  return (await open(file)).createReadStream();
}
