// Finds the words of a text that a query matches.
import { queryTerms, tokens } from '../../search/terms.ts';

export type Cutter = (text: string) => string[];

/** Returns a function that cuts a text into pieces, of which every second one is a match. */
export function cutterFor(query = ''): Cutter {
  const terms = new Set(queryTerms(query));
  return (text) => {
    const pieces: string[] = [];
    let at = 0;
    for (const { term, start, end } of terms.size > 0 ? tokens(text) : []) {
      if (!terms.has(term) || end <= at) continue;
      pieces.push(text.slice(at, start), text.slice(Math.max(at, start), end));
      at = end;
    }
    return [...pieces, text.slice(at)];
  };
}
