// The form that writes a note or edits an entry.
import { Failure } from '../../web/states.tsx';
import type { Entry } from '../core/schemas.ts';
import { hasStatus } from './api.ts';
import { Confirm } from './confirm.tsx';
import { Conflict } from './conflict.tsx';
import { fieldsOf, useDrafts, type Draft, type Fields } from './drafts.ts';
import { FormFields } from './form.tsx';
import { nameOf, NOUNS } from './names.ts';
import { leaveEntry } from './place.ts';
import { useWrite } from './queries.ts';
import { saveDraft } from './save.ts';

interface EditorProps {
  id: string;
  /** The entry as it is now. A new note has none, and neither has an entry that was deleted during the edit. */
  stored?: Entry;
  close: () => void;
}

function useEditing({ id, stored, close }: EditorProps) {
  const { drafts, keep, drop } = useDrafts();
  const draft: Draft = drafts.get(id) ?? { base: stored, edits: {}, tag: '' };
  const hasDraft = drafts.has(id);

  function edit(edits: Partial<Fields>, tag = draft.tag): void {
    const next = { ...draft, edits: { ...draft.edits, ...edits }, tag };
    const isAsBefore = JSON.stringify(fieldsOf(draft.base, next.edits)) === JSON.stringify(fieldsOf(draft.base));
    if (isAsBefore && tag === '') drop(id);
    else keep(id, next);
  }
  function discard(): void {
    drop(id);
    close();
  }
  const saving = useWrite(
    `save ${id}`,
    (over?: Entry) => saveDraft(draft, over),
    (saved) => {
      drop(id);
      if (saved.id === id) close();
      else leaveEntry(id, { entry: saved.id });
    },
  );
  // While a save is under way, the later revision may be its own.
  const theirs = !saving.isPending && stored?.revision !== draft.base?.revision ? stored : undefined;
  return { draft, hasDraft, theirs, edit, discard, saving };
}

const Title = ({ stored, base }: { stored?: Entry; base?: Entry }) => (
  <>
    <h2>{stored ? `Edit ${NOUNS[stored.kind]}` : 'New note'}</h2>
    {base && !stored && (
      <p className="conflict" role="alert">
        Someone deleted this {NOUNS[base.kind]} while you were editing it. You can save your text as a new note.
      </p>
    )}
  </>
);

export function Editor(props: EditorProps) {
  const { stored, close } = props;
  const { draft, hasDraft, theirs, edit, discard, saving } = useEditing(props);
  const fields = fieldsOf(stored ?? draft.base, draft.edits);

  function submit(): void {
    // Only its own button replaces another's text, and never the Enter key.
    if (saving.isPending || theirs) return;
    if (stored && !hasDraft) close();
    else saving.mutate(stored);
  }

  return (
    <form
      className="editor"
      aria-label="Edit"
      onSubmit={(event) => {
        event.preventDefault();
        submit();
      }}
    >
      <Title stored={stored} base={draft.base} />
      <FormFields fields={fields} tag={draft.tag} disabled={saving.isPending} edit={edit} />
      {theirs && <Conflict theirs={theirs} mine={fields} />}
      <Failure error={theirs && hasStatus(saving.error, 409) ? null : saving.error} />
      <fieldset className="actions" disabled={saving.isPending}>
        {theirs ? (
          <button key="replace" type="button" className="primary" onClick={() => saving.mutate(theirs)}>
            Save mine
          </button>
        ) : (
          <button className="primary">{saving.isPending ? 'Saving…' : 'Save'}</button>
        )}
        {hasDraft ? (
          <Confirm
            label={theirs ? 'Keep theirs' : 'Cancel'}
            question={`Discard your draft of “${nameOf(fields)}”?`}
            answer="Discard"
            act={discard}
          >
            What you typed will be lost.
          </Confirm>
        ) : (
          <button type="button" onClick={close}>
            Cancel
          </button>
        )}
      </fieldset>
    </form>
  );
}
