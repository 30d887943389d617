// Scaling a Deployment to zero and back.
import type { ReconcileContext } from '../cluster/context.ts';
import { TYPES, type Deployment } from '../cluster/kinds.ts';
import { ANNOTATION } from '../render/labels.ts';
import type { Workload } from '../status/workload.ts';

/** The count and its record change in one write, and only on the version that was read. */
export async function scale(
  { client, cache }: ReconcileContext,
  { metadata }: Deployment,
  replicas: number,
  saved: string | null,
): Promise<void> {
  const { name, resourceVersion } = metadata;
  const patch = {
    metadata: { resourceVersion, annotations: { [ANNOTATION.savedReplicas]: saved } },
    spec: { replicas },
  };
  cache.children.Deployment.remember(await client.patch<Deployment>(TYPES.Deployment, name, patch));
}

export async function scaleToZero(workload: Workload | undefined, context: ReconcileContext): Promise<void> {
  if (!workload) return;
  const { replicas = 1 } = workload.deployment.spec;
  if (!workload.scaledToZero || replicas > 0) await scale(context, workload.deployment, 0, String(replicas || 1));
}

export async function restoreReplicas(workload: Workload | undefined, context: ReconcileContext): Promise<void> {
  if (!workload?.scaledToZero) return;
  const { metadata, spec } = workload.deployment;
  // A pod from before would look ready in the moment before its deletion, and be sent the calls that wait.
  if (!spec.replicas && workload.live.length > 0) return;
  const remembered = Number.parseInt(metadata.annotations?.[ANNOTATION.savedReplicas] ?? '');
  await scale(context, workload.deployment, spec.replicas || (remembered > 0 ? remembered : 1), null);
}
