// Keeps a workspace's pod, and all around it, as its spec says, without restarting an agent that was not asked to.
import { hasPod, type AgentWorkspace } from '../../crds/agent-workspace.ts';
import { problem, type Problem, type Resolved } from '../../routes/problem.ts';
import { AGENT_CONTAINER, BUNDLE_KEYS } from '../../workspace/bundle.ts';
import { belongsTo } from '../cluster/apply.ts';
import type { ReconcileContext } from '../cluster/context.ts';
import { diagnose } from '../status/diagnosis.ts';
import { askMemory } from './inherited-memory.ts';
import { reportInheritedVolume } from './inherited-volume.ts';
import { keyOf, type Child, type Deployment, type Pod } from '../cluster/kinds.ts';
import { bundleName, bundleSecret, packedBundle } from '../render/workspace/bundle.ts';
import { childName } from '../render/labels.ts';
import { replicasOf, workspaceNetwork, workspaceWorkload } from '../render/workspace/workspace.ts';
import { scale } from '../server/scaling.ts';
import type { ReferenceReader } from '../cluster/references.ts';
import { failing, progressing, type FalseCondition, type Health } from '../status/conditions.ts';
import { isReady, observeWorkload, isUnrequestedRollout, type Workload } from '../status/workload.ts';

export interface Convergence {
  problem?: Problem;
  condition?: FalseCondition;
  /** The keys of the children to keep. Absent when that is not known, and all are kept. */
  wanted?: string[];
}

const RESTART_PENDING: FalseCondition = {
  ...problem(
    'RestartPending',
    'Cortex, its settings or a value that the pod reads have changed, which takes effect at its next restart',
  ),
  type: 'UpToDate',
};

const runsAnAgent = ({ status }: Pod): boolean =>
  status.containerStatuses?.some(({ name, state }) => name === AGENT_CONTAINER && state?.running) ?? false;

/** Whether applying it would end a running agent for a change that is not in its own spec. */
function mustWait(rendered: Child, workload: Workload | undefined): boolean {
  if (!workload || (rendered.spec as Deployment['spec']).replicas === 0) return false;
  return workload.current.some(runsAnAgent) && isUnrequestedRollout(workload.deployment, rendered);
}

/** While a source is missing the pod keeps the files that it has, and still gets a new token. */
function bundleOf(
  workspace: AgentWorkspace,
  token: string,
  reader: ReferenceReader,
  { cache }: ReconcileContext,
): { children: Child[]; fault?: Problem } {
  const packed = packedBundle(workspace, reader.readFiles);
  if (packed.ok) return { children: [bundleSecret(workspace, token, packed.value)] };
  const stored = cache.children.Secret.get(bundleName(workspace));
  const last = belongsTo(workspace, stored) ? stored?.data?.[BUNDLE_KEYS.bundle] : undefined;
  return { children: last ? [bundleSecret(workspace, token, last)] : [], fault: packed };
}

const valueOf = (children: Resolved<Child[]>): Child[] => (children.ok ? children.value : []);

async function holdReplicas(workspace: AgentWorkspace, context: ReconcileContext): Promise<void> {
  const deployment = observeWorkload(workspace, context.cache)?.deployment;
  const replicas = replicasOf(workspace);
  if (deployment && deployment.spec.replicas !== replicas) await scale(context, deployment, replicas, null);
}

export async function convergePod(
  workspace: AgentWorkspace,
  token: Resolved<string>,
  reader: ReferenceReader,
  context: ReconcileContext,
): Promise<Convergence> {
  askMemory(workspace, context);
  if (!hasPod(workspace.spec)) return { wanted: [] };
  const { configuration, cache, client } = context;
  const claim = cache.children.PersistentVolumeClaim.get(childName(workspace));
  const network = workspaceNetwork(workspace, configuration.install, client.namespace);
  const bundle = token.ok ? bundleOf(workspace, token.value, reader, context) : { children: [], fault: token };
  const workload = workspaceWorkload(workspace, configuration.install, { fingerprint: reader.fingerprint, claim });
  const fault = [network, bundle.fault, workload].find((part): part is Problem => part?.ok === false);

  const rendered = [...valueOf(network), ...bundle.children, ...valueOf(fault ?? workload)];
  const running = observeWorkload(workspace, cache);
  const deferred = rendered.find((child) => child.kind === 'Deployment' && mustWait(child, running));
  // The event comes first, because applying the claim marks it as this workspace's.
  if (claim && !fault) await reportInheritedVolume(workspace, claim, context);
  const refused = await context.children.apply(
    workspace,
    rendered.filter((child) => child !== deferred),
  );
  // Even when the Deployment was not applied, `suspend` has to stop it, and no second pod may stay.
  await holdReplicas(workspace, context);

  const kept = [`Deployment/${childName(workspace)}`, `Secret/${bundleName(workspace)}`];
  const wanted = network.ok ? [...network.value.map(keyOf), ...kept] : undefined;
  return { problem: refused ?? fault, condition: deferred && RESTART_PENDING, wanted };
}

/** Undefined when the pod is as it should be. */
export function podHealth(
  workspace: AgentWorkspace,
  { quote }: ReferenceReader,
  { cache }: ReconcileContext,
): Health | undefined {
  if (!hasPod(workspace.spec)) return undefined;
  if (workspace.spec.suspend) {
    return cache.pods.of(childName(workspace)).length > 0
      ? progressing('Stopping', 'waiting for its pod to end')
      : undefined;
  }
  const workload = observeWorkload(workspace, cache);
  if (!workload) return progressing('Starting', 'waiting for its Deployment');
  const cause = diagnose(workload, quote);
  if (cause) return failing(cause);
  if (workload.current.some(isReady)) return undefined;
  const preparing = workload.current.some(runsAnAgent);
  return progressing(
    'Starting',
    preparing ? 'its pod is cloning, or waits for the last one to end' : 'waiting for its pod to start',
  );
}
