// Gives vectors to the chunks that lack one of the present model. The database is the queue, so a crash loses nothing.
import { Binary, type Filter } from 'mongodb';
import type { SearchModel } from '../../../search/model.ts';
import { quantized } from '../../../search/vectors.ts';
import type { Database } from '../storage/database.ts';
import type { ChunkRecord, EntryRecord } from '../storage/records.ts';

type Waiting = Pick<ChunkRecord, '_id' | 'entry' | 'section' | 'text' | 'updatedAt'>;

const STEP = 128;

export class Backlog {
  readonly #db: Database;
  readonly #model: SearchModel;
  readonly #digest: string;

  constructor(db: Database, model: SearchModel, digest: string) {
    [this.#db, this.#model, this.#digest] = [db, model, digest];
  }

  count(): Promise<number> {
    return this.#db.chunks.countDocuments({ model: { $ne: this.#digest } });
  }

  /** Embeds some of the chunks that match. Resolves to how many, which is 0 while there is no model. */
  async work(among: Filter<ChunkRecord> = {}): Promise<number> {
    const model = this.#digest;
    const options = { limit: STEP, projection: { entry: 1, section: 1, text: 1, updatedAt: 1 } };
    const chunks = await this.#db.chunks.find<Waiting>({ ...among, model: { $ne: model } }, options).toArray();
    const vectors = chunks.length > 0 ? await this.#model.embed(await this.#textsOf(chunks)) : undefined;
    if (!vectors) return 0;
    const updates = chunks.map(({ _id, updatedAt }, at) => {
      const vector = new Binary(
        Buffer.concat([Buffer.from(model), Buffer.from(quantized(vectors[at] as Float32Array).buffer)]),
      );
      // A chunk that was replaced meanwhile has the same id and a later time, and stays in the backlog.
      return { updateOne: { filter: { _id, updatedAt }, update: { $set: { model, vector } } } };
    });
    await this.#db.chunks.bulkWrite(updates, { ordered: false });
    return chunks.length;
  }

  async #textsOf(chunks: Waiting[]): Promise<string[]> {
    const ids = [...new Set(chunks.map(({ entry }) => entry))];
    const entries = this.#db.entries.find<EntryRecord>({ _id: { $in: ids } }, { projection: { title: 1 } });
    const titles = new Map(await entries.map(({ _id, title }) => [_id, title] as const).toArray());
    return chunks.map(({ entry, section, text }) => [titles.get(entry), section, text].filter(Boolean).join('\n'));
  }
}
