// The entries of a list or of a search.
import type { Listed } from '../core/browsing.ts';
import type { Hit } from '../core/schemas.ts';
import { Facts } from './facts.tsx';
import { useViewer } from './identity.tsx';
import { Marked } from './marked.tsx';
import { counted } from './names.ts';
import { linkTo, listOf, usePlace, type Place } from './place.ts';

type Item = Listed & Partial<Hit>;

function Card({ item }: { item: Item }) {
  const place = usePlace();
  const { id, title, snippet, source, section, offset, sessionId, messages = 1 } = item;
  const session = useViewer().owns(item) ? sessionId : undefined;
  const opened: Place = session ? { session, message: id } : { entry: id, at: offset ? String(offset) : undefined };
  const origin = [source, section, sessionId, messages > 1 && `latest of ${counted(messages, 'message')}`];
  return (
    <a href={linkTo({ ...listOf(place), ...opened })} aria-current={id === (place.entry ?? place.message)}>
      <strong>
        <Marked text={title} query={place.query} />
      </strong>
      <p className="source">{origin.filter(Boolean).join(' · ')}</p>
      {!title.endsWith(snippet) && (
        <p className="snippet">
          <Marked text={snippet} query={place.query} />
        </p>
      )}
      <Facts entry={item} />
    </a>
  );
}

/** The messages of one conversation are folded under the first, so that they do not bury the other entries. */
export function Cards({ items }: { items: Item[] }) {
  const groups = Map.groupBy(items, ({ id, owner, sessionId }) => (sessionId ? `${owner} ${sessionId}` : id));
  return (
    <ul className="cards">
      {[...groups].map(([key, [first, ...others]]) => (
        <li key={key}>
          {first && <Card item={first} />}
          {others.length > 0 && (
            <details>
              <summary>{others.length} more in this conversation</summary>
              {others.map((item) => (
                <Card key={item.id} item={item} />
              ))}
            </details>
          )}
        </li>
      ))}
    </ul>
  );
}
