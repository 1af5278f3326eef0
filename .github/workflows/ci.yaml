name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        kubernetes: [1.34.3, 1.35.0, 1.36.2]
    env:
      KUBE_VERSION: ${{ matrix.kubernetes }}
    container:
      image: debian:12
      # The real node makes namespaces, mounts and cgroups.
      options: --privileged --cgroupns=host --init
    steps:
      - name: Install what the checkout and micromamba need
        run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          fetch-depth: 0
      - name: Let root use the runner's checkout
        run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: .ci/run

  # The linters' versions are those of Debian 12, so this runs only the build and the tests that need no cluster.
  debian-13:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container: debian:13
    steps:
      - name: Install what the checkout needs
        run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Let root use the runner's checkout
        run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: env -u CI make demo test
