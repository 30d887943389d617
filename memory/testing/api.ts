// memory-api in this process, on a real MongoDB and a real socket.
import { join } from 'node:path';
import { createApi, type ApiOptions } from '../api/app.ts';
import type { AuthOptions } from '../api/http/callers.ts';
import { Database } from '../api/storage/database.ts';
import { callApi, type Call } from '../core/client.ts';

export const CREDENTIAL = 'the-credential-of-the-gateway';
export const quiet = { info() {}, warn() {}, error: console.error };

/** A workspace's view of the API at `url`. */
export function callerAt(url: string, workspace: string, token = CREDENTIAL) {
  const headers = { authorization: `Bearer ${token}`, 'x-cortex-workspace': workspace };
  // oxlint-disable-next-line typescript/no-explicit-any
  const call = (path: string, options: Call = {}) => callApi<any>(url, path, { headers, ...options });
  const search = async (query: string, more = {}) => (await call('search', { body: { query, ...more } })).results;
  return {
    call,
    search,
    find: async (query: string, more = {}): Promise<string[]> => (await search(query, more)).map(({ id }) => id),
    note: async (content: string, more = {}): Promise<string> =>
      (await call('notes', { body: { content, ...more } })).id,
    ingest: (content: string, more = {}) => call('documents', { body: { title: 'Manual', content, ...more } }),
    say: async (sessionId: string, content: string, role = 'user'): Promise<string> =>
      (await call('episodes', { body: { sessionId, role, content } })).id,
    relate: (from: string, to: string, type = 'cites') => call('relations', { body: { from, to, type } }),
    read: (id: string) => call(`entries/${id}`),
    edit: (id: string, body: object) => call(`entries/${id}`, { method: 'PATCH', body }),
    forget: (id: string) => call(`entries/${id}`, { method: 'DELETE' }),
    graph: (id: string, maxDepth?: number) => call(`entries/${id}/graph`, { query: { maxDepth } }),
    export: async () => (await fetch(`${url}/api/export`, { headers })).text(),
    async import(body: string) {
      const init = { method: 'POST', headers: { ...headers, 'content-type': 'application/x-ndjson' }, body };
      return (await fetch(`${url}/api/import`, init)).json();
    },
  };
}

export type TestApi = Awaited<ReturnType<typeof testApi>>;

/** As on a laptop that cannot fetch the model. */
const NO_MODEL = { digest: 'none', open: () => Promise.reject(new Error('there is no model')) };

export async function testApi(
  uri: string,
  auth: AuthOptions = { credential: CREDENTIAL },
  more: Partial<ApiOptions> = {},
) {
  const db = new Database(uri, quiet);
  await db.prepare();
  const dashboard = join(import.meta.dirname, '../../dist/memory-web');
  const app = await createApi({ db, log: quiet, dashboard, model: NO_MODEL, ...auth, ...more });
  const url = await app.listen({ host: '127.0.0.1', port: 0 });
  let workspaces = 0;

  async function stop() {
    await app.close();
    await db.close();
  }
  return {
    url,
    db,
    app,
    /** With no name, a workspace that no test has used. */
    as: (workspace = `ws-${++workspaces}`) => callerAt(url, workspace),
    stop,
    [Symbol.asyncDispose]: stop,
  };
}
