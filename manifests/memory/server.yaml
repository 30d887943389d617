apiVersion: cortex.dev/v1alpha1
kind: McpServer
metadata:
  name: memory
spec:
  image: cortex:0.2.0
  args: [memory, mcp, --host, '::', --api-url, 'http://memory-api:3006']
  port: 3007
  timeout: 1m
  # Without this, the people of a workspace share their private entries.
  forwardIdentity: true
  envFrom:
    - configMapRef: { name: cortex-telemetry, optional: true }
    - secretRef: { name: cortex-telemetry, optional: true }
  env:
    - name: CORTEX_MEMORY_CREDENTIAL
      valueFrom:
        secretKeyRef: { name: cortex-memory, key: credential }
  headers:
    - name: Authorization
      prefix: 'Bearer '
      valueFrom:
        secretKeyRef: { name: cortex-memory, key: credential }
  # The server is of no use without memory-api, so it is ready only while that is.
  podTemplate:
    spec:
      containers:
        - name: server
          readinessProbe:
            httpGet: { path: /readyz, port: 3007 }
            periodSeconds: 2
            timeoutSeconds: 5
          # It finishes its calls on SIGTERM, so it needs no hook that waits for its connections.
          lifecycle:
            preStop: { sleep: { seconds: 3 } }
  egress:
    internet: false
    to:
      - to:
          - podSelector:
              matchLabels:
                cortex.dev/component: memory-api
        ports: [{ port: 3006 }]
