import { imageTag, published } from './environment.ts';
import { eventually } from './eventually.ts';
import { apply, clientOf } from './kubectl.ts';
import { installTraefikCrds } from './traefik-crds.ts';

export const TRAEFIK_NODE_PORT = 30080;

const manifest = (image: string) => `
apiVersion: v1
kind: Namespace
metadata: {name: platform}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: traefik, namespace: platform}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: e2e-traefik}
rules:
  - {apiGroups: [""], resources: [services, secrets, configmaps, namespaces, nodes, pods], verbs: [get, list, watch]}
  - {apiGroups: [discovery.k8s.io, traefik.io], resources: ["*"], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: e2e-traefik}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: e2e-traefik}
subjects: [{kind: ServiceAccount, name: traefik, namespace: platform}]
---
apiVersion: v1
kind: Service
metadata: {name: traefik, namespace: platform}
spec:
  type: NodePort
  selector: {app.kubernetes.io/name: traefik}
  ports: [{name: web, port: 80, targetPort: 8000, nodePort: ${TRAEFIK_NODE_PORT}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: traefik, namespace: platform}
spec:
  selector: {matchLabels: {app.kubernetes.io/name: traefik}}
  template:
    metadata: {labels: {app.kubernetes.io/name: traefik}}
    spec:
      serviceAccountName: traefik
      securityContext: {runAsUser: 65532}
      containers:
        - name: traefik
          image: ${image}
          ports: [{name: web, containerPort: 8000}]
          # With no request, it would get no CPU while pods start, and go on sending to pods that have ended.
          resources: {requests: {cpu: 250m}}
          args:
            - --entryPoints.web.address=:8000
            - --providers.kubernetesCRD
            - --providers.providersThrottleDuration=100ms
            - --global.checkNewVersion=false
            - --global.sendAnonymousUsage=false
            - --log.noColor
`;

export async function installTraefik(): Promise<void> {
  await installTraefikCrds(clientOf());
  await apply(manifest(imageTag('traefik')));
  await eventually('Traefik to answer', async () => {
    const response = await fetch(published('E2E_INGRESS'), { signal: AbortSignal.timeout(500) });
    await response.text();
  });
}
