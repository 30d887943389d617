// The console's frame: the header, and the view that is chosen there.
import type { Session } from '../../gateway/console/shapes.ts';
import { Loaded } from '../states.tsx';
import { NotAdmitted, hasCredential, keepCredential, useRead } from './api.ts';
import { ApprovalsView } from './approvals.tsx';
import { CallsView } from './calls.tsx';
import { ClientsView } from './clients.tsx';
import { ConnectionsView } from './connections.tsx';
import { EgressView } from './egress.tsx';
import { Entrance } from './entrance.tsx';
import { linkTo, usePlace } from './place.ts';
import { ServersView } from './servers.tsx';

const VIEWS = [
  { id: undefined, title: 'Servers', View: ServersView },
  { id: 'calls', title: 'Calls', View: CallsView },
  { id: 'approvals', title: 'Approvals', View: ApprovalsView },
  { id: 'egress', title: 'Egress', View: EgressView },
  { id: 'connections', title: 'Connections', View: ConnectionsView },
  { id: 'clients', title: 'Clients', View: ClientsView },
] as const;

function leave(): void {
  keepCredential(undefined);
  location.reload();
}

function Who({ session: { person, workspaces, isAdmin, isLocal } }: { session: Session }) {
  if (isLocal && isAdmin && !person) return <p>On this machine</p>;
  return (
    <p>
      <strong>{person ?? `Workspace ${workspaces[0]}`}</strong>
      {isAdmin && ', admin'}{' '}
      {hasCredential() ? <button onClick={leave}>Log out</button> : <a href="/oauth/logout">Log out</a>}
    </p>
  );
}

export function App() {
  const { view } = usePlace();
  const query = useRead<Session>('/session', 10_000);
  const refusal = query.error instanceof NotAdmitted ? query.error : undefined;
  const session = refusal ? undefined : query.data;
  const chosen = VIEWS.find(({ id }) => id === view) ?? VIEWS[0];
  return (
    <>
      <header>
        <h1>Cortex</h1>
        {session && (
          <nav aria-label="Views">
            {VIEWS.filter(({ id }) => id !== 'egress' || !session.isLocal).map(({ id, title }) => (
              <a key={title} href={linkTo({ view: id })} aria-current={id === chosen.id ? 'page' : undefined}>
                {title}
              </a>
            ))}
          </nav>
        )}
        {session && <Who session={session} />}
      </header>
      {session ? (
        <chosen.View session={session} />
      ) : (
        <main className="single">
          {refusal ? <Entrance refusal={refusal} /> : <Loaded query={query}>{() => null}</Loaded>}
        </main>
      )}
    </>
  );
}
