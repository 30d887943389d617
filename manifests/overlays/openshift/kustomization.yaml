# Leaves every pod's user and groups to the cluster, which refuses any outside the namespace's range. It comes after the
# components that it patches.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: { kind: ConfigMap, name: cortex-settings }
    patch: |
      - { op: add, path: /data/userIds, value: assigned }
  - target: { group: apps, kind: Deployment|StatefulSet }
    patch: |
      kind: any
      metadata: { name: any }
      spec:
        template:
          spec:
            securityContext: { runAsUser: null, runAsGroup: null, fsGroup: null }
