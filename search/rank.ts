// Scores documents by BM25 over their terms and by the cosine of their vectors, in one number, and picks the best.
import { FULL_WEIGHT, WEIGHT_BITS, type Collection } from './collection.ts';
import { atOnce, type Steps } from './pace.ts';
import { baseOf, queryTerms } from './terms.ts';
import type { QueryVector } from './vectors.ts';

export interface Scope {
  collection: Collection;
  /** By document, 1 if the caller may find it. No other document takes part in any statistic. */
  findable: Uint8Array;
}

export interface Scored<S extends Scope> {
  scope: S;
  /** By document. One that does not match has 0. */
  scores: Float32Array;
}

export interface Query {
  text: string;
  /** Without it, the words alone decide. */
  vector?: QueryVector;
  /** What a document gains on its cosine if it answers every word fully. */
  wordsWeight: number;
}

export interface Hit<S extends Scope> {
  scope: S;
  document: number;
  score: number;
}

const MAX_TERMS = 64;
/** A document that shares no word with the query needs this cosine to be found at all. */
const LEAST_COSINE = 0.15;
/** Among more documents than this, only those with the best rough scores get an exact one. */
const SHORTLIST = 3000;
const GRADES_IN_ONE = 256;

function findableIn(scored: Scored<Scope>[]): number {
  let count = 0;
  for (const { findable } of scored.map(({ scope }) => scope))
    for (let document = 0; document < findable.length; document++) count += findable[document] as number;
  return count;
}

/** Notes in `weights` how well each document answers the term, and lists those that do. */
function matchesOf(term: string, { collection, findable }: Scope, weights: Uint8Array): number[] {
  const matches: number[] = [];
  for (const postings of collection.postingsOf(term)) {
    for (let at = 0; at < postings.length; at++) {
      const posting = postings[at] as number;
      const document = posting >>> WEIGHT_BITS;
      if (findable[document] !== 1) continue;
      if (weights[document] === 0) matches.push(document);
      weights[document] = Math.max(weights[document] as number, posting & FULL_WEIGHT);
    }
  }
  return matches;
}

/** A score is a share of what the whole query is worth, so one chance word in common does not outweigh meaning. */
function* scoreWords({ text, wordsWeight }: Query, scored: Scored<Scope>[], count: number): Steps<void> {
  const terms = new Set(queryTerms(text).flatMap((term) => [term, baseOf(term) ?? term]));
  const parts = scored.map((one) => ({ ...one, weights: new Uint8Array(one.scores.length) }));
  let worth = 0;
  for (const term of terms.values().take(MAX_TERMS)) {
    const found = parts.map((part) => ({ ...part, matches: matchesOf(term, part.scope, part.weights) }));
    const having = found.reduce((sum, { matches }) => sum + matches.length, 0) || 1;
    const rarity = Math.log(1 + (count - having + 0.5) / (having + 0.5));
    worth += rarity;
    for (const { matches, scores, weights } of found) {
      for (const document of matches) {
        (scores[document] as number) += rarity * (weights[document] as number);
        weights[document] = 0;
      }
    }
    yield;
  }
  const factor = worth > 0 ? wordsWeight / (worth * FULL_WEIGHT) : 0;
  for (const { scores } of scored) for (let at = 0; at < scores.length; at++) (scores[at] as number) *= factor;
}

/** Gives a scope's rough scores as whole grades, and adds to the count of documents at each grade. */
function roughGrades(vector: QueryVector, { scope, scores }: Scored<Scope>, counts: Uint32Array): Uint16Array {
  const grades = new Uint16Array(scores.length);
  for (let document = 0; document < grades.length; document++) {
    if (scope.findable[document] !== 1) continue;
    const rough = (scores[document] as number) + scope.collection.vectors.roughCosine(vector, document);
    (counts[(grades[document] = Math.floor((1 + rough) * GRADES_IN_ONE))] as number)++;
  }
  return grades;
}

function addCosines(vector: QueryVector, { scope, scores }: Scored<Scope>, least: number, grades?: Uint16Array): void {
  for (let document = 0; document < scores.length; document++) {
    if (scope.findable[document] !== 1 || (grades && (grades[document] as number) < least)) continue;
    const cosine = scope.collection.vectors.cosine(vector, document);
    if (cosine > (scores[document] === 0 ? LEAST_COSINE : 0)) (scores[document] as number) += cosine;
  }
}

function* addMeaning(vector: QueryVector, scored: Scored<Scope>[], count: number): Steps<void> {
  const [counts, grades] = [new Uint32Array(2 ** 12), [] as Uint16Array[]];
  for (const one of count > SHORTLIST ? scored : []) yield void grades.push(roughGrades(vector, one, counts));
  let listed = 0;
  const least = counts.findLastIndex((atGrade) => (listed += atGrade) >= SHORTLIST);
  for (const [at, one] of scored.entries()) yield addCosines(vector, one, least, grades[at]);
}

export function* scoring<S extends Scope>(query: Query, scopes: S[]): Steps<Scored<S>[]> {
  const scored = scopes.map((scope) => ({ scope, scores: new Float32Array(scope.findable.length) }));
  const count = findableIn(scored);
  yield* scoreWords(query, scored, count);
  if (query.vector) yield* addMeaning(query.vector, scored, count);
  return scored;
}

/** Scores with no pause, for collections that may change at any turn of the event loop. */
export const score = <S extends Scope>(query: Query, scopes: S[]): Scored<S>[] => atOnce(scoring(query, scopes));

/** For documents that are parts of larger wholes. */
export interface Wholes<S extends Scope> {
  of(hit: Hit<S>): unknown;
  /** Orders two hits of the same score. */
  compare(a: Hit<S>, b: Hit<S>): number;
}

/** Of the parts of one whole, only the best is a hit. */
export function best<S extends Scope>(scored: Scored<S>[], limit: number, wholes?: Wholes<S>): Hit<S>[] {
  const hits: Hit<S>[] = [];
  const leads = (a: Hit<S>, b: Hit<S> | undefined): boolean =>
    !b || (b.score - a.score || wholes?.compare(a, b) || 0) < 0;
  function consider(hit: Hit<S>): void {
    if (!leads(hit, hits[limit - 1])) return;
    const same = wholes ? hits.findIndex((other) => wholes.of(other) === wholes.of(hit)) : -1;
    if (same >= 0 && !leads(hit, hits[same])) return;
    if (same >= 0) hits.splice(same, 1);
    hits.splice(hits.findLastIndex((other) => !leads(hit, other)) + 1, 0, hit);
    hits.length = Math.min(hits.length, limit);
  }
  for (const { scope, scores } of scored) {
    for (let document = 0; document < scores.length; document++) {
      const own = scores[document] as number;
      if (own >= (hits[limit - 1]?.score ?? Number.MIN_VALUE)) consider({ scope, document, score: own });
    }
  }
  return hits;
}
