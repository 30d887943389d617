// The results of a search, a page at a time.
import { useInfiniteQuery } from '@tanstack/react-query';
import { Empty, Loaded, More } from '../../web/states.tsx';
import { MAX } from '../core/limits.ts';
import type { Hit, Hits } from '../core/schemas.ts';
import { api } from './api.ts';
import { Cards } from './cards.tsx';
import { counted } from './names.ts';
import { tagsOf, usePlace } from './place.ts';

/** A write between two pages can move a result from the first to the second. */
const distinct = (hits: Hit[]): Hit[] => [...new Map(hits.map((hit) => [hit.id, hit])).values()];

export function useResults() {
  const place = usePlace();
  const search = { query: place.query, kind: place.kind, tags: place.tags ? tagsOf(place) : undefined };
  return useInfiniteQuery({
    enabled: Boolean(search.query),
    queryKey: ['search', search],
    queryFn: ({ pageParam: skip, signal }) =>
      api<Hits>('search', { body: { ...search, skip, limit: MAX.hits }, signal }),
    initialPageParam: 0,
    getNextPageParam: ({ more }, _pages, skip) => (more && skip < MAX.skipped ? skip + MAX.hits : undefined),
    select: ({ pages }) => ({ ...pages.at(-1), results: distinct(pages.flatMap(({ results }) => results)) }),
  });
}

export function Results({ found }: { found: ReturnType<typeof useResults> }) {
  const { kind, tags } = usePlace();
  return (
    <Loaded query={found}>
      {({ results, more, note }) => (
        <>
          <p className="facts" role="status">
            {results.length > 0 && <span>{`${more ? 'The best ' : ''}${counted(results.length, 'result')}`}</span>}
            {note && <span>{note}</span>}
          </p>
          <Cards items={results} />
          {results.length === 0 && (
            <Empty title="Nothing matches">Try other words{(kind ?? tags) && ', or take off a filter'}.</Empty>
          )}
          <More query={found} />
          {more && !found.hasNextPage && <p className="facts">There are more. Add words or a filter to reach them.</p>}
        </>
      )}
    </Loaded>
  );
}
