// Follows the changes to chunks through MongoDB's change stream, whichever process has made them.
import type { ChangeStream } from 'mongodb';
import { pace } from '../../../search/pace.ts';
import type { Database } from '../storage/database.ts';
import type { ChunkRecord } from '../storage/records.ts';
import type { IndexedChunk } from './space.ts';

export type Change = { documentKey: { _id: string } } & (
  | { operationType: 'insert' | 'replace'; fullDocument: IndexedChunk }
  | { operationType: 'update'; updateDescription: { updatedFields: Partial<ChunkRecord> } }
  | { operationType: 'delete' }
);

export interface Follower {
  apply(change: Change): void;
  /** Some changes may have been missed. */
  reset(): void;
}

const WITHOUT_TEXT = [{ $unset: ['fullDocument.text', 'fullDocument.section'] }];

export class ChunkFeed implements AsyncDisposable {
  readonly #db: Database;
  readonly #follower: Follower;
  #stream: ChangeStream<ChunkRecord, Change> | undefined;
  #running: Promise<unknown> = Promise.resolve();
  #next: Promise<void> | undefined;

  constructor(db: Database, follower: Follower) {
    [this.#db, this.#follower] = [db, follower];
  }

  /** Resolves when every write that was acknowledged before the call has been applied. Callers that wait share one read. */
  catchUp(): Promise<void> {
    if (this.#next) return this.#next;
    this.#next = this.#running.then(() => {
      this.#next = undefined;
      return this.#read();
    });
    this.#running = this.#next.catch(() => {});
    return this.#next;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#stream?.close();
  }

  async #read(): Promise<void> {
    const stream = (this.#stream ??= this.#db.chunks.watch(WITHOUT_TEXT, { maxAwaitTimeMS: 1 }));
    try {
      for (let change = await stream.tryNext(); change; change = await stream.tryNext()) {
        if (!change.documentKey) throw new Error('the collection of chunks was dropped or renamed');
        this.#follower.apply(change);
        await pace();
      }
    } catch (error) {
      this.#stream = undefined;
      this.#follower.reset();
      stream.close().catch(() => {});
      throw error;
    }
  }
}
