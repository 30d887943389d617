// Reads spaces from the database, keeps them current, and drops those used least lately when memory runs short.
import { totalmem } from 'node:os';
import { pace } from '../../../search/pace.ts';
import type { Database } from '../storage/database.ts';
import { ChunkFeed, type Change } from './feed.ts';
import { Space, type IndexedChunk } from './space.ts';

interface Held {
  space: Space;
  loaded?: Promise<void>;
  /** The changes that arrive while the space is read. Repeating one that the read has seen does no harm. */
  waiting?: Change[];
}

/** The rest is for the model, for requests and for garbage. */
const SHARE_OF_MEMORY = 0.4;
/** A space that does not fit is tried again after this time, in case entries were deleted. */
const TOO_LARGE_MS = 5 * 60_000;
const usualBudget = (): number => SHARE_OF_MEMORY * Math.min(process.constrainedMemory() || Infinity, totalmem());

function apply(name: string, space: Space, change: Change): void {
  if (space.isTooLarge) return;
  const id = change.documentKey._id;
  if (change.operationType === 'update') space.setVector(id, change.updateDescription.updatedFields);
  else if (change.operationType !== 'delete' && change.fullDocument.space === name) space.put(change.fullDocument);
  else space.delete(id);
}

export class Spaces {
  readonly feed: ChunkFeed;
  /** The one that was used last is last. */
  readonly #held = new Map<string, Held>();
  readonly #loading = new Set<Held>();
  readonly #db: Database;
  readonly #model: string;
  readonly #budget: number;

  constructor(db: Database, model: string, budget = usualBudget()) {
    [this.#db, this.#model, this.#budget] = [db, model, budget];
    this.feed = new ChunkFeed(db, {
      apply: (change) => {
        for (const [name, { space, waiting }] of this.#held) {
          if (waiting) waiting.push(change);
          else apply(name, space, change);
        }
      },
      reset: () => this.#held.clear(),
    });
  }

  /** Resolves to spaces that hold every write which was acknowledged before the call. */
  async current(names: string[]): Promise<Space[]> {
    await this.feed.catchUp();
    const all = names.map((name) => {
      const held = this.#held.get(name) ?? { space: new Space(this.#model), waiting: [] };
      this.#held.delete(name);
      this.#held.set(name, held);
      held.loaded ??= this.#load(name, held);
      return held;
    });
    return Promise.all(
      all.map(async (held) => {
        await held.loaded;
        await held.space.conversations.place(this.#db);
        return held.space;
      }),
    );
  }

  /** Reads spaces before anyone searches them, while there is ample room. */
  async preload(): Promise<void> {
    for (const name of await this.#db.chunks.distinct('space')) {
      if (this.#bytes() > this.#budget / 2) return;
      await this.current([name]).catch(() => {});
    }
  }

  trim(): void {
    let bytes = this.#bytes();
    for (const [name, { space, waiting }] of this.#held) {
      if (waiting || space.isTooLarge || (bytes <= this.#budget && !space.isMostlyGaps)) continue;
      this.#held.delete(name);
      bytes -= space.bytes;
    }
  }

  #bytes(): number {
    return this.#held.values().reduce((sum, { space }) => sum + space.bytes, 0);
  }

  async #load(name: string, held: Held): Promise<void> {
    this.#loading.add(held);
    try {
      if (!(await this.#read(name, held))) {
        held.space = new Space(this.#model, true);
        setTimeout(() => this.#drop(name, held), TOO_LARGE_MS).unref();
      }
      // The read may have seen half of an entry's replacement, and the stream has the rest.
      await this.feed.catchUp();
      for (const change of held.waiting ?? []) apply(name, held.space, change);
      held.waiting = undefined;
    } catch (error) {
      this.#drop(name, held);
      throw error;
    } finally {
      this.#loading.delete(held);
    }
  }

  /** Resolves to whether the space fits. */
  async #read(name: string, held: Held): Promise<boolean> {
    const { space } = held;
    const options = { projection: { text: 0, section: 0 }, readConcern: 'majority', batchSize: 500 } as const;
    for await (const chunk of this.#db.chunks.find<IndexedChunk>({ space: name }, options)) {
      space.put(chunk);
      if (space.bytes > this.#budget) return false;
      if (space.chunks.length % options.batchSize === 0) await this.#makeRoom(held);
      await pace();
    }
    return true;
  }

  /** While the spaces that are being read do not fit together, only the earliest goes on. */
  async #makeRoom(held: Held): Promise<void> {
    for (const earlier of this.#loading) {
      this.trim();
      if (earlier === held || this.#bytes() <= this.#budget) return;
      await earlier.loaded?.catch(() => {});
    }
  }

  #drop(name: string, held: Held): void {
    if (this.#held.get(name) === held) this.#held.delete(name);
  }
}
