// `cortex connect`: prints a client's MCP config for a workspace.
import type { AgentWorkspace } from '../../crds/agent-workspace.ts';
import type { KubeClient } from '../../kube/client.ts';
import { TYPES, type DataObject } from '../../operator/cluster/kinds.ts';
import { fromBase64 } from '../../operator/render/secret.ts';
import { tokenReference } from '../../routes/compile.ts';
import { CLIENTS, type McpClient } from '../../workspace/agents.ts';
import { withGateway } from '../../workspace/client-config.ts';
import { existing, inCluster, readyCondition, type Scope } from './resources.ts';

export interface ConnectOptions extends Scope {
  client?: keyof typeof CLIENTS;
  url?: string;
}

/** A client starts its login only when it has no Authorization header to send. */
const withoutHeaders = (client: McpClient): McpClient => ({ ...client, entry: (url) => client.entry(url, {}) });

async function storedToken(cluster: KubeClient, { name, key }: { name: string; key: string }): Promise<string> {
  const secret = await cluster.get<DataObject>(TYPES.Secret, name);
  return fromBase64(secret?.data?.[key] ?? '').trim();
}

/** Only the config goes to standard output, so that it can be sent to a file. */
export function printConfig(name: string, options: ConnectOptions): Promise<void> {
  return inCluster(options, async (cluster) => {
    const workspace = await existing<AgentWorkspace>(cluster, 'AgentWorkspace', name);
    const reference = tokenReference(workspace);
    const token = reference ? await storedToken(cluster, reference) : '';
    const url = options.url ?? workspace.status.url;
    const { reason, message } = readyCondition(workspace);
    if ((reference && !token) || !url) throw new Error(`AgentWorkspace ${name} has no token or URL yet: ${message}`);
    const client = CLIENTS[options.client ?? workspace.spec.agent ?? 'claude'];
    if (reason !== 'Ready') console.error(`AgentWorkspace ${name} is not ready: ${message}`);
    const advice = token ? 'It holds the token, so keep it out of git.' : 'The client will ask you to log in.';
    console.error(`Merge this into ${client.config}. ${advice}`);
    console.log(withGateway('', token ? client : withoutHeaders(client), { url, token }).trim());
  });
}
