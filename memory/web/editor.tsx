// The form that edits an entry.
import { useState } from 'react';
import { MAX } from '../core/limits.ts';
import type { Change, Entry } from '../core/schemas.ts';
import { useWrite } from './queries.ts';
import { Failure } from '../../web/states.tsx';

export function Editor({ entry, close }: { entry: Entry; close: () => void }) {
  // Only edited fields are sent, since a form would alter line ends and split a tag that has a comma.
  const [change, setChange] = useState<Change>({ revision: entry.revision });
  const set = (fields: Partial<Change>): void => setChange({ ...change, ...fields });
  const save = useWrite(`entries/${entry.id}`, 'PATCH', close);
  const tagsIn = (text: string): string[] => text.split(',').flatMap((tag) => tag.trim() || []);
  return (
    <form
      className="editor"
      aria-label="Edit"
      onSubmit={(event) => {
        event.preventDefault();
        save.mutate(change);
      }}
    >
      <h2>Edit {entry.kind}</h2>
      <label>
        Title
        <input
          autoFocus
          defaultValue={entry.title}
          maxLength={MAX.title}
          onChange={({ target }) => set({ title: target.value.trim() || null })}
        />
      </label>
      <label htmlFor="content">Content</label>
      <textarea
        id="content"
        required
        rows={14}
        defaultValue={entry.content}
        onChange={({ target }) => set({ content: target.value })}
      />
      <label>
        Tags, with commas between them
        <input defaultValue={entry.tags.join(', ')} onChange={({ target }) => set({ tags: tagsIn(target.value) })} />
      </label>
      <label className="check">
        <input
          type="checkbox"
          defaultChecked={entry.shared}
          onChange={({ target }) => set({ shared: target.checked })}
        />
        Shared: every workspace that has memory can read it
      </label>
      <Failure error={save.error} />
      <div className="actions">
        <button className="primary" disabled={save.isPending}>
          Save
        </button>
        <button type="button" onClick={close}>
          Cancel
        </button>
      </div>
    </form>
  );
}
