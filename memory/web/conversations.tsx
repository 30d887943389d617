// The list of conversations.
import { Empty, Loaded, More } from '../../web/states.tsx';
import type { Conversation } from '../core/schemas.ts';
import { Time } from './facts.tsx';
import { counted } from './names.ts';
import { linkTo, usePlace } from './place.ts';
import { usePages } from './queries.ts';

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
                      <span>{counted(messages, 'message')}</span>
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
