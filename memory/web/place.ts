// The dashboard's places. `at` is an offset in the entry's text, and `message` is where a conversation opens.
import { places } from '../../web/place.ts';

type Key = 'view' | 'query' | 'kind' | 'tags' | 'session' | 'message' | 'entry' | 'at';
export type Place = Partial<Record<Key, string>>;

export const { usePlace, placeNow, linkTo, goTo } = places<Key>();

/** Stands for the id of a note that is not stored yet. */
export const NEW = 'new';

/** The same list, with nothing open beside it. */
export const listOf = ({ view, query, kind, tags }: Place): Place => ({ view, query, kind, tags });

/** A tag can hold any character, so each is escaped before they are joined. */
export const joinTags = (tags: string[]): string => new URLSearchParams(tags.map((tag) => ['tag', tag])).toString();
export const tagsOf = ({ tags }: Place): string[] => new URLSearchParams(tags).getAll('tag');

/** Work that ends late must not close what was opened in the meantime. */
export function leaveEntry(id: string, next: Place = {}): void {
  const place = placeNow();
  if (place.entry === id) goTo({ ...place, entry: undefined, at: undefined, ...next });
}
