# The gateway checks the workspace's token and grant, and swaps the token for a short-lived one that memory-api accepts.
apiVersion: traefik.io/v1alpha1
kind: Middleware
metadata:
  name: memory-auth
spec:
  forwardAuth:
    address: http://agentgateway.cortex.svc:8080/_auth/server/memory
    authResponseHeaders: [Authorization, Cookie, X-Cortex-Workspace]
---
# A host of its own, so that no page under the gateway's host shares the login that a browser keeps for it.
apiVersion: traefik.io/v1alpha1
kind: IngressRoute
metadata:
  name: memory-web
spec:
  routes:
    - kind: Rule
      match: Host(`memory.cortex.localhost`)
      middlewares:
        - name: memory-auth
      services:
        - { name: memory-api, port: 3006 }
