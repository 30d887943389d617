// Deletes the relations that have lost an end.
import type { Log } from '../../core/service.ts';
import type { Database } from '../storage/database.ts';

/**
 * A relation that is stored while one of its ends is being deleted is left behind if the process ends just then.
 * Release 0.1.0 always left such a relation. If this sweep fails, the next start repeats it.
 */
export async function deleteDanglingRelations(db: Database, log: Log): Promise<void> {
  const idOnly = { $project: { _id: 1 } };
  const lookUp = (end: string) => ({
    $lookup: { from: db.entries.collectionName, localField: end, foreignField: '_id', pipeline: [idOnly], as: end },
  });
  const pipeline = [lookUp('from'), lookUp('to'), { $match: { $or: [{ from: [] }, { to: [] }] } }, idOnly];
  try {
    for await (const { _id } of db.relations.aggregate<{ _id: string }>(pipeline)) {
      await db.relations.deleteOne({ _id });
      log.info({ relation: _id }, 'deleted a relation with a missing end');
    }
  } catch (error) {
    log.warn({ err: error }, 'relations were not checked for missing ends');
  }
}
