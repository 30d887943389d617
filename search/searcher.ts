// Searches lists of short documents that are held in memory alone. It embeds each text once, in the background.
import { LRUCache } from 'lru-cache';
import { Collection } from './collection.ts';
import { patiently, type SearchModel } from './model.ts';
import { pace, paced } from './pace.ts';
import { best, scoring, type Hit, type Scope } from './rank.ts';
import { quantized } from './vectors.ts';
import { termsIn, weigh } from './weights.ts';

export interface Document {
  title: string;
  body: string;
}

export interface Found<S extends Scope> {
  hits: Hit<S>[];
  /** `words` while there is no model, and `partly` while some documents have no vector yet. */
  byMeaning: 'all' | 'partly' | 'words';
}

/** The texts of a collection's last documents, which have no vector yet. */
interface Backlog {
  texts: string[];
  filling?: Promise<unknown>;
}

/** These were chosen on the even queries of MetaTool. */
const [WORDS_WEIGHT, TITLE_WORTH, TYPICAL_LENGTH] = [0.8, 2, 20];
/** The rest of a longer text adds little but time. */
const MAX_TEXT_LENGTH = 2000;
const BETWEEN_WORDS = /[-_]+|(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/gu;
const KEPT_VECTOR_BYTES = 32 * 1024 * 1024;
const STEP = 32;

export class Searcher {
  readonly #model: SearchModel;
  /** By text, so that a collection which replaces another has only its changes embedded. */
  readonly #vectors = new LRUCache<string, Int8Array>({
    maxSize: KEPT_VECTOR_BYTES,
    sizeCalculation: (vector, text) => vector.byteLength + text.length,
  });
  readonly #backlogs = new WeakMap<Collection, Backlog>();
  /** Collections are indexed one at a time, and embedded one at a time, however many come at once. */
  #indexing: Promise<unknown> = Promise.resolve();
  #embedding: Promise<unknown> = Promise.resolve();

  constructor(model: SearchModel) {
    this.#model = model;
    // V8 compiles a pattern for each width of text, and again at its second use. Later, each would hold calls up for 20 ms.
    for (const text of ['getUser', 'getUser', 'getΩmega 中', 'getΩmega 中']) termsIn(text);
  }

  index(documents: Iterable<Document>): Promise<Collection> {
    const indexed = this.#indexing.then(() => this.#collect(documents));
    this.#indexing = indexed.then(
      (collection) => void this.#fill(collection),
      () => {},
    );
    return indexed;
  }

  async search<S extends Scope>(text: string, scopes: S[], limit: number): Promise<Found<S>> {
    const fills = scopes.flatMap(({ collection }) => this.#fill(collection) ?? []);
    const [vector] = await Promise.all([this.#model.embedQuery(text), ...fills]);
    const isWhole = scopes.every(({ collection }) => !this.#backlogs.has(collection));
    const hits = best(await paced(scoring({ text, vector, wordsWeight: WORDS_WEIGHT }, scopes)), limit);
    return { hits, byMeaning: vector ? (isWhole ? 'all' : 'partly') : 'words' };
  }

  async #collect(documents: Iterable<Document>): Promise<Collection> {
    const [collection, texts] = [new Collection(), [] as string[]];
    for (const document of documents) {
      const [title, body] = [document.title.slice(0, MAX_TEXT_LENGTH), document.body.slice(0, MAX_TEXT_LENGTH)];
      collection.add(weigh(termsIn(body), TYPICAL_LENGTH, [termsIn(title), TITLE_WORTH]));
      texts.push(`${title.replaceAll(BETWEEN_WORDS, ' ')}: ${body}`);
      await pace();
    }
    this.#backlogs.set(collection, { texts });
    return collection;
  }

  /** Resolves when the collection has all its vectors, or when the patience with it has run out. */
  #fill(collection: Collection): Promise<unknown> | undefined {
    const backlog = this.#backlogs.get(collection);
    if (!backlog || backlog.filling) return backlog?.filling;
    this.#embedding = this.#embedding.then(() => this.#embed(collection, backlog));
    return (backlog.filling = patiently(this.#embedding));
  }

  async #embed(collection: Collection, backlog: Backlog): Promise<void> {
    const { texts } = backlog;
    while (texts.length > 0) {
      const known = new Map(texts.slice(0, STEP).map((text) => [text, this.#vectors.get(text)]));
      const missing = [...known.keys()].filter((text) => !known.get(text));
      const made = missing.length > 0 ? await this.#model.embed(missing) : [];
      // The model has failed, and a later search starts this again.
      if (!made) return void (backlog.filling = undefined);
      for (const [at, text] of missing.entries()) {
        known.set(text, quantized(made[at] as Float32Array));
        this.#vectors.set(text, known.get(text));
      }
      const first = collection.size - texts.length;
      for (const [at, text] of texts.splice(0, STEP).entries())
        collection.vectors.set(first + at, known.get(text) as Int8Array);
      await pace();
    }
    this.#backlogs.delete(collection);
  }
}
