// The React hooks that read and write through memory-api.
import { useInfiniteQuery, useMutation, useQuery, useQueryClient } from '@tanstack/react-query';
import { callApi, type Call } from '../core/client.ts';
import type { Tool } from '../core/grants.ts';
import { mayChange } from '../core/holder.ts';
import type { Entry, Identity, Page } from '../core/schemas.ts';

// The base URL is rebuilt, because `fetch` refuses the page's own URL when that holds a password.
const api = <T>(path: string, call?: Call): Promise<T> => callApi(location.origin + location.pathname, path, call);

export const useRead = <T>(path: string, call?: Call) =>
  useQuery({ queryKey: [path, call], queryFn: ({ signal }) => api<T>(path, { ...call, signal }) });

export const usePages = <T>(path: string, query: Call['query'] = {}) =>
  useInfiniteQuery({
    queryKey: [path, query],
    queryFn: ({ pageParam: cursor, signal }) => api<Page<T>>(path, { query: { ...query, cursor }, signal }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.cursor,
    select: ({ pages }) => pages.flatMap((page) => page.items),
  });

export function useWrite(path: string, method: Call['method'], done?: () => void) {
  const client = useQueryClient();
  return useMutation({
    mutationFn: (body: object | undefined) => api(path, { method, body }),
    onSuccess: done,
    onSettled: () => void client.invalidateQueries(),
  });
}

/** Says which buttons to show. The API checks the permission itself. */
export function useMay(): (entry: Pick<Entry, 'owner' | 'person'> | undefined, tools: Tool[]) => boolean {
  const { data } = useRead<Identity>('identity');
  return (entry, tools) =>
    data !== undefined &&
    entry !== undefined &&
    mayChange(data, entry) &&
    tools.every((tool) => data.tools.includes(tool));
}
