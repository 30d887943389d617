// Finds the pods that commands run in through kubectl.
import type { KubeClient } from '../../kube/client.ts';
import { TYPES, type Pod } from '../../operator/cluster/kinds.ts';
import { LABEL } from '../../operator/render/labels.ts';
import { isReady } from '../../operator/status/workload.ts';
import { workspaceChildName } from '../../routes/compile.ts';

export async function podsOf(workspace: string, client: KubeClient): Promise<Pod[]> {
  const labelSelector = `${LABEL.workload}=${workspaceChildName(workspace)}`;
  return (await client.list<Pod>(TYPES.Pod, { labelSelector })).items;
}

export const isRunning = (pod: Pod): boolean => isReady(pod) && !pod.metadata.deletionTimestamp;

export const withoutKubectl = (error: Error): Error =>
  new Error(`kubectl is needed on PATH, and could not be run: ${error.message}`);
