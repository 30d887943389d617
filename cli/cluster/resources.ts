// Reads Cortex's resources from the cluster, with errors that a user of the command can act on.
import { KubeClient } from '../../kube/client.ts';
import { hasStatus } from '../../kube/objects.ts';
import { TYPES, type Resource } from '../../operator/cluster/kinds.ts';

export interface Scope {
  namespace?: string;
}

export async function inCluster<T>({ namespace }: Scope, use: (client: KubeClient) => Promise<T>): Promise<T> {
  const client = new KubeClient({ namespace });
  try {
    return await use(client);
  } catch (error) {
    // `get` returns undefined for a missing object, so a 404 here means that the kind is missing.
    if (hasStatus(error, 404)) throw new Error("Cortex's CRDs are not installed in this cluster", { cause: error });
    throw error;
  } finally {
    client.close();
  }
}

export async function existing<T extends Resource>(client: KubeClient, kind: T['kind'], name: string): Promise<T> {
  const resource = await client.get<T>(TYPES[kind], name);
  if (!resource) throw new Error(`there is no ${kind} "${name}" in namespace ${client.namespace}`);
  return resource;
}

/** The Ready condition, or Pending while the status describes an earlier spec. */
export function readyCondition({ metadata, status }: Resource): { ready: string; reason: string; message: string } {
  const ready = status.conditions?.find(({ type }) => type === 'Ready');
  if (ready && status.observedGeneration === metadata.generation) return { ...ready, ready: ready.status };
  return { ready: 'Unknown', reason: 'Pending', message: 'the operator has not seen this spec yet' };
}
