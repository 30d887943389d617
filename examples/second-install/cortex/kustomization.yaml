apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: team-b
resources:
  - ../../../manifests/base
  - ../../../manifests/servers/memory
  - developer.yaml
patches:
  - target: { kind: ConfigMap, name: cortex-settings }
    patch: |
      - { op: replace, path: /data/host, value: team-b.localhost }
  - target: { kind: IngressRoute, name: memory-web }
    patch: |
      - { op: replace, path: /spec/routes/0/match, value: 'Host(`memory.team-b.localhost`)' }
