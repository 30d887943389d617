# Deleting the namespace deletes everything in it, and deleting a CRD deletes that kind from every install. So no overlay
# includes these, and no tool may prune them.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - crds/mcpservers.yaml
  - crds/agentworkspaces.yaml
  - crds/sealedrecords.yaml
commonAnnotations:
  kustomize.toolkit.fluxcd.io/prune: disabled
  argocd.argoproj.io/sync-options: Prune=false,Delete=false
