# Whoever loads its page can run commands in its pod. So it listens on loopback, for a port-forward alone.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mcp-inspector
  namespace: cortex
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: mcp-inspector }
  template:
    metadata:
      # The operator's policy cortex-dns lets a pod with the second label resolve names.
      labels: { app.kubernetes.io/name: mcp-inspector, cortex.dev/component: inspector }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: inspector
          image: ghcr.io/modelcontextprotocol/inspector:2.19.0
          env:
            - { name: HOST, value: 127.0.0.1 }
          resources:
            requests: { cpu: 10m, memory: 96Mi }
            limits: { memory: 512Mi }
          volumeMounts:
            - { name: home, mountPath: /home/node }
            - { name: tmp, mountPath: /tmp }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
      volumes:
        - { name: home, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: mcp-inspector
  namespace: cortex
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: mcp-inspector }
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: { cortex.dev/component: gateway }
      ports: [{ port: 8080 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: agentgateway-from-inspector
  namespace: cortex
spec:
  podSelector:
    matchLabels: { cortex.dev/component: gateway }
  ingress:
    - from:
        - podSelector:
            matchLabels: { app.kubernetes.io/name: mcp-inspector }
      ports: [{ port: 8080 }]
