// Shows plain text with the words that a query matches highlighted.
import { cutterFor } from './matches.ts';

export const Marked = ({ text, query }: { text: string; query?: string }) =>
  cutterFor(query)(text).map((piece, index) => (index % 2 ? <mark key={index}>{piece}</mark> : piece));
