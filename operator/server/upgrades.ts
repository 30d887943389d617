// A change that comes from Cortex touches every pod template at once, so only a few servers may roll out at a time.
import type { WatchCache } from '../../kube/cache.ts';
import { keyOf, type Child, type Deployment, type Resource } from '../cluster/kinds.ts';
import { ownerOf } from '../cluster/cache.ts';
import { isUnrequestedRollout } from '../status/workload.ts';

/** Whether the Deployment is replacing pods that worked. Lacking a pod, or never having had one, does not count. */
function isRolling({ metadata, spec, status = {} }: Deployment): boolean {
  const { availableReplicas = 0, replicas = 0, updatedReplicas = 0, observedGeneration } = status;
  if (availableReplicas > 0 && (observedGeneration !== metadata.generation || replicas > updatedReplicas)) return true;
  // A Deployment with the `Recreate` strategy has no pod at all in mid-rollout.
  const progress = status.conditions?.find(({ type }) => type === 'Progressing');
  return spec.strategy?.type === 'Recreate' && progress?.reason !== 'NewReplicaSetAvailable';
}

/** A rollout past its progress deadline frees its slot, or a few stuck servers would block the rest for good. */
function usesUpgradeSlot(deployment: Deployment): boolean {
  const overdue = deployment.status?.conditions?.some(({ reason }) => reason === 'ProgressDeadlineExceeded');
  return ownerOf(deployment)?.kind === 'McpServer' && isRolling(deployment) && !overdue && !deployment.spec.paused;
}

export class Upgrades {
  readonly #deployments: WatchCache<Deployment>;
  readonly #limit: () => number;
  readonly #waiting = new Set<string>();
  /** Resources whose rollout was allowed, but whose write is not yet in the cache. */
  readonly #starting = new Set<string>();

  constructor(deployments: WatchCache<Deployment>, limit: () => number) {
    this.#deployments = deployments;
    this.#limit = limit;
  }

  /** Whether this Deployment has to wait before it is applied. If not, call `release` after the write. */
  defers(owner: Resource, rendered: Child): boolean {
    const stored = this.#deployments.get(rendered.metadata.name);
    // With no serving pod, or in mid-rollout, waiting protects nothing, and this change may be the fix.
    if (!stored?.status?.availableReplicas || isRolling(stored)) return false;
    if (!isUnrequestedRollout(stored, rendered)) return false;
    const mustWait = this.#freeSlots() <= 0;
    (mustWait ? this.#waiting : this.#starting).add(keyOf(owner));
    return mustWait;
  }

  release(resource: string): void {
    this.#starting.delete(resource);
  }

  forget(resource: string): void {
    this.#waiting.delete(resource);
  }

  /** The keys of the waiting resources for which a slot is now free. */
  next(): string[] {
    return this.#waiting.size === 0 ? [] : [...this.#waiting].slice(0, Math.max(0, this.#freeSlots()));
  }

  #freeSlots(): number {
    return this.#limit() - this.#starting.size - this.#deployments.list().filter(usesUpgradeSlot).length;
  }
}
