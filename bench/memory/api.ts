// The built memory-api, with the default model.
import { setTimeout as sleep } from 'node:timers/promises';
import { callApi, type Call } from '../../memory/core/client.ts';
import type { Backlog, Hit } from '../../memory/core/schemas.ts';
import { MODELS } from '../../search/testing/models.ts';
import { runCortex } from '../../testing/cortex.ts';

export interface Caller {
  call<T>(path: string, call?: Call): Promise<T>;
  search(query: string, limit?: number): Promise<Hit[]>;
  /** Resolves when all that the caller can see has its vector. */
  embedded(): Promise<void>;
}

export async function startApi(uri: string, models = MODELS) {
  const api = runCortex(['memory', 'api', '--port=0', `--mongodb-uri=${uri}`], { CORTEX_MODELS: models });
  const [, url = ''] = await api.says(/"url":"(http:[^"]+)"/);
  while (!(await fetch(`${url}/readyz`)).ok) await sleep(100);
  function as(workspace: string): Caller {
    const call: Caller['call'] = (path, more) =>
      callApi(url, path, { ...more, headers: { 'x-cortex-workspace': workspace } });
    return {
      call,
      search: async (query, limit) => (await call<{ results: Hit[] }>('search', { body: { query, limit } })).results,
      async embedded() {
        while ((await call<Backlog>('backlog')).chunks > 0) await sleep(200);
      },
    };
  }
  return { ...api, as };
}
