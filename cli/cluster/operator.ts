// Whether an operator is at work. Without one, every status stays as it was last written.
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeClient } from '../../kube/client.ts';
import { LEASES, RENEW_MS, type Lease } from '../../kube/lease.ts';
import { hasStatus } from '../../kube/objects.ts';
import { OPERATOR_NAME } from '../../operator/render/pod.ts';

const LOOK_MS = 250;
const PATIENCE_MS = 3 * RENEW_MS;

const isFresh = ({ holderIdentity, renewTime = '' }: Lease['spec']): boolean =>
  Boolean(holderIdentity) && Math.abs(Date.now() - Date.parse(renewTime)) < PATIENCE_MS;

export const readLease = async (client: KubeClient): Promise<Lease['spec']> =>
  (await client.get<Lease>(LEASES, OPERATOR_NAME))?.spec ?? {};

/** This machine's clock may be wrong, so a lease that looks old is watched for a renewal. */
async function lapsedLease(client: KubeClient): Promise<Lease['spec'] | undefined> {
  const first = await readLease(client);
  if (isFresh(first)) return undefined;
  for (let waited = 0; waited < PATIENCE_MS; waited += LOOK_MS) {
    await sleep(LOOK_MS);
    if ((await readLease(client)).renewTime !== first.renewTime) return undefined;
  }
  return first;
}

export interface Staleness {
  isStale: boolean;
  warning?: string;
}

export async function stalenessOf(client: KubeClient): Promise<Staleness> {
  try {
    const lapsed = await lapsedLease(client);
    if (!lapsed) return { isStale: false };
    const since = lapsed.renewTime ? ` since ${lapsed.renewTime.replace(/\.\d+/, '')}` : '';
    const remedy = `kubectl -n ${client.namespace} describe deployment ${OPERATOR_NAME}`;
    return { isStale: true, warning: `This status is stale: no operator has been at work${since}. See ${remedy}` };
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    const warning = `This status may be stale: you may not read the Lease ${OPERATOR_NAME}, which shows that the operator runs.`;
    return { isStale: false, warning };
  }
}
