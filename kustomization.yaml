# The operator and the gateway, in namespace cortex. Apply manifests/cluster first: every install shares its CRDs, so
# they are left out here, where `kubectl delete -k` would take them along.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - manifests/cluster/namespace.yaml
  - manifests/base
