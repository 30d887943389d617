// A conversation, opened at one of its messages and read on from there in both directions.
import { useInfiniteQuery } from '@tanstack/react-query';
import { useEffect, useRef, useState } from 'react';
import { Heading } from '../../web/heading.tsx';
import { Empty, Loaded, More } from '../../web/states.tsx';
import type { MessagePage } from '../core/browsing.ts';
import type { Entry } from '../core/schemas.ts';
import { api } from './api.ts';
import { Content } from './content.tsx';
import { Time } from './facts.tsx';
import { linkTo, usePlace } from './place.ts';

type Start = Partial<Record<'around' | 'before' | 'cursor', string>>;

const useMessages = (sessionId: string, around?: string) =>
  useInfiniteQuery({
    queryKey: ['episodes', sessionId, around],
    queryFn: ({ pageParam, signal }) => api<MessagePage>('episodes', { query: { sessionId, ...pageParam }, signal }),
    initialPageParam: { around } as Start,
    getNextPageParam: ({ cursor }): Start | undefined => (cursor ? { cursor } : undefined),
    getPreviousPageParam: ({ earlier }): Start | undefined => (earlier ? { before: earlier } : undefined),
    select: ({ pages }) => pages.flatMap((page) => page.items),
  });

function Message({ entry, isInView }: { entry: Entry; isInView: boolean }) {
  const place = usePlace();
  const item = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (!isInView || !item.current) return;
    item.current.focus({ preventScroll: true });
    item.current.scrollIntoView({ block: item.current.offsetHeight > innerHeight / 2 ? 'start' : 'center' });
  }, [isInView]);
  const { id, role, createdAt } = entry;
  return (
    <li ref={item} className={role} tabIndex={-1} aria-current={id === place.message}>
      <p className="facts">
        <strong>{role}</strong>
        <Time at={createdAt} />
        <a href={linkTo({ ...place, entry: id })}>Open</a>
      </p>
      <Content entry={entry} query={place.query} />
    </li>
  );
}

export function Transcript({ sessionId, around }: { sessionId: string; around?: string }) {
  const messages = useMessages(sessionId, around);
  const [inView, setInView] = useState(around);

  /** The messages arrive above what is being read, which then has to be brought back into view. */
  async function showEarlier(): Promise<void> {
    const { data = [] } = await messages.fetchPreviousPage({ cancelRefetch: false });
    setInView(data[data.findIndex(({ id }) => id === messages.data?.[0]?.id) - 1]?.id);
  }

  return (
    <article>
      <Heading>{sessionId}</Heading>
      {messages.hasPreviousPage && (
        <button className="more" onClick={() => void showEarlier()}>
          {messages.isFetchingPreviousPage ? 'Loading…' : 'Show earlier'}
        </button>
      )}
      <Loaded query={messages}>
        {(items) =>
          items.length === 0 ? (
            <Empty title="No messages">This conversation has none that you can see.</Empty>
          ) : (
            <ol className="transcript">
              {items.map((entry) => (
                <Message key={entry.id} entry={entry} isInView={entry.id === inView} />
              ))}
            </ol>
          )
        }
      </Loaded>
      <More query={messages} />
    </article>
  );
}
