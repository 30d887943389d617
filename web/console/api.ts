// Requests to the console's API, with this tab's credential.
import { useQuery } from '@tanstack/react-query';
import { API_PATH, type Ways } from '../../gateway/console/shapes.ts';

const CREDENTIAL = 'cortex-credential';

/** A cookie would also go to every other port of this host, so the credential stays in the tab. */
export function keepCredential(token: string | undefined): void {
  if (token === undefined) sessionStorage.removeItem(CREDENTIAL);
  else sessionStorage.setItem(CREDENTIAL, token);
}

export const hasCredential = (): boolean => sessionStorage.getItem(CREDENTIAL) !== null;

/** The key leaves the address bar, and so the history and any link that is copied from there. */
export function takeKeyFromLink(): boolean {
  const key = new URLSearchParams(location.hash.slice(1)).get('key');
  if (key === null) return false;
  keepCredential(key);
  history.replaceState(null, '', location.pathname);
  return true;
}

export class NotAdmitted extends Error {
  readonly ways: Ways['ways'] | undefined;

  constructor(message: string, ways?: Ways['ways']) {
    super(message);
    this.ways = ways;
  }
}

interface Asking {
  method?: string;
  body?: string;
  workspace?: string;
  signal?: AbortSignal;
}

export async function textAt(path: string, { workspace, ...init }: Asking = {}): Promise<string> {
  const token = sessionStorage.getItem(CREDENTIAL);
  const headers = {
    ...(token !== null && { authorization: `Bearer ${token}` }),
    ...(workspace && { 'x-cortex-workspace': workspace }),
    ...(init.body !== undefined && { 'content-type': 'application/json' }),
  };
  const response = await fetch(API_PATH + path, { ...init, headers }).catch(() => {
    throw new Error('The gateway does not answer.');
  });
  if (response.ok) return response.text();
  const { error, ways } = (await response.json().catch(() => ({}))) as Partial<Ways> & { error?: { message?: string } };
  const message =
    error?.message ?? (ways ? 'You are not logged in any more.' : `The gateway answered ${response.status}.`);
  throw response.status === 401 ? new NotAdmitted(message, ways) : new Error(message);
}

/** With `everyMs`, it is read again and again while the page is visible. */
export const useRead = <T>(path: string, everyMs?: number) =>
  useQuery({
    queryKey: [path],
    queryFn: async ({ signal }) => JSON.parse(await textAt(path, { signal })) as T,
    refetchInterval: everyMs,
  });
