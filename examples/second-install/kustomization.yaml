# An install that shares only the CRDs with any other, and holds none of them. See docs/install.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - cortex
  # Where the cluster's own Traefik serves every namespace, remove this line and the last replacement.
  - traefik
images:
  - name: cortex
    newTag: dev
# These write the two namespaces where `namespace:` does not reach.
replacements:
  - source: { kind: Service, name: agentgateway, fieldPath: metadata.namespace }
    targets:
      # The memory dashboard asks this install's gateway about each token.
      - select: { kind: Middleware, name: memory-auth }
        fieldPaths: [spec.forwardAuth.address]
        options: { delimiter: '.', index: 1 }
      # Traefik serves this install, and can read no other.
      - select: { group: rbac.authorization.k8s.io, name: traefik }
        fieldPaths: [metadata.namespace]
      - select: { kind: Deployment, name: traefik }
        fieldPaths: ['spec.template.spec.containers.0.args.[=--providers.kubernetesCRD.namespaces=cortex]']
        options: { delimiter: '=', index: 1 }
  - source: { kind: ServiceAccount, name: traefik, fieldPath: metadata.namespace }
    targets:
      - select: { kind: RoleBinding, name: traefik }
        fieldPaths: [subjects.0.namespace]
