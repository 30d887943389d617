// A fixed set of documents, indexed by their words. Whoever searches it says which of them may be found.
import { pace } from './pace.ts';
import { tokens, withBase } from './terms.ts';
import type { Vector } from './vectors.ts';

export interface Document {
  /** Its words count twice. */
  title: string;
  body: string;
}

/** The rest of a longer text adds little but time. */
const MAX_TEXT_LENGTH = 2000;
const BETWEEN_WORDS = /[-_]+|(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/gu;

export class Collection {
  /** For each term, pairs of numbers: a document, and how often it has the term. */
  readonly postings = new Map<string, number[]>();
  /** By document, the number of its terms. */
  readonly lengths: number[] = [];
  /** By document, what the model reads. */
  readonly texts: string[] = [];
  /** By document. It fills up in the background. */
  readonly vectors: Vector[] = [];

  static async of(documents: Iterable<Document>): Promise<Collection> {
    const collection = new Collection();
    for (const { title, body } of documents) {
      collection.#add(title.slice(0, MAX_TEXT_LENGTH), body.slice(0, MAX_TEXT_LENGTH));
      await pace();
    }
    return collection;
  }

  #add(title: string, body: string): void {
    const counts = new Map<string, number>();
    const count = (text: string, weight: number): void => {
      for (const term of tokens(text).flatMap((token) => withBase(token.term)))
        counts.set(term, (counts.get(term) ?? 0) + weight);
    };
    count(title, 2);
    count(body, 1);
    for (const [term, times] of counts)
      this.postings.getOrInsertComputed(term, () => []).push(this.lengths.length, times);
    this.lengths.push(counts.values().reduce((sum, times) => sum + times, 0));
    this.texts.push(`${title.replaceAll(BETWEEN_WORDS, ' ')}: ${body}`);
  }
}
