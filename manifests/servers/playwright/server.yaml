apiVersion: cortex.dev/v1alpha1
kind: McpServer
metadata:
  name: playwright
spec:
  image: mcr.microsoft.com/playwright/mcp:v0.0.88
  command: [node, /app/cli.js]
  # Chromium's sandbox cannot start in a restricted pod, so each workspace gets a pod of its own in its place.
  args: [--headless, --browser, chromium, --no-sandbox, --isolated]
  isolation: pod
  tools:
    deny: [browser_run_code_unsafe]
  guardrails:
    rewriteLoopback: caller
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 2Gi }
  podTemplate:
    spec:
      containers:
        # It writes snapshots and screenshots below its working directory.
        - { name: server, workingDir: /home/cortex }
