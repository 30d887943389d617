// Applies the plan of a workspace's pod. A running agent is restarted only for a change in its own spec.
import { hasPod, type AgentWorkspace } from '../../crds/agent-workspace.ts';
import type { Resolved } from '../../routes/problem.ts';
import { AGENT_CONTAINER, BUNDLE_KEYS } from '../../workspace/bundle.ts';
import { ownedBy, type Cache } from '../cluster/cache.ts';
import type { ReconcileContext } from '../cluster/context.ts';
import type { Child, Deployment, Pod } from '../cluster/kinds.ts';
import type { ReferenceReader } from '../cluster/references.ts';
import { childName } from '../render/labels.ts';
import { bundleName } from '../render/workspace/bundle.ts';
import { replicasOf } from '../render/workspace/workspace.ts';
import { failing, progressing, type FalseCondition, type Health } from '../status/conditions.ts';
import { diagnose } from '../status/diagnosis.ts';
import { isReady, isUnrequestedRollout, observeWorkload, type Workload } from '../status/workload.ts';
import { reportInheritedVolume } from './inherited-volume.ts';
import { planPod, type PodPlan } from './plan.ts';

const RESTART_PENDING: FalseCondition = {
  type: 'UpToDate',
  reason: 'RestartPending',
  message: 'Cortex, its settings or a value that the pod reads have changed, which takes effect at its next restart',
};

const runsAnAgent = ({ status }: Pod): boolean =>
  status.containerStatuses?.some(({ name, state }) => name === AGENT_CONTAINER && state?.running) ?? false;

/** Whether applying the Deployment would end a running agent for a change that is not in its own spec. */
function mustWait(rendered: Child, workload: Workload | undefined): boolean {
  if (!workload || (rendered.spec as Deployment['spec']).replicas === 0) return false;
  return workload.current.some(runsAnAgent) && isUnrequestedRollout(workload.deployment, rendered);
}

export async function convergePod(
  workspace: AgentWorkspace,
  token: Resolved<string>,
  reader: ReferenceReader,
  { cache, children, configuration, status }: Omit<ReconcileContext, 'references' | 'gateways' | 'routes'>,
): Promise<Omit<PodPlan, 'children'> & { condition?: FalseCondition }> {
  if (!hasPod(workspace.spec)) return { wanted: [] };
  const claim = cache.children.PersistentVolumeClaim.get(childName(workspace));
  const storedBundle = ownedBy(workspace, cache.children.Secret.get(bundleName(workspace)))?.data?.[BUNDLE_KEYS.bundle];
  const { install } = configuration;
  const plan = planPod(workspace, { install, namespace: cache.namespace, reader, token, claim, storedBundle });

  const running = observeWorkload(workspace, cache);
  const deferred = plan.children.find((child) => child.kind === 'Deployment' && mustWait(child, running));
  const due = plan.children.filter((child) => child !== deferred);
  // The event comes first, because applying the claim marks it as this workspace's.
  if (claim && !plan.problem) await reportInheritedVolume(workspace, claim, cache, status);
  const refused = await children.apply(workspace, due);
  // Even when the Deployment was not applied, `suspend` has to stop its pod, and no second pod may stay.
  const [deployment, replicas] = [observeWorkload(workspace, cache)?.deployment, replicasOf(workspace)];
  if (deployment && deployment.spec.replicas !== replicas) await children.scale(deployment, replicas);
  return { problem: refused ?? plan.problem, condition: deferred && RESTART_PENDING, wanted: plan.wanted };
}

/** Undefined when the pod is as it should be. */
export function podHealth(workspace: AgentWorkspace, { quote }: ReferenceReader, cache: Cache): Health | undefined {
  if (!hasPod(workspace.spec)) return undefined;
  if (workspace.spec.suspend) {
    const stopped = cache.pods.of(childName(workspace)).length === 0;
    return stopped ? undefined : progressing('Stopping', 'waiting for its pod to end');
  }
  const workload = observeWorkload(workspace, cache);
  if (!workload) return progressing('Starting', 'waiting for its Deployment');
  const cause = diagnose(workload, quote);
  if (cause) return failing(cause);
  if (workload.current.some(isReady)) return undefined;
  if (!workload.current.some(runsAnAgent)) return progressing('Starting', 'waiting for its pod to start');
  return progressing('Starting', 'its pod is cloning, or waits for the last one to end');
}
