SHELL := bash
.DEFAULT_GOAL := help
.NOTPARALLEL:
export PATH := $(CURDIR)/.tools/node/bin:$(CURDIR)/node_modules/.bin:$(PATH)

INSTALLED := node_modules/.package-lock.json
PEERS := bench/peers/node_modules/.package-lock.json
INTEROP_PEERS := test-interop/node_modules/.package-lock.json

.PHONY: help run run-memory up down reset test package-test unit conformance interop interop-platform bench soak e2e build lint format generate helm models node

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-17s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

run: build ## Start the gateway on examples/quickstart, with no cluster
	@node dist/cortex.js dev -f examples/quickstart $(ARGS)

run-memory: build ## Start the gateway with memory, on a local MongoDB that keeps its data
	@scripts/ensure-mongod
	@echo 'The memory dashboard will be at http://127.0.0.1:3006'
	@PATH="$$PATH:$(CURDIR)/.tools/memory/bin" node dist/cortex.js dev -f examples/memory $(ARGS)

up: ## Install the dev overlay on a kind cluster, from the working tree
	@scripts/kind-up

down: ## Uninstall the dev overlay, and keep the cluster and its volumes
	kubectl --context=kind-cortex delete -k manifests/overlays/dev --ignore-not-found

reset: ## Delete the kind cluster with all its volumes, and start again
	kind delete cluster --name cortex
	@scripts/kind-up

test: unit package-test e2e ## Run every test

unit: build helm models ## Run the tests that need no cluster
	scripts/ensure-program chromium fonts-dejavu-core || scripts/left-out 'the tests that need a browser' 'there is no chromium on PATH'
	scripts/ensure-program podman runc containernetworking-plugins iptables || scripts/left-out 'the tests of image servers under dev' 'there is no podman on PATH'
	scripts/ensure-program --from openssh-client ssh || scripts/left-out 'the test of git over ssh' 'there is no ssh on PATH'
	scripts/ensure-mongod || scripts/left-out 'the memory tests that need a database' 'MongoDB cannot be installed'
	scripts/loopback-only vitest run --project unit $(ARGS)

conformance: build ## Run the MCP conformance suite through gateway and adapter (part of unit)
	scripts/loopback-only vitest run --project unit conformance

package-test: build ## Install the npm package from a tarball and from git, and run it
	if npm view commander version >/dev/null; then vitest run --project package; \
	else scripts/left-out 'the tests of the npm package' 'no npm registry answers'; fi

e2e: build helm models ## Run the tests on a real cluster
	test-e2e/$(if $(ARGS),run $(ARGS),run-all)

interop: build $(INTEROP_PEERS) ## Compare real clients and servers, directly and through Cortex; ARGS names some (Linux)
	scripts/ensure-program chromium fonts-dejavu-core
	test-interop/install
	scripts/loopback-only node test-interop/main.ts $(ARGS)
	$(if $(ARGS),,$(MAKE) interop-platform)

interop-platform: build helm models ## Run the real Collector, Prometheus and Flux's libraries on the manifests (part of interop)
	test-interop/platform/install
	test-e2e/run --exec vitest run --config test-interop/platform/vitest.config.ts $(ARGS)

bench: build models $(PEERS) ## Measure Cortex beside its peers; ARGS names suites (Linux, as root)
	scripts/ensure-program --from tinyproxy-bin tinyproxy
	bench/peers/install
	bench/run $(ARGS)

soak: build ## Run mixed load with faults, and then overload, for 14 minutes (Linux, as root)
	timeout --foreground --kill-after 5 890 bench/rig/isolate bench/soak/main.ts $(ARGS)

build: $(INSTALLED) ## Bundle dist/cortex.js
	@node scripts/build.ts

lint: $(INSTALLED) helm ## Check format, lint rules, types and generated files
	npm run --silent lint
	node scripts/generate.ts --check
	scripts/check-workflows

format: $(INSTALLED) ## Format every file
	npm run --silent format

generate: $(INSTALLED) helm ## Write the CRDs, the chart and the reference pages from the schemas and the manifests
	node scripts/generate.ts

helm:
	@scripts/ensure-helm || scripts/left-out 'the Helm chart and its tests' 'Helm and kustomize cannot be installed'

models: | node
	@node search/testing/models.ts

node:
	@scripts/ensure-node

$(INSTALLED): package-lock.json | node
	npm ci --ignore-scripts --loglevel=error
	@touch $@

$(PEERS) $(INTEROP_PEERS): %/node_modules/.package-lock.json: %/package-lock.json | node
	npm ci --ignore-scripts --loglevel=error --prefix $*
	@touch $@
