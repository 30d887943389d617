// The search index of one space, which is all that one holder keeps private, or all that is shared. It is held in memory.
import { Collection } from '../../../search/collection.ts';
import type { Scope } from '../../../search/rank.ts';
import type { Search } from '../../core/schemas.ts';
import { hasKind, type ChunkRecord } from '../storage/records.ts';
import { Conversations } from './conversations.ts';

export type IndexedChunk = Pick<
  ChunkRecord,
  '_id' | 'entry' | 'space' | 'tags' | 'updatedAt' | 'terms' | 'weights' | 'model' | 'vector'
>;

export interface Chunk {
  id: string;
  entry: string;
  /** When it was written, in milliseconds. */
  time: number;
  tags: string[] | undefined;
}

export type SpaceScope = Scope & { space: Space };

/** What V8 spends on a chunk outside the collection, as measured. */
const CHUNK_BYTES = 300;
const TOLERATED_GAPS = 1000;

export class Space {
  readonly collection = new Collection();
  readonly conversations = new Conversations();
  /** By document. A deleted chunk leaves a gap. */
  readonly chunks: (Chunk | undefined)[] = [];
  /** The ids of the chunks that have no vector yet. */
  readonly backlog = new Set<string>();
  /** It then stands for the real space, and stays empty. */
  readonly isTooLarge: boolean;
  readonly #documents = new Map<string, number>();
  readonly #model: string;
  /** By document, 1 unless it is a gap. It has room to grow. */
  #present = new Uint8Array(16);

  constructor(model: string, isTooLarge = false) {
    [this.#model, this.isTooLarge] = [model, isTooLarge];
  }

  get bytes(): number {
    return this.collection.bytes + this.chunks.length * CHUNK_BYTES;
  }

  /** A collection cannot give back what a deleted chunk took, so at this point the space is better read anew. */
  get isMostlyGaps(): boolean {
    return this.chunks.length > 2 * this.#documents.size + TOLERATED_GAPS;
  }

  put(chunk: IndexedChunk): void {
    const { _id: id, entry, tags } = chunk;
    this.delete(id);
    const document = this.collection.add(chunk);
    if (document === this.#present.length) this.#present = new Uint8Array(this.#present.buffer.transfer(2 * document));
    this.#present[document] = 1;
    this.#documents.set(id, document);
    this.chunks.push({ id, entry, time: Date.parse(chunk.updatedAt), tags: tags.length > 0 ? tags : undefined });
    if (hasKind(entry, 'episode')) this.conversations.expect(entry, document);
    this.backlog.add(id);
    this.setVector(id, chunk);
  }

  setVector(id: string, { model, vector }: Pick<ChunkRecord, 'model' | 'vector'>): void {
    const document = this.#documents.get(id);
    if (document === undefined || model !== this.#model || !vector) return;
    this.collection.vectors.set(document, new Int8Array(vector.value().subarray(model.length)));
    this.backlog.delete(id);
  }

  delete(id: string): void {
    const document = this.#documents.get(id);
    if (document === undefined) return;
    this.chunks[document] = undefined;
    this.#present[document] = 0;
    this.#documents.delete(id);
    this.backlog.delete(id);
  }

  /** The scope holds until the space next changes. */
  scopeFor({ kind, tags = [] }: Search): SpaceScope {
    const fits = (chunk: Chunk | undefined): boolean =>
      !!chunk && (!kind || hasKind(chunk.entry, kind)) && tags.every((tag) => chunk.tags?.includes(tag));
    const present = this.#present.subarray(0, this.chunks.length);
    const findable =
      kind || tags.length > 0 ? present.map((_, document) => Number(fits(this.chunks[document]))) : present;
    return { space: this, collection: this.collection, findable };
  }
}
