// Runs memory commands in memory-api's pod, since only that pod can reach the database.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { KubeClient } from '../../kube/client.ts';
import type { KubeObject } from '../../kube/objects.ts';
import type { EntryCounts } from '../../memory/api/maintenance/erase.ts';
import { TYPES, type Pod } from '../../operator/cluster/kinds.ts';
import { LABEL } from '../../operator/render/labels.ts';
import { isRunning, withoutKubectl } from './pods.ts';

const API = 'memory-api';
const ofComponent = (name: string) => ({ labelSelector: `${LABEL.component}=${name}` });

/** `stored` is what an uninstall leaves: the database's volumes, with nothing that serves them. */
export async function memoryState(client: KubeClient): Promise<'installed' | 'stored' | 'absent'> {
  if (await client.get(TYPES.Deployment, API)) return 'installed';
  const { items } = await client.list<KubeObject>(TYPES.PersistentVolumeClaim, ofComponent('memory-mongodb'));
  return items.length > 0 ? 'stored' : 'absent';
}

/** Resolves to the counts of the entries that the workspace had. */
export async function eraseMemory(name: string, client: KubeClient, { dryRun = false } = {}): Promise<EntryCounts> {
  const pod = (await client.list<Pod>(TYPES.Pod, ofComponent(API))).items.find(isRunning);
  if (!pod) throw new Error(`${API} has no ready pod`);
  const target = [`--namespace=${client.namespace}`, '--container=api', pod.metadata.name];
  const command = ['node', '/app/cortex.js', 'memory', 'erase', ...(dryRun ? ['--dry-run'] : []), '--', name];
  const { stdout } = await promisify(execFile)('kubectl', ['exec', ...target, '--', ...command]).catch(
    (error: Error & { code?: string | number; stderr?: string }) => {
      if (typeof error.code === 'string') throw withoutKubectl(error);
      throw new Error(`in pod ${pod.metadata.name}: ${error.stderr?.trim().split('\n')[0] || error.message}`);
    },
  );
  return JSON.parse(stdout) as EntryCounts;
}
