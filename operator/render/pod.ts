// What the pods of both kinds have in common: the `restricted` level, a writable home, and `podTemplate`.
import type { V1Container, V1PodSpec } from '@kubernetes/client-node';
import { z } from 'zod';
import { EGRESS } from '../../routes/egress.ts';
import { problem, resolved, type Resolved } from '../../routes/problem.ts';
import { GATEWAY } from '../../routes/state.ts';
import type { PodTemplate, Resource } from '../cluster/kinds.ts';
import type { Install } from '../install/configuration.ts';
import { schemaProblem, type Settings } from '../install/settings.ts';
import { withEgressProxy } from './egress-proxy/client.ts';
import { isReservedKey, labelsOf } from './labels.ts';
import { mergeOver } from './merge.ts';
import { withOutbound } from './outbound.ts';

export const HOME = '/home/cortex';
export const HOME_VOLUME = 'cortex-home';
export const OPERATOR_NAME = 'cortex-operator';
/** The `node` user of the stock image. */
const USER = 1000;

export const RESTRICTED = { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } };

export const pullSecrets = ({ imagePullSecrets }: Settings): V1PodSpec['imagePullSecrets'] =>
  imagePullSecrets.length > 0 ? imagePullSecrets.map((name) => ({ name })) : undefined;

const ownKeys = z.record(z.string(), z.string()).check(({ value, issues }) => {
  for (const key of Object.keys(value).filter(isReservedKey)) {
    issues.push({ code: 'custom', message: 'Cortex sets this itself', input: value, path: [key] });
  }
});
const account = z
  .string()
  .refine(
    (name) => ![OPERATOR_NAME, GATEWAY.service, EGRESS.service].includes(name),
    "is one of Cortex's own service accounts",
  )
  .optional();
const entries = z.array(z.looseObject({})).optional();
const containers = z.array(z.looseObject({ name: z.string(), env: entries, envFrom: entries })).optional();

/** Checks only the fields that Cortex guards or reads. The API server validates the rest. */
const podTemplate = z.strictObject({
  metadata: z.strictObject({ labels: ownKeys.optional(), annotations: ownKeys.optional() }).optional(),
  spec: z
    .looseObject({
      serviceAccountName: account,
      serviceAccount: account,
      containers,
      initContainers: containers,
      volumes: entries,
    })
    .optional(),
});

export function restrictedPod(
  owner: Resource,
  { container, spec }: { container: V1Container; spec: Partial<V1PodSpec> },
  install: Install,
): Resolved<PodTemplate> {
  const { settings } = install;
  const base: V1PodSpec = {
    automountServiceAccountToken: false,
    // With hundreds of Services, the variables that Kubernetes adds for each would swamp the environment.
    enableServiceLinks: false,
    // The pause process is then PID 1: it reaps orphans, and SIGTERM ends a program that has no handler for it.
    shareProcessNamespace: true,
    imagePullSecrets: pullSecrets(settings),
    securityContext: {
      runAsNonRoot: true,
      ...(settings.userIds === 'fixed' && { runAsUser: USER, runAsGroup: USER, fsGroup: USER }),
      seccompProfile: { type: 'RuntimeDefault' },
    },
    containers: [
      {
        name: container.name,
        env: [{ name: 'HOME', value: HOME }],
        volumeMounts: [
          { name: HOME_VOLUME, mountPath: HOME },
          { name: 'cortex-tmp', mountPath: '/tmp' },
        ],
        securityContext: RESTRICTED,
        terminationMessagePolicy: 'FallbackToLogsOnError',
      },
    ],
    volumes: [
      { name: HOME_VOLUME, emptyDir: {} },
      { name: 'cortex-tmp', emptyDir: {} },
    ],
  };
  const pod = { metadata: { labels: labelsOf(owner) }, spec: mergeOver(base, { ...spec, containers: [container] }) };
  return withEgressProxy(withOutbound(pod, owner.spec.egress, settings), owner, install);
}

export function withPodTemplate(pod: PodTemplate, template: object | undefined): Resolved<PodTemplate> {
  if (!template) return resolved(pod);
  const { error } = podTemplate.safeParse(template);
  return error ? schemaProblem('InvalidSpec', error, 'spec', 'podTemplate') : resolved(mergeOver(pod, template));
}

/** The API server stores some fields unchecked, so any value may stand where a list or an object belongs. */
export function guardingTypes<T>(fields: string, render: () => Resolved<T>): Resolved<T> {
  try {
    return render();
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    return problem('InvalidSpec', `${fields} has a field of the wrong type: ${error.message}`);
  }
}
