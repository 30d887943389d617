// Searches by words and by meaning. It keeps the model, and embeds each text once, in the background.
import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { Logger } from '../telemetry/log.ts';
import { Collection, type Document } from './collection.ts';
import type { Embedder } from './models/embedder.ts';
import { pace } from './pace.ts';
import { rank, type Hit, type Scope } from './rank.ts';
import { vectorOf, type Vector } from './vectors.ts';

/** A search waits this long for the model, and for a collection that has only just begun to be embedded. */
const PATIENCE_MS = 5000;
const RETRY_MS = 30_000;
const KEPT_VECTOR_BYTES = 64 * 1024 * 1024;

export interface Found<S extends Scope> {
  hits: Hit<S>[];
  /** `words` while there is no model, and `partly` while some documents have no vector yet. */
  byMeaning: 'all' | 'partly' | 'words';
}

interface OpenModel {
  opened: Promise<Embedder>;
  /** Resolves when the model is open or has failed, or when the patience with its start has run out. */
  soon: Promise<unknown>;
  isOpen: boolean;
}

const patiently = <T>(work: Promise<T>): Promise<T | undefined> =>
  Promise.race([work, sleep(PATIENCE_MS, undefined, { ref: false })]);

export class Searcher implements AsyncDisposable {
  readonly #open: () => Promise<Embedder>;
  readonly #log: Logger;
  #model: OpenModel | undefined;
  #retryAt = 0;
  /** By text, so that a collection which replaces another has only its changes embedded. */
  readonly #vectors = new LRUCache<string, Vector>({
    maxSize: KEPT_VECTOR_BYTES,
    sizeCalculation: ({ parts }) => parts.byteLength || 1,
  });
  #filling = new WeakMap<Collection, Promise<unknown>>();
  /** Collections are indexed one at a time, and embedded one at a time, however many come at once. */
  #indexing: Promise<unknown> = Promise.resolve();
  #embedding: Promise<unknown> = Promise.resolve();

  constructor(open: () => Promise<Embedder>, log: Logger) {
    this.#open = open;
    this.#log = log;
  }

  index(documents: Iterable<Document>): Promise<Collection> {
    const indexed = this.#indexing.then(() => Collection.of(documents));
    this.#indexing = indexed.then(
      (collection) => void this.#fill(collection),
      () => {},
    );
    return indexed;
  }

  async search<S extends Scope>(query: string, scopes: S[], limit: number): Promise<Found<S>> {
    const isWhole = ({ collection: { vectors, texts } }: Scope): boolean => vectors.length === texts.length;
    const unfilled = scopes.filter((scope) => !isWhole(scope));
    const [vector] = await Promise.all([
      this.#embedQuery(query),
      ...unfilled.map(({ collection }) => this.#fill(collection)),
    ]);
    const byMeaning = vector?.parts.length ? (unfilled.every(isWhole) ? 'all' : 'partly') : 'words';
    return { hits: await rank(query, vector, scopes, limit), byMeaning };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#retryAt = Infinity;
    this.#drop();
  }

  /** Undefined for a while after a failure. */
  #start(): OpenModel | undefined {
    if (this.#model || Date.now() < this.#retryAt) return this.#model;
    const opened = this.#open();
    const settled: Promise<unknown> = opened.then(
      () => (model.isOpen = true),
      (error: unknown) => this.#failed(opened, error),
    );
    const model: OpenModel = { opened, soon: patiently(settled), isOpen: false };
    return (this.#model = model);
  }

  #drop(): void {
    this.#model?.opened.then((embedder) => embedder[Symbol.asyncDispose]()).catch(() => {});
    [this.#model, this.#filling] = [undefined, new WeakMap()];
  }

  #failed(opened: Promise<Embedder>, error: unknown): undefined {
    if (this.#model?.opened !== opened) return;
    const { message, cause } = error as Error;
    this.#log.warn(
      { error: cause instanceof Error ? cause.message : message },
      'the search model has failed, so search goes by words',
    );
    this.#retryAt = Date.now() + RETRY_MS;
    this.#drop();
  }

  async #embedQuery(query: string): Promise<Vector | undefined> {
    const model = this.#start();
    await model?.soon;
    if (!model?.isOpen) return undefined;
    const embedded = (await model.opened).embed([query]).catch((error: unknown) => this.#failed(model.opened, error));
    return (await patiently(embedded))?.map(vectorOf)[0];
  }

  /** Resolves when the collection has all its vectors, or when the patience with it has run out. */
  #fill(collection: Collection): Promise<unknown> {
    const opened = this.#start()?.opened;
    if (!opened) return Promise.resolve();
    return this.#filling.getOrInsertComputed(collection, () => {
      const filled = this.#embedding.then(() => this.#embed(collection, opened));
      return patiently((this.#embedding = filled.catch((error: unknown) => this.#failed(opened, error))));
    });
  }

  async #embed({ texts, vectors }: Collection, opened: Promise<Embedder>): Promise<void> {
    const embedder = await opened;
    while (vectors.length < texts.length && this.#model?.opened === opened) {
      const batch = texts.slice(vectors.length, vectors.length + embedder.batchSize);
      const known = batch.map((text) => this.#vectors.get(text));
      const missing = batch.filter((_, at) => !known[at]);
      const made = missing.length > 0 ? (await embedder.embed(missing)).map(vectorOf) : [];
      for (const [at, text] of missing.entries()) this.#vectors.set(text, made[at]);
      vectors.push(...known.map((vector) => vector ?? (made.shift() as Vector)));
      await pace();
    }
  }
}
