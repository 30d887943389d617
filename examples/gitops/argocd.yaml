# Under an app of apps the wave orders these two. Applied by hand, the retry does.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: cortex-bootstrap
  namespace: argocd
  annotations:
    argocd.argoproj.io/sync-wave: '-1'
spec:
  project: default
  sources:
    - { repoURL: 'https://git.example.com/cortex.git', targetRevision: main, path: manifests/bootstrap }
    # Leave this out beside your own Traefik.
    - { repoURL: 'https://git.example.com/cortex.git', targetRevision: main, path: manifests/traefik-crds }
  destination: { server: 'https://kubernetes.default.svc' }
  syncPolicy:
    automated: { selfHeal: true }
    syncOptions: [ServerSideApply=true]
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: cortex
  namespace: argocd
  annotations:
    # Argo CD's own diff does not know a CRD's defaults, and would show one inside a list as a change.
    argocd.argoproj.io/compare-options: ServerSideDiff=true
spec:
  project: default
  source: { repoURL: 'https://git.example.com/cortex.git', targetRevision: main, path: manifests/overlays/prod }
  destination: { server: 'https://kubernetes.default.svc' }
  syncPolicy:
    automated: { prune: true, selfHeal: true }
    syncOptions: [ServerSideApply=true]
    # A sync that comes before the CRDs fails its dry run, applies nothing, and is tried again.
    retry:
      limit: 10
      backoff: { duration: 10s, factor: 2, maxDuration: 3m }
