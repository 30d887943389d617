// Scales a server's Deployment to zero and back.
import type { Children } from '../cluster/apply.ts';
import { ANNOTATION } from '../render/labels.ts';
import type { Workload } from '../status/workload.ts';

export async function scaleToZero(workload: Workload | undefined, children: Children): Promise<void> {
  if (!workload) return;
  const { replicas = 1 } = workload.deployment.spec;
  if (!workload.scaledToZero || replicas > 0) await children.scale(workload.deployment, 0, String(replicas || 1));
}

export async function restoreReplicas(workload: Workload | undefined, children: Children): Promise<void> {
  if (!workload?.scaledToZero) return;
  const { metadata, spec } = workload.deployment;
  // An old pod looks ready until the moment of its deletion, and would be sent the calls that wait.
  if (!spec.replicas && workload.live.length > 0) return;
  const saved = Number.parseInt(metadata.annotations?.[ANNOTATION.savedReplicas] ?? '');
  await children.scale(workload.deployment, spec.replicas || (saved > 0 ? saved : 1));
}
