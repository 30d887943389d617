# The operator asks memory-api whether a new workspace takes up the entries of an earlier one, to say so in an event.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: memory-api-from-operator
spec:
  podSelector:
    matchLabels:
      cortex.dev/component: memory-api
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              cortex.dev/component: operator
      ports: [{ port: 3006 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: operator-to-memory-api
spec:
  podSelector:
    matchLabels:
      cortex.dev/component: operator
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchLabels:
              cortex.dev/component: memory-api
      ports: [{ port: 3006 }]
