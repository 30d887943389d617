// Erases all that a person owns, or a workspace and its people. Shared entries go too, or the next workspace of that name would own them.
import type { Holder } from '../../core/holder.ts';
import { MAX } from '../../core/limits.ts';
import type { Database } from '../storage/database.ts';
import { deleteEntries } from '../entries/entries.ts';
import { heldWithin } from '../storage/records.ts';

const BATCH_ENTRIES = 500;

export interface EntryCounts {
  entries: number;
  shared: number;
}

export async function countEntries(db: Database, holder: Holder): Promise<EntryCounts> {
  const [entries, shared] = await Promise.all([
    db.entries.countDocuments(heldWithin(holder)),
    db.entries.countDocuments({ ...heldWithin(holder), shared: true }),
  ]);
  return { entries, shared };
}

/** A batch holds about as much text as the largest document, which one transaction is known to bear. */
async function* batchesOf(db: Database, holder: Holder): AsyncGenerator<string[]> {
  const sized = db.entries
    .find(heldWithin(holder))
    .project<{ _id: string; size: number }>({ size: { $strLenCP: '$content' } });
  let [batch, total]: [string[], number] = [[], 0];
  for await (const { _id, size } of sized.batchSize(BATCH_ENTRIES)) {
    if (batch.length === BATCH_ENTRIES || total + size > MAX.document) {
      yield batch;
      [batch, total] = [[], 0];
    }
    batch.push(_id);
    total += size;
  }
  yield batch;
}

/** Each entry goes whole, with its chunks and relations, so an erase that is cut short can be run again. */
export async function erase(db: Database, holder: Holder): Promise<void> {
  for await (const ids of batchesOf(db, holder)) {
    await db.whileUp(() => deleteEntries(db, ids));
  }
}
