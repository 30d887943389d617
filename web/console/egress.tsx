// What the egress proxy has denied, from which a list of hosts can be learnt.
import type { Denials } from '../../gateway/console/shapes.ts';
import { Heading } from '../heading.tsx';
import { Empty, Loaded } from '../states.tsx';
import { useRead } from './api.ts';
import { Badge } from './parts.tsx';

const clock = new Intl.DateTimeFormat(undefined, { dateStyle: 'short', timeStyle: 'medium' });

const CAUSES = {
  NotListed: 'Not in egress.hosts',
  PrivateAddress: 'Its address is not public',
  TlsNameMismatch: 'The TLS name was another, or missing',
};

const row = ({ resource, target, reason, passed, count, lastAt }: Denials['denials'][number]) => (
  <li className="stack card whole" key={`${resource} ${target} ${reason} ${passed}`}>
    <span>
      <strong>{target}</strong> <Badge>{passed ? 'let through' : 'denied'}</Badge>
    </span>
    <p className="facts">
      <span>{resource}</span>
      <span>{CAUSES[reason]}</span>
      <span>{count === 1 ? 'Once' : `${count} times`}</span>
      <span>Last at {clock.format(lastAt)}</span>
    </p>
  </li>
);

export function EgressView() {
  const query = useRead<Denials>('/denials', 3000);
  return (
    <main className="single">
      <section className="stack">
        <Heading>Hosts that were denied</Heading>
        {Boolean(query.data?.silent) && (
          <p className="muted">A replica of the proxy did not answer, so some may be missing.</p>
        )}
        <Loaded query={query}>
          {({ denials }) =>
            denials.length > 0 ? (
              <ul className="cards">{denials.map(row)}</ul>
            ) : (
              <Empty title="Nothing was denied">A host appears here when a pod with egress.hosts is refused it.</Empty>
            )
          }
        </Loaded>
      </section>
    </main>
  );
}
