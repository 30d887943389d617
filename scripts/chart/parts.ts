// The objects that the chart installs, as kustomize builds them. The chart's templates only adjust these.
import type { V1PodSpec } from '@kubernetes/client-node';
import type { Manifest } from '../../kube/objects.ts';
import { serverChildName } from '../../routes/compile.ts';
import { kustomize } from './programs.ts';

export interface Built extends Manifest {
  spec?: { template?: { spec: V1PodSpec } };
}

/** The component also has budgets for Traefik and other pods that the chart does not install. */
function replicated(part: string, components: string[]): Built[] {
  const objects = kustomize<Built>({ resources: [part], components: [...components, 'overlays/replicated'] });
  const workloads = objects.flatMap(({ kind, metadata: { name }, spec }) =>
    kind === 'McpServer' ? serverChildName(name) : spec?.template ? name : [],
  );
  return objects.filter(
    ({ kind, metadata }) =>
      !['PodDisruptionBudget', 'HorizontalPodAutoscaler'].includes(kind) || workloads.includes(metadata.name),
  );
}

export type Parts = Record<'base' | 'memory' | 'base-replicated' | 'memory-replicated', Built[]>;

export const buildParts = (): Parts => ({
  base: kustomize({ resources: ['base'] }),
  memory: kustomize({ resources: ['memory'] }),
  'base-replicated': replicated('base', []),
  'memory-replicated': replicated('memory', ['memory/three-members']),
});
