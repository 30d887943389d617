// Documents, indexed by their terms and their vectors, and known by their numbers. Whoever searches says which may be found.
import { baseOf } from './terms.ts';
import { Vectors } from './vectors.ts';
import type { WeightedTerms } from './weights.ts';

/** A posting is one number: a document's, and in its last eight bits the weight that the term has there. */
export const [WEIGHT_BITS, FULL_WEIGHT] = [8, 255];

/** What V8 spends on a term of the index and on a typed array, as measured. */
const [TERM_BYTES, LIST_BYTES] = [80, 200];

export class Collection {
  size = 0;
  readonly vectors = new Vectors();
  /** Most terms have one posting. A list of several starts with their count, and has room to grow. */
  readonly #postings = new Map<string, number | Uint32Array>();
  /** For `oauth`, the terms `oauth1` and `oauth2`. */
  readonly #variants = new Map<string, string[]>();
  #postingBytes = 0;

  /** About how much memory it holds. */
  get bytes(): number {
    return this.#postings.size * TERM_BYTES + this.#postingBytes + this.vectors.bytes;
  }

  /** Returns the document's number. */
  add({ terms, weights }: WeightedTerms): number {
    const document = this.size++;
    for (let at = 0; at < terms.length; at++)
      this.#post(terms[at] as string, (document << WEIGHT_BITS) + Math.ceil((weights[at] as number) * FULL_WEIGHT));
    return document;
  }

  /** The postings of a term and of its variants, so a document may be in more than one list. */
  postingsOf(term: string): Uint32Array[] {
    return [term, ...(this.#variants.get(term) ?? [])].map((one) => {
      const list = this.#postings.get(one) ?? new Uint32Array(1);
      return typeof list === 'number' ? Uint32Array.of(list) : list.subarray(1, 1 + (list[0] as number));
    });
  }

  #post(term: string, posting: number): void {
    let list = this.#postings.get(term);
    if (list === undefined) {
      const base = baseOf(term);
      if (base !== undefined) this.#variants.getOrInsert(base, []).push(term);
      return void this.#postings.set(term, posting);
    }
    if (typeof list === 'number') {
      this.#postings.set(term, (list = Uint32Array.of(1, list, 0, 0)));
      this.#postingBytes += LIST_BYTES;
    } else if (list[0] === list.length - 1) {
      const longer = new Uint32Array(list.length * 1.5);
      longer.set(list);
      this.#postingBytes += longer.byteLength - list.byteLength;
      this.#postings.set(term, (list = longer));
    }
    list[++(list[0] as number)] = posting;
  }
}
