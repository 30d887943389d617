// What the dashboard calls things.
import type { Entry, Kind } from '../core/schemas.ts';
import { oneLine, shorten } from '../core/slice.ts';

export const NOUNS: Record<Kind, string> = { note: 'note', document: 'document', episode: 'message' };

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

/** An entry with no title goes by its first words. */
export const nameOf = ({ title, content }: Pick<Entry, 'title' | 'content'>): string =>
  shorten(title || oneLine(content.slice(0, 1000)), 80);
