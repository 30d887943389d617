// Shows text with the words that a query matches highlighted.
import type { ReactNode } from 'react';
import { queryTerms, tokens } from '../../search/terms.ts';

export function Marked({ text, query = '' }: { text: string; query?: string }) {
  const terms = new Set(queryTerms(query));
  const pieces: ReactNode[] = [];
  let at = 0;
  for (const { term, start, end } of terms.size > 0 ? tokens(text) : []) {
    if (!terms.has(term) || end <= at) continue;
    pieces.push(text.slice(at, start), <mark key={end}>{text.slice(Math.max(at, start), end)}</mark>);
    at = end;
  }
  return [...pieces, text.slice(at)];
}
