// Cortex on a control plane with no node, so that no server's pod starts. The operator's own pod runs on the local node.
import { setTimeout as sleep } from 'node:timers/promises';
import type { V1PodSpec } from '@kubernetes/client-node';
import { loadCredentials } from '../../kube/credentials.ts';
import type { Deployment } from '../../operator/cluster/kinds.ts';
import { mergeOver } from '../../operator/render/merge.ts';
import { OPERATOR_NAME } from '../../operator/render/pod.ts';
import { apply, images, type ApiOnlyCluster } from '../../test-e2e/harness/index.ts';
import { applyManifests } from '../../test-e2e/install/kustomize.ts';
import { POD_NAMESPACE, startContainer, type Container } from './container.ts';

let count = 0;

/** Installs the manifests in a new namespace. Its pod is the manifest's, with the service account of that namespace. */
export async function installNodeless(cluster: ApiOnlyCluster): Promise<{ namespace: string; pod: V1PodSpec }> {
  const namespace = `install-${count++}`;
  const installed = await applyManifests({ cluster, namespace, settings: { image: images.cortex } });
  const { server, tls } = await loadCredentials(cluster.kubeconfig);
  const token = await installed.kubectl('create', 'token', OPERATOR_NAME);
  const stringData = { namespace, token, 'ca.crt': String(tls.ca) };
  await apply({ apiVersion: 'v1', kind: 'Secret', metadata: { name: namespace }, stringData }, POD_NAMESPACE);

  const { hostname, port } = new URL(server);
  const { spec } = await cluster.get<Deployment>('deployment', OPERATOR_NAME, namespace);
  const container = {
    name: 'operator',
    env: [
      { name: 'KUBERNETES_SERVICE_HOST', value: hostname },
      { name: 'KUBERNETES_SERVICE_PORT', value: port },
    ],
    volumeMounts: [{ name: 'account', mountPath: '/var/run/secrets/kubernetes.io/serviceaccount' }],
  };
  const pod = mergeOver(spec.template.spec ?? { containers: [] }, {
    serviceAccount: null,
    serviceAccountName: null,
    automountServiceAccountToken: false,
    containers: [container],
    volumes: [{ name: 'account', secret: { secretName: namespace } }],
  });
  return { namespace, pod };
}

export interface Operator extends Container {
  /** Resolves when it has had nothing to do for a while, and rejects if one of its watches has failed. */
  settle(): Promise<void>;
}

export async function startOperator(pod: V1PodSpec): Promise<Operator> {
  const container = await startContainer(pod, 'Reconciling');

  async function settle(): Promise<void> {
    for (let before = -1; ; await sleep(400)) {
      const lines = (await (await fetch(`http://${container.address}:9090/metrics`)).text()).split('\n');
      const total = (metric: string): number =>
        lines.filter((line) => line.startsWith(metric)).reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
      if (total('cortex_operator_watch_failures_total') > 0) throw new Error("One of the operator's watches failed");
      const runs = total('cortex_reconcile_duration_seconds_count');
      if (runs === before && total('cortex_operator_queue_depth') === 0) return;
      before = runs;
    }
  }

  await settle();
  return { ...container, settle };
}
