// Picks the text that is shown with a search result.
import { MAX } from '../../core/limits.ts';
import { prose, shorten, slice } from '../../core/slice.ts';
import { tokens } from '../../../search/terms.ts';

/** The number of characters that are shown before the first match. */
const LEAD = 60;

/** The stretch of a chunk that holds the most of the query, with its rare words counting most. */
export function snippetOf(chunk: string, rarities: Map<string, number>): string {
  const text = prose(chunk);
  if (text.length <= MAX.snippet) return text;
  const matches = [...tokens(text)].filter(({ term }) => rarities.has(term));
  let best = { start: 0, worth: 0 };
  for (const { start } of matches) {
    const within = matches.filter((match) => match.start >= start && match.end < start + MAX.snippet - LEAD - 1);
    const worth = new Set(within.map(({ term }) => term))
      .values()
      .reduce((sum, term) => sum + (rarities.get(term) ?? 0), 0);
    if (worth > best.worth) best = { start, worth };
  }
  if (best.start <= LEAD) return shorten(text, MAX.snippet);
  const lead = slice(text, best.start - LEAD, best.start).replace(/^\S* /, '');
  return shorten(`…${lead}${slice(text, best.start, text.length)}`, MAX.snippet);
}
