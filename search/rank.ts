// Ranks documents by BM25 over their words and by the cosine of their vectors, in one score.
import type { Collection } from './collection.ts';
import { pace } from './pace.ts';
import { queryTerms, withBase } from './terms.ts';
import { cosine, roughCosine, type Vector } from './vectors.ts';

/** The documents of one collection that a caller may find. No others take part in any statistic. */
export interface Scope {
  collection: Collection;
  documents: number[];
}

export interface Hit<S extends Scope> {
  scope: S;
  document: number;
  score: number;
}

const [K1, B] = [1.2, 0.75];
/** The best match by words gains this much on its cosine. It was chosen on the even queries of MetaTool. */
const WORDS_WEIGHT = 0.15;
/** A document that shares no word with the query needs this cosine to be found at all. */
const LEAST_COSINE = 0.15;
/** How many documents are scored before calls get their turn. */
const STEP = 512;
const SHORTLIST = 1500;

/** Gives each scope's scores, by document. One that is not in the scope has NaN. */
function wordScores(query: string, scopes: Scope[]): Float32Array[] {
  let [count, totalLength] = [0, 0];
  const all = scopes.map(({ collection: { lengths, postings }, documents }) => {
    const scores = new Float32Array(lengths.length).fill(NaN);
    for (const document of documents) {
      scores[document] = 0;
      totalLength += lengths[document] as number;
    }
    count += documents.length;
    return { scores, lengths, postings };
  });
  for (const term of new Set(queryTerms(query).flatMap(withBase))) {
    const eachMatch = (visit: (part: (typeof all)[number], document: number, frequency: number) => void): void => {
      for (const part of all) {
        const pairs = part.postings.get(term) ?? [];
        for (let at = 0; at < pairs.length; at += 2) {
          const document = pairs[at] as number;
          if (!Number.isNaN(part.scores[document])) visit(part, document, pairs[at + 1] as number);
        }
      }
    };
    let matches = 0;
    eachMatch(() => matches++);
    const rarity = Math.log(1 + (count - matches + 0.5) / (matches + 0.5));
    eachMatch(({ scores, lengths }, document, frequency) => {
      const norm = 1 - B + (B * (lengths[document] as number) * count) / totalLength;
      (scores[document] as number) += (rarity * frequency * (K1 + 1)) / (frequency + K1 * norm);
    });
  }
  return all.map(({ scores }) => scores);
}

/** Visits each document that may be found, with its share of the score from words, and lets calls go first now and then. */
async function eachDocument<S extends Scope>(
  scopes: S[],
  words: Float32Array[],
  visit: (scope: S, document: number, byWords: number) => void,
): Promise<void> {
  const best = Math.max(
    Number.MIN_VALUE,
    ...words.map((scores) => scores.reduce((most, one) => (one > most ? one : most), 0)),
  );
  for (const [at, scope] of scopes.entries()) {
    for (let from = 0; from < scope.documents.length; from += STEP) {
      for (const document of scope.documents.slice(from, from + STEP))
        visit(scope, document, WORDS_WEIGHT * ((words[at]?.[document] ?? 0) / best));
      await pace();
    }
  }
}

/** Among many documents, only those with the best rough scores are worth an exact one. The test takes a document's turn. */
async function shortlist(
  vector: Vector | undefined,
  scopes: Scope[],
  words: Float32Array[],
): Promise<(turn: number) => boolean> {
  const rough = new Float32Array(scopes.reduce((sum, { documents }) => sum + documents.length, 0));
  if (!vector || rough.length <= SHORTLIST) return () => true;
  let filled = 0;
  await eachDocument(scopes, words, ({ collection }, document, byWords) => {
    const own = collection.vectors[document];
    rough[filled++] = byWords + (own ? roughCosine(vector, own) : 0);
  });
  const least = rough.toSorted().at(-SHORTLIST) ?? -Infinity;
  return (turn) => (rough[turn] as number) >= least;
}

/** With no vector for the query, the words alone decide. */
export async function rank<S extends Scope>(
  query: string,
  vector: Vector | undefined,
  scopes: S[],
  limit: number,
): Promise<Hit<S>[]> {
  const words = wordScores(query, scopes);
  const [isShortlisted, hits] = [await shortlist(vector, scopes, words), [] as Hit<S>[]];
  let turn = 0;
  await eachDocument(scopes, words, (scope, document, byWords) => {
    if (!isShortlisted(turn++)) return;
    const own = scope.collection.vectors[document];
    const byMeaning = vector && own ? cosine(vector, own) : 0;
    const score = byMeaning + byWords;
    if ((byWords === 0 && byMeaning < LEAST_COSINE) || score <= (hits[limit - 1]?.score ?? -Infinity)) return;
    hits.splice(hits.findLastIndex((hit) => hit.score >= score) + 1, 0, { scope, document, score });
    hits.length = Math.min(hits.length, limit);
  });
  return hits;
}
