name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    env:
      STEPWELL_ADVISORIES: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: ~/.cache/stepwell-build
          key: build-${{ hashFiles('Cargo.lock', '.node-version') }}
          restore-keys: build-
      - run: rustup toolchain install 1.95 --component clippy,rustfmt && rustup default 1.95
      - run: sudo apt-get update && sudo apt-get install --yes postgresql redis-server
      - run: .ci/run
