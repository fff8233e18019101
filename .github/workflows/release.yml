name: Release archive

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  archive:
    # The binary needs the glibc that it was built with, or a later one.
    runs-on: ubuntu-22.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version-file: .node-version
      - run: rustup toolchain install 1.95 && rustup default 1.95
      - run: scripts/release
      - uses: actions/upload-artifact@v4
        with:
          name: archive
          path: dist/*.tar.gz
          if-no-files-found: error
