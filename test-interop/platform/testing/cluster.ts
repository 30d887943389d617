// Clears the way for an overlay, and calls the gateway that it installs.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { kubectl, portForward } from '../../../test-e2e/harness/index.ts';
import { namespaceOf, tokenOf } from '../../../test-e2e/install/index.ts';

export const [cortex, platform] = [namespaceOf('cortex'), namespaceOf('platform')];

/** The overlays bring a Traefik of the same name. */
export const removeSuiteTraefik = () =>
  kubectl([
    'delete',
    '--namespace=platform',
    '--ignore-not-found',
    'deployment/traefik',
    'service/traefik',
    'serviceaccount/traefik',
    'clusterrolebinding/e2e-traefik',
  ]);

/** By port-forward, since only the dev overlay has a way in that needs no tunnel. */
export async function connect(workspace: string): Promise<Client & AsyncDisposable> {
  const headers = { authorization: `Bearer ${await tokenOf(cortex, workspace)}` };
  const gateway = await portForward('service/agentgateway', 8080, cortex.name);
  const client = new Client({ name: 'interop', version: '1' });
  const close = () => client.close().finally(() => gateway.close());
  await client
    .connect(new StreamableHTTPClientTransport(new URL(`${gateway.url}/mcp`), { requestInit: { headers } }))
    .catch((error: unknown) => close().then(() => Promise.reject(error)));
  return Object.assign(client, { [Symbol.asyncDispose]: close });
}
