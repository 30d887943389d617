// The detail pane of an entry, for reading or editing.
import { useState } from 'react';
import { toolsToEdit } from '../core/grants.ts';
import type { Entry } from '../core/schemas.ts';
import { DeleteButton } from './delete.tsx';
import { Editor } from './editor.tsx';
import { Facts } from './facts.tsx';
import { Relations } from './graph.tsx';
import { Heading } from '../../web/heading.tsx';
import { Marked } from './marked.tsx';
import { goTo, linkTo, usePlace } from './place.ts';
import { useMay, useRead } from './queries.ts';
import { Loaded } from '../../web/states.tsx';

function Reader({ entry, edit }: { entry: Entry; edit: () => void }) {
  const place = usePlace();
  const may = useMay();
  const { id, kind, role, source, sessionId } = entry;
  return (
    <article>
      <div className="titled">
        <Heading>{entry.title ?? (role ? `Message from ${role}` : 'Note')}</Heading>
        {may(entry, toolsToEdit(kind)) && <button onClick={edit}>Edit</button>}
        {may(entry, ['forget']) && (
          <DeleteButton
            path={`entries/${id}`}
            question={`Delete this ${kind} and its relations?`}
            done={() => goTo({ ...place, entry: undefined })}
          />
        )}
      </div>
      <Facts entry={entry} />
      <p className="source">
        {[source, id].filter(Boolean).join(' · ')}{' '}
        {sessionId && may(entry, []) && (
          <a href={linkTo({ view: 'conversations', session: sessionId })}>Conversation</a>
        )}
      </p>
      <p className={`content ${kind}`} tabIndex={kind === 'document' ? 0 : undefined}>
        <Marked text={entry.content} query={place.query} />
      </p>
      <Relations id={id} />
    </article>
  );
}

export function EntryPane({ id }: { id: string }) {
  // Holds the entry as it was when editing began, so that a refresh cannot hide a change from the revision check.
  const [editing, setEditing] = useState<Entry>();
  const stored = useRead<Entry>(`entries/${encodeURIComponent(id)}`);
  if (editing) return <Editor entry={editing} close={() => setEditing(undefined)} />;
  return <Loaded query={stored}>{(entry) => <Reader entry={entry} edit={() => setEditing(entry)} />}</Loaded>;
}
