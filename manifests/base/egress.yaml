# The operator deploys the egress proxy only while a resource has egress.hosts. Until then this Service has no pods.
apiVersion: v1
kind: Service
metadata:
  name: cortex-egress
spec:
  selector:
    cortex.dev/component: egress
  ports:
    - { name: proxy, port: 3128, targetPort: proxy }
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: cortex-egress
---
# The proxy faces the agents, so it reads no Secret. The lists of hosts are ConfigMaps.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cortex-egress
rules:
  - apiGroups: ['']
    resources: [configmaps]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cortex-egress
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: cortex-egress
subjects:
  - kind: ServiceAccount
    name: cortex-egress
