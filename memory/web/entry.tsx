// The detail pane of an entry, for reading or editing.
import { useState } from 'react';
import { Heading } from '../../web/heading.tsx';
import { Loaded } from '../../web/states.tsx';
import type { Detail } from '../core/schemas.ts';
import { hasStatus } from './api.ts';
import { useDrafts } from './drafts.ts';
import { Editor } from './editor.tsx';
import { pathOf, useRead } from './queries.ts';
import { Reader } from './reader.tsx';

const Gone = () => (
  <div className="empty">
    <Heading>This entry is not in memory</Heading>
    <p>It was deleted, or it is private to someone else.</p>
  </div>
);

export function EntryPane({ id }: { id: string }) {
  const hasDraft = useDrafts().drafts.has(id);
  const [isEditing, setEditing] = useState(hasDraft);
  const stored = useRead<Detail>(pathOf(id));
  const close = (): void => setEditing(false);
  if (hasStatus(stored.error, 404) || hasStatus(stored.error, 400)) {
    return hasDraft ? <Editor id={id} close={close} /> : <Gone />;
  }
  return (
    <Loaded query={stored}>
      {(entry) =>
        isEditing ? (
          <Editor id={id} stored={entry} close={close} />
        ) : (
          <Reader entry={entry} edit={() => setEditing(true)} />
        )
      }
    </Loaded>
  );
}
