// A volume outlasts its workspace. An event warns a later workspace of that name that it inherits the volume.
import type { AgentWorkspace } from '../../crds/agent-workspace.ts';
import type { VolumeClaim } from '../cluster/kinds.ts';
import { ANNOTATION, childName, isVolumeOf } from '../render/labels.ts';
import { ownedBy, type Cache } from '../cluster/cache.ts';
import type { StatusWriter } from '../status/writer.ts';

function hadEarlierOwner(workspace: AgentWorkspace, { metadata: claim }: VolumeClaim, cache: Cache): boolean {
  const holder = claim.annotations?.[ANNOTATION.holder];
  if (holder !== undefined) return holder !== workspace.metadata.uid;
  // Release 0.1.0 annotated no claim. A workspace that already has its Deployment has used the volume all along.
  if (ownedBy(workspace, cache.children.Deployment.get(childName(workspace)))) return false;
  return (claim.creationTimestamp ?? '') < (workspace.metadata.creationTimestamp ?? '');
}

export async function reportInheritedVolume(
  workspace: AgentWorkspace,
  claim: VolumeClaim,
  cache: Cache,
  status: StatusWriter,
): Promise<void> {
  const { name } = workspace.metadata;
  if (claim.metadata.deletionTimestamp || !isVolumeOf(name, claim) || !hadEarlierOwner(workspace, claim, cache)) return;
  const message =
    `It takes up the volume "${claim.metadata.name}" of an earlier workspace of this name, with its files and logins. ` +
    `To start afresh, run: cortex workspace reset ${name} -n ${cache.namespace}`;
  await status.recordEvent(workspace, { type: 'Warning', reason: 'VolumeInherited', message, once: true });
}
