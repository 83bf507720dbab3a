name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  # Lint, types and every suite, with none skipped. The real systemd and cron run in namespaces, which takes root.
  everything:
    runs-on: ubuntu-latest
    container:
      image: node:20-bookworm
      options: --privileged --init
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install micromamba, through which the tests get a current gh
        run: |
          curl -fsSL https://github.com/mamba-org/micromamba-releases/releases/latest/download/micromamba-linux-64 \
            -o /usr/local/bin/micromamba
          chmod +x /usr/local/bin/micromamba
      - run: bash .ci/run

  # As a user would run them: a suite that needs a program which is not there says so, and is skipped.
  platforms:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        node: [20, 24]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - run: npm ci --ignore-scripts --include=dev
      - run: npm test -- --project scenarios
