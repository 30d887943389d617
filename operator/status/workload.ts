// Reads a resource's Deployment and its pods from the cache.
import type { Child, Deployment, Pod, ReplicaSet, Resource } from '../cluster/kinds.ts';
import { ownedBy, type Cache } from '../cluster/cache.ts';
import { ANNOTATION, childName } from '../render/labels.ts';

export interface Workload {
  deployment: Deployment;
  /** The pods of any template that are not terminating. */
  live: Pod[];
  /** The live pods of the present template. */
  current: Pod[];
  /** The ReplicaSets of the present template that want pods. */
  replicaSets: ReplicaSet[];
  /** The addresses of the live pods that its Service lists as ready. */
  serving: string[];
  /** Cortex has scaled the Deployment to zero, though someone may have scaled it up since. */
  scaledToZero: boolean;
  rolledOut: boolean;
}

const templateDigest = (template: { metadata?: { annotations?: Record<string, string> } }): string | undefined =>
  template.metadata?.annotations?.[ANNOTATION.template];

/** Whether applying `rendered` would replace the pods though their owner has asked for nothing new. */
export function isUnrequestedRollout(stored: Deployment, rendered: Child): boolean {
  const [before, after] = [stored, rendered].map(({ metadata }) => metadata.annotations?.[ANNOTATION.inputs]);
  const { template } = rendered.spec as Deployment['spec'];
  return before === after && templateDigest(stored.spec.template) !== templateDigest(template);
}

function isRolledOut({ metadata, spec, status = {} }: Deployment): boolean {
  const counts = [status.replicas, status.updatedReplicas, status.availableReplicas];
  return status.observedGeneration === metadata.generation && counts.every((count = 0) => count === spec.replicas);
}

const hasEnded = ({ metadata, status }: Pod): boolean =>
  metadata.deletionTimestamp !== undefined || status.phase === 'Failed' || status.phase === 'Succeeded';

export const isReady = ({ status }: Pod): boolean =>
  status.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True') ?? false;

export function observeWorkload(owner: Resource, cache: Cache): Workload | undefined {
  const name = childName(owner);
  const deployment = ownedBy(owner, cache.children.Deployment.get(name));
  if (!deployment) return undefined;
  const digest = templateDigest(deployment.spec.template);
  const live = cache.pods.of(name).filter((pod) => !hasEnded(pod));
  const current = live.filter((pod) => templateDigest(pod) === digest);
  const endpoints = cache.endpointSlices.of(name).flatMap((slice) => slice.endpoints ?? []);
  const listed = new Set(endpoints.flatMap(({ conditions, addresses }) => (conditions?.ready ? addresses : [])));
  const serving = live
    .filter(isReady)
    .flatMap(({ status }) => (status.podIPs ?? []).map(({ ip }) => ip))
    .filter((ip) => listed.has(ip));
  const wanting = cache.replicaSets.of(name).filter(({ spec }) => spec.replicas);
  const replicaSets = wanting.filter(({ spec }) => templateDigest(spec.template) === digest);
  return {
    deployment,
    live,
    current,
    replicaSets,
    serving,
    scaledToZero: deployment.metadata.annotations?.[ANNOTATION.savedReplicas] !== undefined,
    // Each kind is watched separately and may lag, so the pods have to agree with the Deployment's status.
    rolledOut:
      isRolledOut(deployment) && [live, current, serving].every((pods) => pods.length === deployment.spec.replicas),
  };
}
