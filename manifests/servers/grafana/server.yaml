apiVersion: cortex.dev/v1alpha1
kind: McpServer
metadata:
  name: grafana
spec:
  image: grafana/mcp-grafana:1.6.3
  # The pod holds the token, and over stdio only the gateway can use it.
  command: [/app/mcp-grafana, -t, stdio]
  args: [--disable-write]
  isolation: shared
  env:
    - { name: GRAFANA_URL, value: 'http://grafana.platform:3000' }
    - name: GRAFANA_SERVICE_ACCOUNT_TOKEN
      valueFrom:
        secretKeyRef: { name: cortex-keys, key: GRAFANA_SERVICE_ACCOUNT_TOKEN }
  egress:
    internet: false
    to:
      - to:
          - namespaceSelector:
              matchLabels: { kubernetes.io/metadata.name: platform }
            podSelector:
              matchLabels: { app.kubernetes.io/name: grafana }
        ports: [{ port: 3000 }]
  resources:
    limits: { memory: 512Mi }
