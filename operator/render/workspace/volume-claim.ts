// Renders the PersistentVolumeClaim of a workspace.
import type { AgentWorkspace } from '../../../crds/agent-workspace.ts';
import type { Child, VolumeClaim } from '../../cluster/kinds.ts';
import { ANNOTATION, childOf } from '../labels.ts';

const DEFAULT_SIZE = '10Gi';

/** A size or class that the spec leaves out keeps its stored value, because neither can go back to a default. */
export function volumeClaim(workspace: AgentWorkspace, stored?: VolumeClaim): Child {
  const { size = stored?.spec.resources.requests.storage, storageClassName = stored?.spec.storageClassName } =
    workspace.spec.storage ?? {};
  const { uid } = workspace.metadata;
  const annotations = uid ? { [ANNOTATION.holder]: uid } : undefined;
  const { metadata, ...head } = childOf(workspace, 'PersistentVolumeClaim', { annotations });
  return {
    ...head,
    metadata: { ...metadata, ownerReferences: undefined },
    // ReadWriteOncePod would need a CSI driver. The pod takes a lock on the volume instead.
    spec: {
      accessModes: ['ReadWriteOnce'],
      storageClassName,
      resources: { requests: { storage: size ?? DEFAULT_SIZE } },
    },
  };
}
