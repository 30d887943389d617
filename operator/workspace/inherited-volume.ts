// A volume outlasts its workspace. When a later workspace of that name takes it up, an event says so.
import type { AgentWorkspace } from '../../crds/agent-workspace.ts';
import { belongsTo } from '../cluster/apply.ts';
import type { ReconcileContext } from '../cluster/context.ts';
import { recordEvent } from '../status/events.ts';
import type { VolumeClaim } from '../cluster/kinds.ts';
import { childName, isVolumeOf } from '../render/labels.ts';
import { HOLDER } from '../render/workspace/volume-claim.ts';

function hadEarlierOwner(
  workspace: AgentWorkspace,
  { metadata: claim }: VolumeClaim,
  { cache }: ReconcileContext,
): boolean {
  const holder = claim.annotations?.[HOLDER];
  if (holder !== undefined) return holder !== workspace.metadata.uid;
  // Release 0.1.0 marked no claim. A workspace that has its Deployment has had the volume since then.
  if (belongsTo(workspace, cache.children.Deployment.get(childName(workspace)))) return false;
  return (claim.creationTimestamp ?? '') < (workspace.metadata.creationTimestamp ?? '');
}

export async function reportInheritedVolume(
  workspace: AgentWorkspace,
  claim: VolumeClaim,
  context: ReconcileContext,
): Promise<void> {
  const { name } = workspace.metadata;
  if (claim.metadata.deletionTimestamp || !isVolumeOf(name, claim) || !hadEarlierOwner(workspace, claim, context))
    return;
  const message =
    `It takes up the volume "${claim.metadata.name}" of an earlier workspace of this name, with its files and logins. ` +
    `To start afresh, run: cortex workspace reset ${name} -n ${context.client.namespace}`;
  await recordEvent(workspace, { type: 'Warning', reason: 'VolumeInherited', message, once: true }, context);
}
