// Explains why a workload's pods do not run, in the words that a person would look for in `kubectl describe`.
import type { V1ContainerStateTerminated, V1ContainerStatus } from '@kubernetes/client-node';
import { problem, type Problem } from '../../routes/problem.ts';
import type { Pod, ReplicaSet } from '../cluster/kinds.ts';
import type { Quote } from './mask.ts';
import { isReady, type Workload } from './workload.ts';

const LAST_LINES = 10;
/** How the adapter, Node and npm, uv, git and curl, Python and Go say that a host gave no answer. */
const NETWORK_ERROR =
  /^Unreachable:|\b(ETIMEDOUT|ECONNREFUSED|E(NET|HOST)UNREACH|EAI_AGAIN|ENOTFOUND)\b|client error \(Connect\)|(Failed to|Couldn't) connect|Could not resolve (host|proxy)|Connection timed out|dial tcp/;
/** It comes first, because a long message is cut at its end. */
const EGRESS_HINT = 'check that spec.egress allows the host that it needs, since by default only public ones are: ';

const hintFor = (words: string): string => (NETWORK_ERROR.test(words) ? EGRESS_HINT : '');

function refusedCreation({ status }: ReplicaSet): Problem | undefined {
  const failure = status?.conditions?.find((one) => one.type === 'ReplicaFailure' && one.reason === 'FailedCreate');
  if (!failure) return undefined;
  // The pod's name is left out, because it changes on every attempt and would change the status each time.
  const cause = (failure.message ?? '').replace(/^pods? "[^"]*" is /i, '').replace(/^forbidden: /, '');
  if (cause.includes('violates PodSecurity')) return problem('PodSecurityRefused', `its pod ${cause}`);
  return problem(cause.includes('quota') ? 'QuotaExceeded' : 'PodRefused', `its pod was refused: ${cause}`);
}

function ending(name: string, ended: V1ContainerStateTerminated, { spec }: Pod, quote: Quote): Problem {
  if (ended.reason === 'OOMKilled') {
    const limit = [...spec.containers, ...(spec.initContainers ?? [])].find((one) => one.name === name)?.resources
      ?.limits?.memory;
    return problem('OOMKilled', `container "${name}" ran out of memory at ${limit}: raise resources.limits.memory`);
  }
  const words = (ended.message ?? '').trim();
  const [, reason, cause] = /^(ProcessExited|NotMcp|Unreachable): *(.*)$/s.exec(words) ?? [];
  const hint = hintFor(words);
  if (reason && cause) return problem(reason, hint + quote(cause));
  const lines = quote(words.split('\n').slice(-LAST_LINES).join('\n'));
  return problem(
    'ProcessExited',
    `${hint}container "${name}" exited with code ${ended.exitCode}${lines && `: ${lines}`}`,
  );
}

function obstacle({ image, state }: V1ContainerStatus, quote: Quote): Problem | undefined {
  const { reason = '', message = '' } = state?.waiting ?? {};
  if (reason === 'InvalidImageName') return problem('InvalidSpec', message);
  if (/Image(Pull|NeverPull|Inspect)/.test(reason)) {
    // The kubelet alternates between ErrImagePull and ImagePullBackOff, so the back-off's prefix is removed.
    const cause = message.replace(/^Back-off pulling image "[^"]*"(: ErrImagePull: )?/, '');
    return problem('ImagePullFailed', `image "${image}" cannot be pulled${cause && `: ${cause}`}`);
  }
  return reason.startsWith('CreateContainer') ? problem('ContainerNotStarted', quote(message)) : undefined;
}

function ofContainer(container: V1ContainerStatus, pod: Pod, quote: Quote): Problem | undefined {
  const { name, ready, state = {}, lastState = {} } = container;
  if (ready) return undefined;
  // A container that has been restarted is judged by its last run until it is ready.
  const ended = state.terminated ?? lastState.terminated;
  return obstacle(container, quote) ?? (ended && ending(name, ended, pod, quote));
}

function ofPod(pod: Pod, quote: Quote): Problem | undefined {
  const { conditions = [], initContainerStatuses = [], containerStatuses = [] } = pod.status;
  const unplaced = conditions.find(({ type, reason }) => type === 'PodScheduled' && reason === 'Unschedulable');
  if (unplaced) return problem('Unschedulable', `its pod fits no node: ${unplaced.message}`);
  const unfinished = initContainerStatuses.filter(({ state }) => state?.terminated?.exitCode !== 0);
  return [...unfinished, ...containerStatuses].map((container) => ofContainer(container, pod, quote)).find(Boolean);
}

export function diagnose(workload: Workload, quote: Quote): Problem | undefined {
  const { deployment, scaledToZero, replicaSets, current } = workload;
  if (deployment.spec.replicas === 0) {
    if (scaledToZero) return undefined;
    return problem('ScaledToZero', `Deployment "${deployment.metadata.name}" has been scaled to zero: scale it up`);
  }
  const ofPods = current.filter((pod) => !isReady(pod)).map((pod) => ofPod(pod, quote));
  return [...replicaSets.map(refusedCreation), ...ofPods].find(Boolean);
}
