// The address and the token by which a client reaches a workspace in the cluster.
import type { AgentWorkspace } from '../../crds/agent-workspace.ts';
import type { AgentName } from '../../crds/workspace-pod.ts';
import type { KubeClient } from '../../kube/client.ts';
import { TYPES, type DataObject } from '../../operator/cluster/kinds.ts';
import { fromBase64 } from '../../operator/render/secret.ts';
import { tokenReference } from '../../routes/compile.ts';
import type { Way } from '../clients/entry.ts';
import { existing, inCluster, readyCondition, type Scope } from './resources.ts';

async function storedToken(cluster: KubeClient, { name, key }: { name: string; key: string }): Promise<string> {
  const secret = await cluster.get<DataObject>(TYPES.Secret, name);
  return fromBase64(secret?.data?.[key] ?? '').trim();
}

export function wayToWorkspace(name: string, options: Scope & { url?: string }): Promise<Way & { agent?: AgentName }> {
  return inCluster(options, async (cluster) => {
    const workspace = await existing<AgentWorkspace>(cluster, 'AgentWorkspace', name);
    const reference = tokenReference(workspace);
    const token = reference ? await storedToken(cluster, reference) : '';
    const url = options.url ?? workspace.status.url;
    const { reason, message } = readyCondition(workspace);
    if ((reference && !token) || !url) throw new Error(`AgentWorkspace ${name} has no token or URL yet: ${message}`);
    if (reason !== 'Ready') console.error(`AgentWorkspace ${name} is not ready: ${message}`);
    return { url, token, agent: workspace.spec.agent };
  });
}
