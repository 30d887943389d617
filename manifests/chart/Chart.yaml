# Written by `make generate`, from the kustomize manifests and scripts/chart.
apiVersion: v2
name: cortex
description: A Kubernetes operator and gateway that gives AI agents their MCP tools
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.30.0-0"
