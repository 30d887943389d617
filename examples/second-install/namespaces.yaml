# Apply these first. They are no part of the overlay, so that deleting it keeps the volumes.
apiVersion: v1
kind: Namespace
metadata:
  name: team-b
  labels:
    pod-security.kubernetes.io/enforce: restricted
  annotations:
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
---
apiVersion: v1
kind: Namespace
metadata:
  name: team-b-traefik
  labels:
    pod-security.kubernetes.io/enforce: restricted
