// Plain BM25 with stemming and stop words, which the search benchmarks show beside Cortex.
import { queryTerms } from '../../search/terms.ts';
import { termsIn } from '../../search/weights.ts';

const [K1, B] = [1.2, 0.75];

/** Returns a function that gives the positions of the texts that best match a query. */
export function plainBm25(texts: string[]): (query: string, limit: number) => number[] {
  const documents = texts.map((text) => termsIn(text));
  const usualLength = documents.flat().length / documents.length;
  const occurrences = documents.flatMap((terms, at) => terms.map((term) => ({ term, at })));
  const byTerm = Map.groupBy(occurrences, ({ term }) => term);
  return (query, limit) => {
    const scores = new Map<number, number>();
    for (const term of queryTerms(query)) {
      const having = Map.groupBy(byTerm.get(term) ?? [], ({ at }) => at);
      const rarity = Math.log(1 + (texts.length - having.size + 0.5) / (having.size + 0.5));
      for (const [at, { length: times }] of having) {
        const norm = 1 - B + (B * (documents[at]?.length ?? 0)) / usualLength;
        scores.set(at, (scores.get(at) ?? 0) + (rarity * times * (K1 + 1)) / (times + K1 * norm));
      }
    }
    return [...scores]
      .sort(([, a], [, b]) => b - a)
      .slice(0, limit)
      .map(([at]) => at);
  };
}
