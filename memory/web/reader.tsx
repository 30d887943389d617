// An entry as it is read, with what can be done to it.
import { useState } from 'react';
import { Heading } from '../../web/heading.tsx';
import { toolsToEdit } from '../core/grants.ts';
import type { Detail } from '../core/schemas.ts';
import { Content } from './content.tsx';
import { DeleteButton } from './delete.tsx';
import { Facts } from './facts.tsx';
import { useViewer } from './identity.tsx';
import { nameOf, NOUNS } from './names.ts';
import { leaveEntry, linkTo, listOf, usePlace } from './place.ts';
import { pathOf } from './queries.ts';
import { Relations } from './relations.tsx';
import { Versions } from './versions.tsx';

function Delete({ entry }: { entry: Detail }) {
  const { session } = usePlace();
  const { id, kind, previous, next } = entry;
  return (
    <DeleteButton
      path={pathOf(id)}
      label="Delete"
      question={`Delete the ${NOUNS[kind]} “${nameOf(entry)}”?`}
      done={() => leaveEntry(id, { message: session && (previous ?? next) })}
    >
      Its relations and its earlier versions go with it. This cannot be undone.
    </DeleteButton>
  );
}

function Origin({ entry }: { entry: Detail }) {
  const place = usePlace();
  const { owns, has } = useViewer();
  const { id, source, sessionId } = entry;
  return (
    <p className="source">
      {[source, id].filter(Boolean).join(' · ')}{' '}
      {sessionId && owns(entry) && has('search_knowledge') && (
        <a href={linkTo({ ...listOf(place), session: sessionId, message: id })}>Conversation</a>
      )}
    </p>
  );
}

export function Reader({ entry, edit }: { entry: Detail; edit: () => void }) {
  const { query, at } = usePlace();
  const { owns, has } = useViewer();
  const [showsVersions, setShowsVersions] = useState(false);
  const { id, kind, role, revision } = entry;
  const mayEdit = owns(entry) && has(...toolsToEdit(kind));
  return (
    <article>
      <div className="titled">
        <Heading>{entry.title ?? (role ? `Message from ${role}` : 'Note')}</Heading>
        <div className="actions">
          {mayEdit && <button onClick={edit}>Edit</button>}
          {owns(entry) && revision > 1 && (
            <button aria-expanded={showsVersions} onClick={() => setShowsVersions(!showsVersions)}>
              Versions
            </button>
          )}
          {owns(entry) && has('forget') && <Delete entry={entry} />}
        </div>
      </div>
      <Facts entry={entry} linksTags />
      <Origin entry={entry} />
      {showsVersions && <Versions entry={entry} mayRestore={mayEdit} />}
      <Content entry={entry} query={query} offset={Number(at)} />
      {has('query_graph') && <Relations id={id} />}
    </article>
  );
}
