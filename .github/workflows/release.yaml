name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yaml

  release:
    needs: ci
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container: debian:13
    permissions:
      contents: read
      packages: write
      id-token: write # for keyless signing
    defaults:
      run:
        shell: bash
    steps:
      - name: Install what the checkout and micromamba need
        run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Let root use the runner's checkout
        run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - name: Check that the tag names the version
        run: test "$GITHUB_REF_NAME" = "v$(cat VERSION)"
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: e2e/real-node install
      - name: Log in to the registry
        env:
          TOKEN: ${{ github.token }}
        run: PATH=$(e2e/real-node path) oras login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
      - run: make release REGISTRY="ghcr.io/${GITHUB_REPOSITORY_OWNER,,}" KEYLESS=true
