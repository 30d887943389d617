// How well a text answers each of its terms, in the manner of BM25.
import { tokens } from './terms.ts';

export interface WeightedTerms {
  terms: string[];
  /** For each of `terms`, from 0 to 1. */
  weights: number[];
}

// BM25's usual constants.
const SATURATION = 1.2;
const LENGTH_EFFECT = 0.75;

export const termsIn = (...texts: (string | undefined)[]): string[] =>
  Array.from(tokens(texts.filter(Boolean).join('\n')), ({ term }) => term);

/**
 * A term counts less in a long body. The typical length is given, so that no text's weights depend on other texts.
 * In `others`, such as a title, a term counts by the worth that is given.
 */
export function weigh(
  body: string[],
  typicalLength: number,
  ...others: [terms: string[], worth: number][]
): WeightedTerms {
  const inBody = 1 / (1 - LENGTH_EFFECT + (LENGTH_EFFECT * body.length) / typicalLength);
  const counts = new Map<string, number>();
  for (const [terms, worth] of [[body, inBody] as const, ...others])
    for (const term of terms) counts.set(term, (counts.get(term) ?? 0) + worth);
  return { terms: [...counts.keys()], weights: Array.from(counts.values(), (count) => count / (count + SATURATION)) };
}
