// The React hooks that read and write through memory-api.
import { useInfiniteQuery, useIsMutating, useMutation, useQuery, type Query } from '@tanstack/react-query';
import { client } from '../../web/start.tsx';
import type { Call } from '../core/client.ts';
import type { Entry, Page } from '../core/schemas.ts';
import { api, hasStatus } from './api.ts';

export const reading = <T>(path: string, query?: Call['query']) => ({
  queryKey: query ? [path, query] : [path],
  queryFn: ({ signal }: { signal: AbortSignal }) => api<T>(path, { query, signal }),
});

export const useRead = <T>(path: string, query?: Call['query']) => useQuery(reading<T>(path, query));

export const usePages = <T>(path: string, query: Call['query'] = {}, enabled = true) =>
  useInfiniteQuery({
    enabled,
    queryKey: [path, query],
    queryFn: ({ pageParam: cursor, signal }) => api<Page<T>>(path, { query: { ...query, cursor }, signal }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.cursor,
    select: ({ pages }) => pages.flatMap((page) => page.items),
  });

export const pathOf = (id: string): string => `entries/${encodeURIComponent(id)}`;

/** Reads again what is on screen, and drops the rest. Transcripts are read again too, so that Back finds its place. */
function refresh(): Promise<void> {
  const isDropped = ({ queryKey }: Query): boolean => queryKey[0] !== 'episodes';
  client.removeQueries({ type: 'inactive', predicate: isDropped });
  return client.invalidateQueries({ refetchType: 'all' });
}

/**
 * A write is pending until the page shows its outcome, so that old text never follows it. `subject` names what is
 * written, so that a form that is left and opened again still knows. `done` runs even if the form was left.
 */
export function useWrite<Result, Input = void>(
  subject: string,
  write: (input: Input) => Promise<Result>,
  done?: (result: Result) => void,
) {
  const mutationKey = [subject];
  const { mutate, error } = useMutation({
    mutationKey,
    mutationFn: write,
    onSuccess: (result) => refresh().then(() => done?.(result)),
    // Someone else has changed or deleted the entry, which the page has yet to show.
    onError: (refusal) => (hasStatus(refusal, 409) || hasStatus(refusal, 404) ? refresh() : undefined),
  });
  return { mutate, error, isPending: useIsMutating({ mutationKey }) > 0 };
}

export async function changeEntry(id: string, body: object): Promise<Entry> {
  const entry = await api<Entry>(pathOf(id), { method: 'PATCH', body });
  client.setQueryData([pathOf(id)], entry);
  return entry;
}
