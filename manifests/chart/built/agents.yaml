# Written by `make generate`, from the kustomize manifests and scripts/chart.
- copilot
- antigravity
- claude
- gemini
- codex
