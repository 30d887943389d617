# The first install's Traefik goes when that install does, so this one has its own. It needs a namespace of its own too,
# since Cortex's denies every connection.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: team-b-traefik
components:
  - ../../../manifests/platform/traefik
