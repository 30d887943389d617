apiVersion: v1
kind: ServiceAccount
metadata:
  name: cortex-operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cortex-operator
rules:
  - apiGroups: [cortex.dev]
    resources: [mcpservers, agentworkspaces]
    verbs: [list, watch]
  - apiGroups: [cortex.dev]
    resources: [mcpservers/status, agentworkspaces/status]
    verbs: [patch]
  - apiGroups: ['']
    resources: [services, secrets, configmaps]
    verbs: [list, watch, create, patch, delete]
  # It cannot delete one: only `cortex workspace reset` does.
  - apiGroups: ['']
    resources: [persistentvolumeclaims]
    verbs: [list, watch, create, patch]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies, ingresses]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [traefik.io]
    resources: [ingressroutes, middlewares]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: ['']
    resources: [pods]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: ['']
    resources: [events]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [cortex-operator]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cortex-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: cortex-operator
subjects:
  - kind: ServiceAccount
    name: cortex-operator
