// Locks the volume against a deleted pod that still runs. ReadWriteOnce keeps both on one node, so a file lock works.
import { DatabaseSync } from 'node:sqlite';
import { setTimeout as sleep } from 'node:timers/promises';

const SQLITE_BUSY = 5;
const RETRY_MS = 250;
/** The runtime kills the rest of a container a moment after its first process, which held the lock. */
const SETTLE_MS = 1000;

/** Keeps each database reachable, because garbage collection would close it and release the lock. */
const held: DatabaseSync[] = [];

function tryLock(database: DatabaseSync): boolean {
  try {
    database.exec('BEGIN EXCLUSIVE');
    return true;
  } catch (error) {
    if ((error as { errcode?: number }).errcode === SQLITE_BUSY) return false;
    throw error;
  }
}

/** Holds the lock until this process ends, however that happens. SQLite is Node's only way to such a lock. */
export async function lockVolume(file: string, onWait: () => void): Promise<void> {
  const database = new DatabaseSync(file);
  held.push(database);
  if (tryLock(database)) return;
  onWait();
  while (!tryLock(database)) await sleep(RETRY_MS);
  await sleep(SETTLE_MS);
}
