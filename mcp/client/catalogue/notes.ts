// What Cortex has to tell a server's owner about an entry that it mended or left out.
import { isDeepStrictEqual } from 'node:util';
import { isObject, type JsonObject } from '../../../json/exact.ts';
import { quoted } from '../../protocol/errors.ts';

export interface Note {
  /** The entry's name or URI, if it has one. */
  id?: string;
  /** Continues a sentence that begins with the entry. It may quote the server. */
  text: string;
}

/** A list can hold any number of faulty entries, and nobody reads more than this. */
export const MAX_NOTES = 100;

function differences(before: unknown, after: unknown, path: string[]): string[] {
  if (before === after) return [];
  if (!isObject(before) || !isObject(after)) return isDeepStrictEqual(before, after) ? [] : [path.join('.')];
  return Object.keys({ ...before, ...after }).flatMap((key) => differences(before[key], after[key], [...path, key]));
}

/** Names the fields in which the two differ, or gives no note. */
export function mendedNotes(id: string, entry: JsonObject, mended: JsonObject): Note[] {
  const paths = differences(entry, mended, []);
  return paths.length > 0 ? [{ id, text: `was mended at ${quoted(paths.join(', '))}` }] : [];
}

/** Reads the notes that a relay sends with a list. */
export function notesIn(value: unknown): Note[] {
  return (Array.isArray(value) ? value.slice(0, MAX_NOTES) : [])
    .filter(isObject)
    .map(({ id, text }) => ({ id: typeof id === 'string' ? id : undefined, text: String(text).slice(0, 300) }));
}
