apiVersion: skaffold/v4beta13
kind: Config
metadata:
  name: cortex
build:
  artifacts:
    # The operator injects the adapter from its own image, so the build reaches stdio servers too.
    - image: cortex
      docker: { dockerfile: Dockerfile }
manifests:
  kustomize:
    paths: [manifests/overlays/dev]
resourceSelector:
  allow:
    - groupKind: McpServer.cortex.dev
      image: [.spec.image]
deploy:
  # MongoDB's pod waits for a Secret that memory-api makes.
  tolerateFailuresUntilDeadline: true
  kubectl:
    # Skaffold would otherwise pass the context's namespace, and kubectl refuse each object that names another.
    defaultNamespace: ''
    hooks:
      # Outside the manifests, so that Ctrl-C deletes no namespace and no CRD.
      before:
        - host:
            command: [sh, -c, 'scripts/bootstrap-cluster --context="$SKAFFOLD_KUBE_CONTEXT"']
      # Where the node is no Docker container it says so, and the rest still works.
      after:
        - host:
            command: [sh, -c, 'scripts/map-host --context="$SKAFFOLD_KUBE_CONTEXT" || true']
portForward:
  - { resourceType: service, resourceName: traefik, namespace: platform, port: 80, localPort: 8080 }
  - { resourceType: service, resourceName: grafana, namespace: platform, port: 3000, localPort: 3000 }
  - { resourceType: deployment, resourceName: mcp-inspector, namespace: cortex, port: 6274, localPort: 6274 }
profiles:
  - name: dev
    manifests:
      kustomize:
        paths: [manifests/overlays/dev]
  # Skaffold finds its image in the manifests by name, so these repeat each overlay's newName.
  - name: staging
    build:
      artifacts:
        - image: registry.example.com/cortex
    manifests:
      kustomize:
        paths: [manifests/overlays/staging]
    portForward:
      - { resourceType: service, resourceName: grafana, namespace: platform, port: 3000, localPort: 3000 }
    patches:
      - { op: remove, path: /deploy/kubectl/hooks/after }
  - name: prod
    build:
      artifacts:
        - image: registry.example.com/cortex
    manifests:
      kustomize:
        paths: [manifests/overlays/prod]
    portForward:
      - { resourceType: service, resourceName: grafana, namespace: platform, port: 3000, localPort: 3000 }
    patches:
      - { op: remove, path: /deploy/kubectl/hooks/after }
