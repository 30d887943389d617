// Renders the Deployment and the policy of the egress proxy. Its Service and its Role are in the manifests.
import { EVERY_ADDRESS } from '../../../net/addresses.ts';
import { denialsCredential, hashToken } from '../../../routes/credentials.ts';
import { EGRESS } from '../../../routes/egress.ts';
import type { Child, PodTemplate } from '../../cluster/kinds.ts';
import type { Install } from '../../install/configuration.ts';
import { digest } from '../deployment.ts';
import { ANNOTATION, installObject, LABEL, podsOf } from '../labels.ts';
import { mergeOver } from '../merge.ts';
import { egressProxyPolicy } from '../network-policy.ts';
import { withOutbound } from '../outbound.ts';
import { pullSecrets, RESTRICTED } from '../pod.ts';
import { TELEMETRY_CONFIG } from '../server/adapter.ts';

/** Pods are sent to an ending replica for a moment. Its open tunnels then get five minutes to end. */
const [PRE_STOP_SECONDS, DRAIN_SECONDS] = [5, 300];

export function proxyPod({ image, key, settings }: Install): PodTemplate {
  const telemetry = { name: TELEMETRY_CONFIG, optional: true };
  const probe = (path: string): object => ({ httpGet: { path, port: 'internal' }, timeoutSeconds: 5 });
  const container = {
    name: 'egress',
    image,
    args: ['egress', '--host', EVERY_ADDRESS, '--token-sha256', hashToken(denialsCredential(key))],
    env: [{ name: 'NODE_OPTIONS', value: '--max-semi-space-size=8' }],
    envFrom: [{ configMapRef: telemetry }, { secretRef: telemetry }],
    ports: [
      { name: 'proxy', containerPort: EGRESS.port },
      { name: 'internal', containerPort: EGRESS.internalPort },
    ],
    readinessProbe: { ...probe('/readyz'), periodSeconds: 2 },
    livenessProbe: { ...probe('/healthz'), periodSeconds: 20 },
    lifecycle: { preStop: { sleep: { seconds: PRE_STOP_SECONDS } } },
    resources: { requests: { cpu: '20m', memory: '192Mi' }, limits: { memory: '1Gi' } },
    securityContext: { ...RESTRICTED, readOnlyRootFilesystem: true },
  };
  const spread = { maxSkew: 1, topologyKey: 'kubernetes.io/hostname', whenUnsatisfiable: 'ScheduleAnyway' };
  const spec = {
    serviceAccountName: EGRESS.service,
    enableServiceLinks: false,
    shareProcessNamespace: true,
    imagePullSecrets: pullSecrets(settings),
    terminationGracePeriodSeconds: PRE_STOP_SECONDS + DRAIN_SECONDS,
    topologySpreadConstraints: [{ ...spread, labelSelector: podsOf('egress') }],
    securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
    containers: [container],
  };
  const labels = { ...podsOf('egress').matchLabels, [LABEL.name]: EGRESS.service };
  return withOutbound({ metadata: { labels }, spec }, undefined, settings);
}

/** The Service owns the Deployment, so that an uninstall removes both. `sources` changes with what the pod reads. */
export function egressProxy(install: Install, sources: string, serviceUid?: string): Child[] {
  const owner = { apiVersion: 'v1', kind: 'Service', name: EGRESS.service, uid: serviceUid, controller: true };
  const annotations = { [ANNOTATION.template]: digest(install.key, sources) };
  const deployment = mergeOver(installObject('Deployment', EGRESS.service), {
    metadata: { ownerReferences: serviceUid && [owner] },
    spec: {
      replicas: 2,
      revisionHistoryLimit: 2,
      selector: podsOf('egress'),
      strategy: { type: 'RollingUpdate', rollingUpdate: { maxUnavailable: 0, maxSurge: 1 } },
      template: mergeOver(proxyPod(install), { metadata: { annotations } }),
    },
  });
  return [egressProxyPolicy(install.settings), deployment];
}
