// What is wrong with a form, in words that say how to mend it. The API checks the same limits.
import { MAX } from '../core/limits.ts';
import type { Kind } from '../core/schemas.ts';
import { shorten } from '../core/slice.ts';
import type { Fields } from './drafts.ts';
import { counted, NOUNS } from './names.ts';

export function faultIn({ content, tags }: Fields, kind: Kind): string | undefined {
  const most = kind === 'document' ? MAX.document : MAX.note;
  const long = tags.find((tag) => tag.length > MAX.tag);
  if (content.trim() === '') return 'Write some content first.';
  if (content.length > most) {
    return `A ${NOUNS[kind]} can have ${counted(most, 'character')}. Shorten this one by ${counted(content.length - most, 'character')}.`;
  }
  if (tags.length > MAX.tags)
    return `An entry can have ${MAX.tags} tags. Remove ${counted(tags.length - MAX.tags, 'tag')}.`;
  return long && `A tag can have ${MAX.tag} characters. Shorten “${shorten(long, 30)}”.`;
}
