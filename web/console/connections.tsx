// The viewer's own logins to hosted servers.
import { useMutation } from '@tanstack/react-query';
import type { Connection } from '../../gateway/console/shapes.ts';
import { Heading } from '../heading.tsx';
import { Empty, Failure, Loaded } from '../states.tsx';
import { textAt, useRead } from './api.ts';
import { Badge } from './parts.tsx';

export function ConnectionsView() {
  const query = useRead<Connection[]>('/connections', 2000);
  const disconnect = useMutation({
    mutationFn: (server: string) => textAt(`/connections/${server}`, { method: 'DELETE' }),
    onSettled: () => query.refetch(),
  });
  const row = ({ server, connected, link }: Connection) => (
    <li className="row card" key={server}>
      <span>
        <strong>{server}</strong> <Badge>{connected ? 'connected' : 'not connected'}</Badge>
      </span>
      {connected ? (
        <button aria-label={`Disconnect ${server}`} onClick={() => disconnect.mutate(server)}>
          Disconnect
        </button>
      ) : (
        <a href={link} target="_blank" rel="noreferrer" aria-label={`Connect ${server}`}>
          Connect
        </a>
      )}
    </li>
  );
  return (
    <main className="single">
      <section className="stack">
        <Heading>Your connections</Heading>
        <p className="muted">
          At these servers you act with your own account. Cortex keeps the login, and your agents never see it.
        </p>
        <Failure error={disconnect.error} />
        <Loaded query={query}>
          {(all) =>
            all.length > 0 ? (
              <ul className="cards">{all.map(row)}</ul>
            ) : (
              <Empty title="Nothing to connect">None of your servers asks for a login.</Empty>
            )
          }
        </Loaded>
      </section>
    </main>
  );
}
