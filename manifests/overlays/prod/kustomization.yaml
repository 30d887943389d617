apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
  - ../../servers/context7
  - ../../servers/memory
  - ../../servers/playwright
  # These need a key: see docs/servers.md.
  # - ../../servers/dockerhub
  # - ../../servers/firecrawl
  # - ../../servers/github
  # - ../../servers/grafana
components:
  - ../../platform/traefik
  - ../../platform/tunnel
  - ../../platform/collector
  - ../../platform/grafana
  - ../../memory/three-members
  - ../replicated
patches:
  - path: settings.yaml
  - target: { kind: IngressRoute, name: memory-web }
    patch: |
      - { op: replace, path: /spec/routes/0/match, value: 'Host(`memory.example.com`)' }
      - { op: add, path: /spec/tls, value: {} }
images:
  - name: cortex
    newName: registry.example.com/cortex
    newTag: 0.2.0
