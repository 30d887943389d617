// Pure: from a workspace to the children that make up its pod. `cortex validate` and `render` use it too.
import { hasPod, type AgentWorkspace } from '../../crds/agent-workspace.ts';
import type { Problem, Resolved } from '../../routes/problem.ts';
import { keyOf, type Child, type VolumeClaim } from '../cluster/kinds.ts';
import type { ReferenceReader } from '../cluster/references.ts';
import type { Install } from '../install/configuration.ts';
import { childName } from '../render/labels.ts';
import { bundleName, bundleSecret, packedBundle } from '../render/workspace/bundle.ts';
import { workspaceNetwork, workspaceWorkload } from '../render/workspace/workspace.ts';

export interface PodInputs {
  install: Install;
  namespace: string;
  reader: Pick<ReferenceReader, 'readFiles' | 'fingerprint'>;
  token: Resolved<string>;
  claim?: VolumeClaim;
  storedBundle?: string;
}

export interface PodPlan {
  /** With a problem, these are the children that can be applied all the same. */
  children: Child[];
  problem?: Problem;
  /** The keys of the children to keep. Absent when they are not known, and then all are kept. */
  wanted?: string[];
}

/** While a Secret or ConfigMap is missing, the pod keeps the files that it has and still gets a new token. */
function planBundle(workspace: AgentWorkspace, { token, reader, storedBundle }: PodInputs): PodPlan {
  if (!token.ok) return { children: [], problem: token };
  const packed = packedBundle(workspace, reader.readFiles);
  if (packed.ok) return { children: [bundleSecret(workspace, token.value, packed.value)] };
  return { children: storedBundle ? [bundleSecret(workspace, token.value, storedBundle)] : [], problem: packed };
}

const valueOf = (children: Resolved<Child[]>): Child[] => (children.ok ? children.value : []);

export function planPod(workspace: AgentWorkspace, inputs: PodInputs): PodPlan {
  if (!hasPod(workspace.spec)) return { children: [], wanted: [] };
  const { install, namespace, reader, claim } = inputs;
  const network = workspaceNetwork(workspace, install, namespace);
  const bundle = planBundle(workspace, inputs);
  const workload = workspaceWorkload(workspace, install, { fingerprint: reader.fingerprint, claim });
  const problem = [network, bundle.problem, workload].find((part): part is Problem => part?.ok === false);
  const kept = [`Deployment/${childName(workspace)}`, `Secret/${bundleName(workspace)}`];
  const wanted = network.ok ? [...network.value.map(keyOf), ...kept] : undefined;
  return { children: [...valueOf(network), ...bundle.children, ...valueOf(problem ?? workload)], problem, wanted };
}
