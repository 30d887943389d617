// The list and the detail. A narrow window shows one of them at a time.
import { Empty } from '../../web/states.tsx';
import { Conversations } from './conversations.tsx';
import { fieldsOf, useDrafts } from './drafts.ts';
import { Editor } from './editor.tsx';
import { EntryPane } from './entry.tsx';
import { useFocusOnClose } from './focus.ts';
import { Granted } from './identity.tsx';
import { nameOf } from './names.ts';
import { Pane } from './pane.tsx';
import { leaveEntry, linkTo, listOf, NEW, usePlace } from './place.ts';
import { Search } from './search.tsx';
import { Transcript } from './transcript.tsx';

function Drafts() {
  const place = usePlace();
  const others = [...useDrafts().drafts].filter(([id]) => id !== place.entry);
  if (others.length === 0) return null;
  return (
    <ul className="drafts" aria-label="Drafts">
      {others.map(([id, { base, edits }]) => (
        <li key={id}>
          Not saved: <a href={linkTo({ ...listOf(place), entry: id })}>{nameOf(fieldsOf(base, edits)) || 'New note'}</a>
        </li>
      ))}
    </ul>
  );
}

const List = () =>
  usePlace().view === 'conversations' ? (
    <Granted tools={['search_knowledge', 'recall']} to="read conversations">
      <Conversations />
    </Granted>
  ) : (
    <Granted tools={['search_knowledge']} to="list or search entries">
      <Search />
    </Granted>
  );

function Detail() {
  const { entry, session, message } = usePlace();
  if (entry === NEW) {
    return (
      <Granted tools={['remember']} to="write notes">
        <Editor id={NEW} close={() => leaveEntry(NEW)} />
      </Granted>
    );
  }
  if (!entry && !session)
    return <Empty title="Nothing is open">Choose something from the list to read it, or to correct it.</Empty>;
  return (
    <Granted tools={['recall']} to="open entries">
      {entry ? <EntryPane id={entry} /> : session && <Transcript sessionId={session} around={message} />}
    </Granted>
  );
}

export function Panes() {
  const place = usePlace();
  const { entry, at, session, message } = place;
  const opened = entry ? linkTo({ entry, at }) : session && linkTo({ session, message });
  const isInConversation = Boolean(entry && session);
  useFocusOnClose(opened);
  return (
    <main className={opened && 'open'}>
      <Pane className="list" aria-label="List" tabIndex={-1} subject={linkTo(listOf(place))}>
        <Drafts />
        <List />
      </Pane>
      <Pane className="detail" aria-label="Detail" subject={opened ?? ''}>
        {opened && (
          <a
            className="back"
            href={linkTo(isInConversation ? { ...listOf(place), session, message: entry } : listOf(place))}
          >
            ← Back to the {isInConversation ? 'conversation' : 'list'}
          </a>
        )}
        <Detail key={opened} />
      </Pane>
    </main>
  );
}
