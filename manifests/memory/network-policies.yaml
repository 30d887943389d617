# The peers for Traefik, the collector and the API server are the defaults of cortex-settings. The operator's policy
# cortex-dns adds the resolver of a cluster where that is not kube-dns.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: memory-api
spec:
  podSelector:
    matchLabels:
      cortex.dev/component: memory-api
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              cortex.dev/server: memory
        - namespaceSelector: {}
          podSelector:
            matchLabels:
              app.kubernetes.io/name: traefik
      ports: [{ port: 3006 }]
  egress:
    - to:
        - podSelector:
            matchLabels:
              cortex.dev/component: memory-mongodb
      ports: [{ port: 27017 }]
    - to:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: kube-system
          podSelector:
            matchLabels:
              k8s-app: kube-dns
      ports: [{ port: 53, protocol: UDP }, { port: 53 }]
    - to:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: platform
          podSelector:
            matchLabels:
              app.kubernetes.io/name: otel-collector
      ports: [{ port: 4317 }, { port: 4318 }]
    # The API server, for the init container. An overlay can add `to`.
    - ports: [{ port: 443 }, { port: 6443 }, { port: 8443 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: memory-mongodb
spec:
  podSelector:
    matchLabels:
      cortex.dev/component: memory-mongodb
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - { key: cortex.dev/component, operator: In, values: [memory-api, memory-mongodb] }
      ports: [{ port: 27017 }]
  egress:
    - to:
        - podSelector:
            matchLabels:
              cortex.dev/component: memory-mongodb
      ports: [{ port: 27017 }]
    - to:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: kube-system
          podSelector:
            matchLabels:
              k8s-app: kube-dns
      ports: [{ port: 53, protocol: UDP }, { port: 53 }]
