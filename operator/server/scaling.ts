// Scaling a Deployment to zero and back.
import type { Cluster } from '../cluster/context.ts';
import { TYPES, type Deployment } from '../cluster/kinds.ts';
import { ANNOTATION } from '../render/labels.ts';
import type { Workload } from '../status/workload.ts';

/** The count and its record change in one write, and only on the version that was read. */
export async function scale(
  { client, observed }: Cluster,
  { metadata }: Deployment,
  replicas: number,
  parked: string | null,
): Promise<void> {
  const { name, resourceVersion } = metadata;
  const patch = { metadata: { resourceVersion, annotations: { [ANNOTATION.parked]: parked } }, spec: { replicas } };
  observed.children.Deployment.remember(await client.patch<Deployment>(TYPES.Deployment, name, patch));
}

export async function park(workload: Workload | undefined, cluster: Cluster): Promise<void> {
  if (!workload) return;
  const { replicas = 1 } = workload.deployment.spec;
  if (!workload.parked || replicas > 0) await scale(cluster, workload.deployment, 0, String(replicas || 1));
}

export async function unpark(workload: Workload | undefined, cluster: Cluster): Promise<void> {
  if (!workload?.parked) return;
  const { metadata, spec } = workload.deployment;
  // A pod from before would look ready in the moment before its deletion, and be sent the calls that wait.
  if (!spec.replicas && workload.live.length > 0) return;
  const remembered = Number.parseInt(metadata.annotations?.[ANNOTATION.parked] ?? '');
  await scale(cluster, workload.deployment, spec.replicas || (remembered > 0 ? remembered : 1), null);
}
