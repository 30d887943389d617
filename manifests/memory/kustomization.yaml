# The memory subsystem, beside manifests/base. See docs/memory.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: cortex
resources:
  - mongodb.yaml
  - api.yaml
  - api-rbac.yaml
  - server.yaml
  - route.yaml
  - network-policies.yaml
  - operator-access.yaml
configurations:
  - image-fields.yaml
labels:
  - pairs:
      app.kubernetes.io/part-of: cortex
