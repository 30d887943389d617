# Written by `make generate`, from the kustomize manifests and scripts/chart.
# docs/reference/chart.md lists every value.

# The image of the operator, the gateway, memory and the adapter.
image:
  repository: cortex

# The settings of the install: see docs/reference/settings.md.
settings: {}

# The agents' memory.
memory:
  enabled: false
  mongodbImage: mongo:7.0.34

# Runs two of each pod and three of MongoDB, spread and with disruption budgets. It autoscales the gateway, which needs metrics-server.
replicated: false

# The number of pods of agentgateway, cortex-operator, memory-api. Under the autoscaler it is the least number.
replicas: {}

# Requests and limits, merged over those of the containers mcp-guardrails, gateway, operator, setup, api, mongodb.
resources: {}

# For the chart's own pods. Other servers and workspaces have podTemplate.
pods: {}

# The variables of the ConfigMap cortex-telemetry, such as OTEL_EXPORTER_OTLP_ENDPOINT.
telemetry: {}

# Whether the chart looks after the namespace and upgrades the CRDs. With no rights outside the namespace, set it to false and pass --skip-crds.
clusterObjects: true
