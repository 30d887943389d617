// The dashboard's frame: the header, the list and the detail pane.
import type { Identity } from '../core/schemas.ts';
import { Conversations, Transcript } from './conversations.tsx';
import { EntryPane } from './entry.tsx';
import { linkTo, usePlace } from './place.ts';
import { useRead } from './queries.ts';
import { Search } from './search.tsx';
import { Empty } from '../../web/states.tsx';

function Detail() {
  const { entry, session } = usePlace();
  if (entry) return <EntryPane key={entry} id={entry} />;
  if (session) return <Transcript key={session} sessionId={session} />;
  return <Empty title="Nothing is open">Choose something from the list to read it, or to correct it.</Empty>;
}

export function App() {
  const talks = usePlace().view === 'conversations';
  const { data: identity } = useRead<Identity>('identity');
  return (
    <>
      <header>
        <h1>Cortex memory</h1>
        <nav aria-label="Views">
          <a href={linkTo({})} aria-current={talks ? undefined : 'page'}>
            Search
          </a>
          <a href={linkTo({ view: 'conversations' })} aria-current={talks ? 'page' : undefined}>
            Conversations
          </a>
        </nav>
        {identity && (
          <p>
            Workspace <strong>{identity.workspace}</strong>
          </p>
        )}
      </header>
      <main>
        <section className="list" aria-label="List">
          {talks ? <Conversations /> : <Search />}
        </section>
        <section className="detail" aria-label="Detail">
          <Detail />
        </section>
      </main>
    </>
  );
}
