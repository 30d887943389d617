// Renders the children of a workspace that has a pod.
import { hash } from 'node:crypto';
import type { AgentWorkspace } from '../../../crds/agent-workspace.ts';
import { restartingFields } from '../../../crds/workspace-pod.ts';
import { problem, resolved, type Resolved } from '../../../routes/problem.ts';
import type { Child, VolumeClaim } from '../../cluster/kinds.ts';
import type { Install } from '../../install/configuration.ts';
import { egressChildren, egressInputs, egressName } from '../egress-proxy/client.ts';
import { bundleName } from './bundle.ts';
import { deployment } from '../deployment.ts';
import { workspaceIngress } from '../ingress-route.ts';
import { workspacePolicy } from '../network-policy.ts';
import { outboundSources } from '../outbound.ts';
import { guardingTypes } from '../pod.ts';
import { referencesOf } from '../references.ts';
import type { RenderOptions } from '../server/server.ts';
import { workspaceService } from '../service.ts';
import { volumeClaim } from './volume-claim.ts';
import { workspacePod } from './pod.ts';

export interface WorkspaceRenderOptions extends Pick<RenderOptions, 'fingerprint'> {
  /** The stored claim of the workspace's name, if there is one. */
  claim?: VolumeClaim;
}

export const replicasOf = ({ spec }: AgentWorkspace): number => (spec.suspend ? 0 : 1);

/** The digest has no key, so that a new install key restarts no agent. It covers nothing that could be guessed. */
function inputsOf(workspace: AgentWorkspace, install: Install): string {
  const fields = Object.entries(workspace.spec).filter(([field]) => field in restartingFields);
  return hash('sha256', JSON.stringify(fields) + egressInputs(workspace, install)).slice(0, 20);
}

/** The policy, Service, routes and hosts. They read no Secret or ConfigMap, so a missing one cannot hold them up. */
export function workspaceNetwork(workspace: AgentWorkspace, install: Install, namespace: string): Resolved<Child[]> {
  const [{ spec }, { settings }] = [workspace, install];
  const hosts = (spec.ports ?? []).flatMap(({ host }) => host ?? []);
  const taken = hosts.find((host, at) =>
    [settings.host, ...settings.allowedHosts, ...hosts.slice(0, at)].includes(host),
  );
  const detail = `${taken} is the host of the gateway or of another port`;
  if (taken) return problem('InvalidSpec', `spec.ports: ${detail}`, { path: ['spec', 'ports'], detail });
  return resolved([
    workspacePolicy(workspace, settings),
    ...egressChildren(workspace, install),
    ...(spec.ports?.length ? [workspaceService(workspace)] : []),
    ...workspaceIngress(workspace, settings, namespace),
  ]);
}

/** The workspace's volume claim and Deployment. */
export function workspaceWorkload(
  workspace: AgentWorkspace,
  install: Install,
  options: WorkspaceRenderOptions,
): Resolved<Child[]> {
  return guardingTypes('spec.podTemplate', () => {
    const pod = workspacePod(workspace, install);
    if (!pod.ok) return pod;
    const made = [bundleName(workspace), egressName(workspace)];
    const references = referencesOf(pod.value.spec).filter(({ name }) => !made.includes(name));
    const ofInstall = options.fingerprint(outboundSources(references, install.settings));
    if (!ofInstall.ok) return ofInstall;
    const own = options.fingerprint(references);
    if (!own.ok) return own;
    const sources = { own: own.value, shared: '' };
    const parts = { pod: pod.value, sources, replicas: replicasOf(workspace), inputs: inputsOf(workspace, install) };
    return resolved([volumeClaim(workspace, options.claim), deployment(workspace, parts, install.key)]);
  });
}
