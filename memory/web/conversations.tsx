// The list of conversations, and the transcript of one.
import type { Conversation, Entry } from '../core/schemas.ts';
import { Time } from './facts.tsx';
import { Heading } from '../../web/heading.tsx';
import { linkTo, usePlace } from './place.ts';
import { usePages } from './queries.ts';
import { Empty, Loaded, More } from '../../web/states.tsx';

export function Conversations() {
  const { view, session } = usePlace();
  const conversations = usePages<Conversation>('conversations');
  return (
    <>
      <Loaded query={conversations}>
        {(items) =>
          items.length === 0 ? (
            <Empty title="No conversations yet">
              Agents record them with <code>store_episodic</code>.
            </Empty>
          ) : (
            <ul className="cards">
              {items.map(({ sessionId, opening, messages, updatedAt }) => (
                <li key={sessionId}>
                  <a href={linkTo({ view, session: sessionId })} aria-current={sessionId === session}>
                    <strong>{sessionId}</strong>
                    <p className="snippet">{opening}</p>
                    <p className="facts">
                      <span>{messages === 1 ? '1 message' : `${messages} messages`}</span>
                      <Time at={updatedAt} />
                    </p>
                  </a>
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
      <More query={conversations} />
    </>
  );
}

export function Transcript({ sessionId }: { sessionId: string }) {
  const place = usePlace();
  const messages = usePages<Entry>('episodes', { sessionId });
  return (
    <article>
      <Heading>{sessionId}</Heading>
      <Loaded query={messages}>
        {(items) => (
          <ol className="transcript">
            {items.length === 0 && <Empty title="No messages">This conversation has none that you can see.</Empty>}
            {items.map(({ id, role, content, createdAt }) => (
              <li key={id} className={role}>
                <p className="facts">
                  <strong>{role}</strong>
                  <Time at={createdAt} />
                  <a href={linkTo({ ...place, entry: id })}>Open</a>
                </p>
                <p className="content">{content}</p>
              </li>
            ))}
          </ol>
        )}
      </Loaded>
      <More query={messages} />
    </article>
  );
}
