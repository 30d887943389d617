// `cortex workspace reset`: erases a workspace's volume and memory, whether or not the resource still exists.
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasPod, type AgentWorkspace } from '../../crds/agent-workspace.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { KubeObject } from '../../kube/objects.ts';
import type { EntryCounts } from '../../memory/api/maintenance/erase.ts';
import { TYPES } from '../../operator/cluster/kinds.ts';
import { isVolumeOf } from '../../operator/render/labels.ts';
import { workspaceChildName } from '../../routes/compile.ts';
import { eraseMemory, memoryState } from './memory.ts';
import { podsOf } from './pods.ts';
import { inCluster, type Scope } from './resources.ts';

const DEADLINE_MS = 180_000;

export interface ResetOptions extends Scope {
  yes?: boolean;
  keepMemory?: boolean;
}

const counted = (entries: number): string => `${entries} ${entries === 1 ? 'entry' : 'entries'}`;

async function volumeOf(name: string, client: KubeClient): Promise<KubeObject | undefined> {
  const claim = await client.get<KubeObject>(TYPES.PersistentVolumeClaim, workspaceChildName(name));
  return claim && isVolumeOf(name, claim) ? claim : undefined;
}

/** Counts the entries, if memory is installed. Runs first, so that a reset that cannot finish does not begin. */
async function memoryOf(name: string, client: KubeClient): Promise<EntryCounts | undefined> {
  const state = await memoryState(client);
  if (state === 'stored') {
    console.error('Memory is not installed, so what its volumes hold stays. Reset again if you install it again.');
  }
  if (state !== 'installed') return undefined;
  return eraseMemory(name, client, { dryRun: true }).catch((error: Error) => {
    const advice = 'Try again when memory runs this release, or erase only the volume with --keep-memory';
    throw new Error(`nothing was deleted, because memory cannot be erased: ${error.message}. ${advice}`);
  });
}

async function confirmed(name: string, namespace: string, claim?: KubeObject, memory?: EntryCounts): Promise<boolean> {
  const losses = [
    claim && 'its home folder and /workspace',
    memory && `its memory: ${counted(memory.entries)}`,
    memory?.shared && `${memory.shared} of them shared, with the relations that other workspaces made to those`,
  ];
  const list = losses.flatMap((loss) => (loss ? `  - ${loss}\n` : [])).join('');
  process.stderr.write(
    `This deletes for good, of "${name}" in namespace ${namespace}:\n${list}Type its name to go on: `,
  );
  using lines = createInterface({ input: process.stdin });
  const answer = await lines[Symbol.asyncIterator]().next();
  return !answer.done && answer.value.trim() === name;
}

/** If the AgentWorkspace still exists, the operator then makes a new, empty volume. */
async function deleteVolume(name: string, { metadata }: KubeObject, client: KubeClient): Promise<void> {
  await client.delete(TYPES.PersistentVolumeClaim, metadata);
  // The pods are deleted because a claim stays while a pod uses it. No new pod can use a claim that is being deleted.
  for (const pod of await podsOf(name, client)) await client.delete(TYPES.Pod, pod.metadata);
  const deadline = Date.now() + DEADLINE_MS;
  while ((await volumeOf(name, client))?.metadata.uid === metadata.uid) {
    if (Date.now() > deadline) {
      throw new Error(`claim ${metadata.name} goes once no pod uses it; one still does. End that pod, and reset again`);
    }
    await sleep(500);
  }
  console.log(`The volume of ${name} is deleted.`);
}

async function deleteMemory(name: string, client: KubeClient): Promise<void> {
  const { entries } = await eraseMemory(name, client).catch((error: Error) => {
    throw new Error(`the memory of ${name} is not erased, or only in part: ${error.message}. Reset again`);
  });
  console.log(`The memory of ${name} is erased: ${counted(entries)}.`);
}

/** Finding nothing is normal for a workspace with no pod. Otherwise the name or the namespace is likely wrong. */
async function findNothing(name: string, client: KubeClient, memory?: EntryCounts): Promise<void> {
  const workspace = await client.get<AgentWorkspace>(TYPES.AgentWorkspace, name);
  if (workspace && !hasPod(workspace.spec)) return console.log(`There is nothing to erase of ${name}.`);
  const nor = memory ? ', nor any memory' : '';
  throw new Error(`there is no volume of a workspace "${name}" in namespace ${client.namespace}${nor}`);
}

export function reset(name: string, options: ResetOptions): Promise<void> {
  return inCluster(options, async (client) => {
    const claim = await volumeOf(name, client);
    const memory = options.keepMemory ? undefined : await memoryOf(name, client);
    if (!claim && !memory?.entries) return findNothing(name, client, memory);
    if (!options.yes && !(await confirmed(name, client.namespace, claim, memory))) {
      throw new Error('nothing was deleted');
    }
    if (claim) await deleteVolume(name, claim, client);
    // Memory goes last, so that nothing stays that the agent wrote while it was ending.
    if (memory) await deleteMemory(name, client);
  });
}
