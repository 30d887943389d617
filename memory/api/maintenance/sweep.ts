// Deletes what is left over in the database. If a sweep fails, the next start repeats it.
import { setTimeout as sleep } from 'node:timers/promises';
import type { ObjectId } from 'mongodb';
import type { Log } from '../../core/service.ts';
import type { Database } from '../storage/database.ts';

/** Release 0.1.0 searches through these indexes, which slow every write. It makes them again when it starts. */
const UNUSED_INDEXES = ['space_1_terms_1_updatedAt_-1__id_1', 'space_1_tags_1_updatedAt_-1__id_1'];
/** By then the pod that this one replaces has ended. */
const AFTER_ROLLOUT_MS = 120_000;

/** Finds the records in which one of these fields names an entry that is gone. */
function danglingBy(db: Database, ...fields: string[]): object[] {
  const idOnly = { $project: { _id: 1 } };
  const lookUp = (field: string) => ({
    $lookup: { from: db.entries.collectionName, localField: field, foreignField: '_id', pipeline: [idOnly], as: field },
  });
  return [...fields.map(lookUp), { $match: { $or: fields.map((field) => ({ [field]: [] })) } }, idOnly];
}

/**
 * A relation or a version that is stored while its entry is being deleted is left behind if the process ends just then.
 * Release 0.1.0 always left such a relation.
 */
export async function deleteDangling(db: Database, log: Log): Promise<void> {
  for await (const { _id } of db.relations.aggregate<{ _id: string }>(danglingBy(db, 'from', 'to'))) {
    await db.relations.deleteOne({ _id });
    log.info({ relation: _id }, 'deleted a relation with a missing end');
  }
  for await (const { _id } of db.versions.aggregate<{ _id: ObjectId }>(danglingBy(db, 'entry')))
    await db.versions.deleteOne({ _id });
}

export async function dropUnusedIndexes(db: Database): Promise<void> {
  for (const name of UNUSED_INDEXES) if (await db.chunks.indexExists(name)) await db.chunks.dropIndex(name);
}

export async function sweep(db: Database, log: Log): Promise<void> {
  try {
    await deleteDangling(db, log);
    await sleep(AFTER_ROLLOUT_MS, undefined, { ref: false });
    // The pod before this one may have been of 0.1.0, whose `forget` leaves versions.
    await deleteDangling(db, log);
    await dropUnusedIndexes(db);
  } catch (error) {
    log.warn({ err: error }, 'the database was not swept');
  }
}
