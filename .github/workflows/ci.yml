name: CI
on:
  pull_request:
  push:
    branches: [main]
    tags: ['v*']
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
        # The upgrade test builds the last release from the history.
        with: { fetch-depth: 0 }
      - uses: actions/setup-node@v7
        with: { node-version: 26, cache: npm }
      - uses: mamba-org/setup-micromamba@v3
      - uses: helm/kind-action@v1
        with: { install_only: true }
      - name: Let the unit tests make a network namespace
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Check that a tag is the package's version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(node --print "require('./package.json').version")"
      # With Docker and kind present, the end-to-end suite makes a kind cluster.
      - run: .ci/run
        # These runners cannot be the local node, so the tests that need it are left out.
        env: { E2E_ACCEPT: kind }

  publish:
    needs: test
    if: github.event_name == 'push'
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
      packages: write
    strategy:
      fail-fast: false
      matrix:
        include:
          - { image: cortex, context: . }
          - { image: cortex-copilot, context: workspace, target: copilot }
          - { image: cortex-antigravity, context: workspace, target: antigravity }
          - { image: cortex-claude, context: workspace, target: claude }
          - { image: cortex-gemini, context: workspace, target: gemini }
          - { image: cortex-codex, context: workspace, target: codex }
    steps:
      - uses: actions/checkout@v7
      - uses: docker/setup-qemu-action@v4
      - uses: docker/setup-buildx-action@v4
      - uses: docker/login-action@v4
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - id: names
        uses: docker/metadata-action@v6
        with:
          images: ghcr.io/${{ github.repository_owner }}/${{ matrix.image }}
          flavor: latest=false
          tags: |
            type=sha
            type=semver,pattern={{version}}
      - uses: docker/build-push-action@v7
        with:
          context: ${{ matrix.context }}
          target: ${{ matrix.target }}
          platforms: linux/amd64,linux/arm64
          push: true
          tags: ${{ steps.names.outputs.tags }}
          labels: ${{ steps.names.outputs.labels }}

  # The chart names the images, so it is published only once they all are.
  publish-chart:
    needs: publish
    if: github.ref_type == 'tag'
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v7
      - uses: mamba-org/setup-micromamba@v3
      - run: scripts/ensure-helm && echo "$PWD/.tools/chart/bin" >>"$GITHUB_PATH"
      - name: Push the chart
        env:
          TOKEN: ${{ github.token }}
        run: |
          registry=ghcr.io/${GITHUB_REPOSITORY_OWNER,,}
          chart=$(scripts/package-chart "$registry/cortex" "$RUNNER_TEMP")
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          helm push "$chart" "oci://$registry/charts"

  publish-package:
    needs: publish
    if: github.ref_type == 'tag'
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: read
      # npm takes this workflow's identity in place of a stored token.
      id-token: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with: { node-version: 26, package-manager-cache: false }
      - run: npm ci --ignore-scripts
      - name: Publish the package
        # npm wants the repository that the provenance names, and a tag other than latest for a prerelease.
        run: |
          npm pkg set repository.type=git "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
          if [[ $GITHUB_REF_NAME == *-* ]]; then tag=next; else tag=latest; fi
          npm publish --tag "$tag"
