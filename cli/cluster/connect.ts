import type { AgentWorkspace } from '../../crds/agent-workspace.ts';
import { TYPES, type Source } from '../../operator/kinds.ts';
import { tokenReference } from '../../routes/compile.ts';
import { CLIENTS } from '../../workspace/agents.ts';
import { withGateway } from '../../workspace/client-config.ts';
import { existing, inCluster, standing, type Scope } from './resources.ts';

export interface ConnectOptions extends Scope {
  client?: keyof typeof CLIENTS;
  url?: string;
}

/** Only the config goes to standard output, so that it can be sent to a file. */
export function printConfig(name: string, options: ConnectOptions): Promise<void> {
  return inCluster(options, async (cluster) => {
    const workspace = await existing<AgentWorkspace>(cluster, 'AgentWorkspace', name);
    const reference = tokenReference(workspace);
    const stored = (await cluster.get<Source>(TYPES.Secret, reference.name))?.data?.[reference.key];
    const url = options.url ?? workspace.status.url;
    const { reason, message } = standing(workspace);
    if (!stored || !url) throw new Error(`AgentWorkspace ${name} has no token or URL yet: ${message}`);
    const client = CLIENTS[options.client ?? workspace.spec.agent ?? 'claude'];
    if (reason !== 'Ready') console.error(`AgentWorkspace ${name} is not ready: ${message}`);
    console.error(`Merge this into ${client.config}. It holds the token, so keep it out of git.`);
    const token = Buffer.from(stored, 'base64').toString().trim();
    console.log(withGateway('', client, { url, token }).trim());
  });
}
