channels: [conda-forge]
dependencies:
  - kubernetes-helm=4.2.0
  - kustomize=5.8.1
