// The dashboard's frame: the header, and the panes once it is known who is looking.
import { Loaded } from '../../web/states.tsx';
import { keyOf } from '../core/holder.ts';
import type { Identity } from '../core/schemas.ts';
import { hasStatus } from './api.ts';
import { Viewer } from './identity.tsx';
import { LoginEnded } from './login.tsx';
import { Panes } from './panes.tsx';
import { linkTo, listOf, NEW, usePlace } from './place.ts';
import { useRead } from './queries.ts';

function Header({ identity }: { identity?: Identity }) {
  const place = usePlace();
  const talks = place.view === 'conversations';
  return (
    <header>
      <h1>Cortex memory</h1>
      <nav aria-label="Views">
        <a href={linkTo({})} aria-current={talks ? undefined : 'page'}>
          Search
        </a>
        <a href={linkTo({ view: 'conversations' })} aria-current={talks ? 'page' : undefined}>
          Conversations
        </a>
        {identity?.tools.includes('remember') && (
          <a className="new" href={linkTo({ ...listOf(place), entry: NEW })}>
            New note
          </a>
        )}
      </nav>
      {identity && (
        <p>
          Workspace <strong>{identity.workspace}</strong>
        </p>
      )}
    </header>
  );
}

export function App() {
  const query = useRead<Identity>('identity');
  const { data: identity, error } = query;
  return (
    <>
      <div>
        <Header identity={identity} />
        {hasStatus(error, 401) ? <LoginEnded /> : !identity && <Loaded query={query}>{() => null}</Loaded>}
      </div>
      {identity && (
        <Viewer value={identity}>
          <Panes key={keyOf(identity)} />
        </Viewer>
      )}
    </>
  );
}
