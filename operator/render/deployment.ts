// Renders the Deployment of a server or a workspace.
import { createHmac } from 'node:crypto';
import type { Child, PodTemplate, Resource } from '../cluster/kinds.ts';
import { ANNOTATION, childOf, selectorOf } from './labels.ts';
import { mergeOver } from './merge.ts';

export interface DeploymentParts {
  pod: PodTemplate;
  /** Fingerprints of the values that the pod reads: from its owner's Secrets and ConfigMaps, and from the install's. */
  sources: { own: string; shared: string };
  /** When this is left out, the count belongs to whoever scales the Deployment. */
  replicas?: number;
  /** A digest of what the owner asked for. By default it covers the whole spec and `sources.own`. */
  inputs?: string;
}

/** The digest is keyed, so that those who may read pods cannot test guesses of a Secret against it. */
export const digest = (key: string, ...parts: unknown[]): string =>
  createHmac('sha256', key).update(JSON.stringify(parts)).digest('hex').slice(0, 20);

export function deployment(owner: Resource, { pod, sources, replicas, inputs }: DeploymentParts, key: string): Child {
  const annotations = { [ANNOTATION.template]: digest(key, pod, sources) };
  // A second pod could not attach the volume on another node, and would write beside the first on the same one.
  const holdsAClaim = pod.spec.volumes?.some((volume) => volume.persistentVolumeClaim);
  return {
    ...childOf(owner, 'Deployment', {
      annotations: { [ANNOTATION.inputs]: inputs ?? digest(key, owner.spec, sources.own) },
    }),
    spec: {
      replicas,
      revisionHistoryLimit: 2,
      selector: { matchLabels: selectorOf(owner) },
      strategy: holdsAClaim
        ? { type: 'Recreate' }
        : { type: 'RollingUpdate', rollingUpdate: { maxUnavailable: 0, maxSurge: '25%' } },
      template: mergeOver(pod, { metadata: { annotations } }),
    },
  };
}
