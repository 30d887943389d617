// Loading, failure and emptiness, which look the same everywhere.
import type { UseInfiniteQueryResult, UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';

export function Failure({ error, retry }: { error: Error | null; retry?: () => unknown }) {
  if (!error) return null;
  return (
    <div className="failure" role="alert">
      <p>{error.message}</p>
      {retry && <button onClick={() => void retry()}>Try again</button>}
    </div>
  );
}

export const Empty = ({ title, children }: { title: string; children: ReactNode }) => (
  <div className="empty">
    <strong>{title}</strong>
    <p>{children}</p>
  </div>
);

interface LoadedProps<T> {
  query: Pick<UseQueryResult<T>, 'data' | 'error'> & { refetch: () => unknown };
  children: (data: T) => ReactNode;
}

/** What was loaded stays when a refresh fails, since it may hold a form that is being filled in. */
export function Loaded<T>({ query: { data, error, refetch }, children }: LoadedProps<T>) {
  return (
    <>
      <Failure error={error} retry={refetch} />
      {data !== undefined && children(data)}
      {data === undefined && !error && (
        <p className="loading" role="status">
          Loading…
        </p>
      )}
    </>
  );
}

export const More = ({ query }: { query: UseInfiniteQueryResult }) =>
  query.hasNextPage && (
    <button className="more" onClick={() => void query.fetchNextPage({ cancelRefetch: false })}>
      {query.isFetchingNextPage ? 'Loading…' : 'Show more'}
    </button>
  );
