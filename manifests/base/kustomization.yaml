apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: cortex
resources:
  - settings.yaml
  - network-policies.yaml
  - operator-rbac.yaml
  - operator.yaml
  - gateway-rbac.yaml
  - gateway.yaml
  - egress.yaml
labels:
  - pairs:
      app.kubernetes.io/part-of: cortex
