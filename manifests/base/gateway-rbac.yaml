apiVersion: v1
kind: ServiceAccount
metadata:
  name: agentgateway
---
# The pod that faces the public writes only its store's records, and reads two Secrets.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: agentgateway
rules:
  - apiGroups: ['']
    resources: [secrets]
    resourceNames: [cortex-routes, cortex-store-key]
    verbs: [list, watch]
  - apiGroups: ['']
    resources: [configmaps]
    verbs: [list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: [cortex.dev]
    resources: [sealedrecords]
    verbs: [get, list, watch, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: agentgateway
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: agentgateway
subjects:
  - kind: ServiceAccount
    name: agentgateway
