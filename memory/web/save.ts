// Stores a draft.
import type { Entry } from '../core/schemas.ts';
import { api } from './api.ts';
import { fieldsOf, type Draft } from './drafts.ts';
import { faultIn } from './faults.ts';
import { changeEntry } from './queries.ts';
import { withTag } from './tags.tsx';

/** `over` is the state of the entry to replace. With none, the draft becomes a new note. */
export async function saveDraft({ base, edits, tag }: Draft, over?: Entry): Promise<{ id: string }> {
  const all = tag.trim() ? { ...edits, tags: withTag(fieldsOf(over ?? base, edits).tags, tag) } : edits;
  const fields = fieldsOf(over ?? base, all);
  const fault = faultIn(fields, over?.kind ?? 'note');
  if (fault) throw new Error(fault);
  const title = fields.title.trim();
  if (!over) return api('notes', { body: { ...fields, title: title || undefined } });
  return changeEntry(over.id, { ...all, revision: over.revision, ...('title' in all && { title: title || null }) });
}
