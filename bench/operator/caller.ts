// The install on the local node, and a workspace that calls tools through its gateway.
import { Client } from 'undici';
import type { DataObject } from '../../operator/cluster/kinds.ts';
import { fromBase64 } from '../../operator/render/secret.ts';
import { TOKEN_KEY, workspaceChildName } from '../../routes/compile.ts';
import { GATEWAY } from '../../routes/state.ts';
import { eventually } from '../../test-e2e/harness/eventually.ts';
import { get, reach } from '../../test-e2e/harness/index.ts';
import { install, NAMESPACE, PUBLIC_HOST, workspace } from '../../test-e2e/install/index.ts';

export interface Caller extends AsyncDisposable {
  /** Calls a fixture server's tool, and rejects unless the answer is the right one. */
  call(server: string): Promise<void>;
}

interface Reply {
  result?: { content?: { text?: string }[] };
}

/** Installs Cortex from its manifests, unless an earlier suite has. */
export async function startCaller(): Promise<Caller> {
  await (await install()).deploy(workspace('bench'));
  const { data } = await get<DataObject>('secret', workspaceChildName('bench'), NAMESPACE);
  const authorization = `Bearer ${fromBase64(data?.[TOKEN_KEY] ?? '')}`;
  const headers = { host: PUBLIC_HOST, authorization, 'content-type': 'application/json' };
  const client = new Client((await reach(`service/${GATEWAY.service}`, GATEWAY.port, NAMESPACE)).url);
  await eventually("the gateway's Service", async () => {
    await (await client.request({ path: '/readyz', method: 'GET', headers })).body.dump();
  });
  let id = 0;
  return {
    async call(server) {
      const label = `call ${++id}`;
      const params = { name: `${server}_wait`, arguments: { ms: 0, label } };
      const body = JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/call', params });
      const text = await (await client.request({ path: '/sse', method: 'POST', headers, body })).body.text();
      const answer = (JSON.parse(text) as Reply).result?.content?.[0]?.text;
      if (answer !== label) throw new Error(`${server} answered ${text}`);
    },
    [Symbol.asyncDispose]: () => client.close(),
  };
}
