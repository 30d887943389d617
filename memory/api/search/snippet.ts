// Picks the text that is shown with a search result.
import { MAX } from '../../core/limits.ts';
import { shorten, slice } from '../../core/slice.ts';
import { baseOf, queryTerms, tokens } from '../../../search/terms.ts';

/** The number of characters that are shown before the first match. */
const LEAD = 60;

/** The stretch of a chunk that holds the most of the query. A word counts more the rarer it is in the chunk. */
export function snippetOf(text: string, query: string): string {
  if (text.length <= MAX.snippet) return text;
  const wanted = new Set(queryTerms(query));
  const matches = [...tokens(text)].filter(({ term }) => wanted.has(term) || wanted.has(baseOf(term) ?? term));
  const places = Map.groupBy(matches, ({ term }) => term);
  let best = { start: 0, worth: 0 };
  for (const { start } of matches) {
    const within = matches.filter((match) => match.start >= start && match.end < start + MAX.snippet - LEAD - 1);
    const worth = new Set(within.map(({ term }) => term))
      .values()
      .reduce((sum, term) => sum + 1 + 1 / (places.get(term)?.length ?? 1), 0);
    if (worth > best.worth) best = { start, worth };
  }
  if (best.start <= LEAD) return shorten(text, MAX.snippet);
  const lead = slice(text, best.start - LEAD, best.start).replace(/^\S* /, '');
  return shorten(`…${lead}${slice(text, best.start, text.length)}`, MAX.snippet);
}
