// Someone else's proxy: a Traefik that reads only the Gateway API and Ingresses, and lacks the label that Cortex knows.
import { Agent, buildConnector, fetch as undiciFetch, type RequestInit } from 'undici';
import { imageTag } from '../harness/environment.ts';
import { eventually } from '../harness/eventually.ts';
import { apply, kubectl, list, reach } from '../harness/index.ts';

const GROUP = 'gateway.networking.k8s.io';

// Traefik serves no HTTPRoute until it can list every one of these kinds.
const PLURALS = {
  GatewayClass: 'gatewayclasses',
  Gateway: 'gateways',
  HTTPRoute: 'httproutes',
  GRPCRoute: 'grpcroutes',
  TLSRoute: 'tlsroutes',
  ReferenceGrant: 'referencegrants',
  BackendTLSPolicy: 'backendtlspolicies',
};

const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };

const standIns = Object.entries(PLURALS).map(([kind, plural]) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${plural}.${GROUP}`, annotations: { 'api-approved.kubernetes.io': 'unapproved, a stand-in' } },
  spec: {
    group: GROUP,
    scope: kind === 'GatewayClass' ? 'Cluster' : 'Namespaced',
    names: { kind, plural },
    versions: [
      {
        name: kind === 'ReferenceGrant' ? 'v1beta1' : 'v1',
        served: true,
        storage: true,
        subresources: { status: {} },
        schema,
      },
    ],
  },
}));

const manifest = (image: string) => `
apiVersion: v1
kind: Namespace
metadata: {name: edge}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: proxy, namespace: edge}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: e2e-edge}
rules:
  - {apiGroups: [""], resources: [services, secrets, configmaps, namespaces, nodes], verbs: [get, list, watch]}
  - {apiGroups: [discovery.k8s.io, networking.k8s.io, ${GROUP}], resources: ["*"], verbs: [get, list, watch, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: e2e-edge}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: e2e-edge}
subjects: [{kind: ServiceAccount, name: proxy, namespace: edge}]
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: edge}
spec: {controller: traefik.io/ingress-controller}
---
apiVersion: ${GROUP}/v1
kind: GatewayClass
metadata: {name: edge}
spec: {controllerName: traefik.io/gateway-controller}
---
apiVersion: ${GROUP}/v1
kind: Gateway
metadata: {name: public, namespace: edge}
spec:
  gatewayClassName: edge
  listeners: [{name: web, protocol: HTTP, port: 8000, allowedRoutes: {namespaces: {from: Same}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: proxy, namespace: edge, labels: {app: proxy}}
spec:
  serviceAccountName: proxy
  securityContext: {runAsUser: 65532}
  terminationGracePeriodSeconds: 0
  containers:
    - name: traefik
      image: ${image}
      readinessProbe: {tcpSocket: {port: 8000}, periodSeconds: 1}
      args:
        - --entryPoints.web.address=:8000
        - --providers.kubernetesGateway
        - --providers.kubernetesIngress
        - --providers.providersThrottleDuration=100ms
        - --global.checkNewVersion=false
        - --global.sendAnonymousUsage=false
        - --log.noColor
`;

export async function startEdge() {
  const text = manifest(imageTag('traefik'));
  const kinds = standIns.map(({ metadata }) => metadata.name);
  await apply(standIns);
  await eventually("the Gateway API's CRDs", () => list(kinds.join()));
  await apply(text);
  await kubectl(['wait', '--namespace=edge', '--for=condition=Ready', '--timeout=100s', 'pod/proxy']);
  const proxy = await reach('pod/proxy', 8000, 'edge');
  const connect = buildConnector({});
  const dispatcher = new Agent({
    connect: (options, callback) => connect({ ...options, hostname: proxy.host, port: `${proxy.port}` }, callback),
  });
  return {
    fetch: ((url: string | URL, init?: RequestInit) =>
      undiciFetch(url, { ...init, dispatcher })) as unknown as typeof fetch,
    async remove() {
      await dispatcher.destroy();
      proxy.close();
      await kubectl(['delete', '--filename=-', '--wait=false'], { input: text });
      await kubectl(['delete', 'crd', ...kinds, '--wait=false']);
    },
  };
}
