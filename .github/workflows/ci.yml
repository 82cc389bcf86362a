name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:
    inputs:
      tier:
        type: string
        required: true

permissions:
  contents: read

env:
  TIER: ${{ inputs.tier || 'ci' }}

jobs:
  # Each OS builds with its own compiler: GCC, Apple's clang and MSVC.
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
        node: [20, 22, 24, 26]
        include:
          - { os: ubuntu-24.04-arm, node: 24 }
          - { os: macos-15-intel, node: 24 }
          - { os: windows-11-arm, node: 24 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: ${{ inputs.tier == 'long' && 240 || 60 }}
    env:
      GYP_DEFINES: werror=1
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
      - run: npm ci
      - run: node dist/cli/bin.cjs doctor
      - run: npm test

  # Linters, cross builds, package managers, other runtimes, qemu, Wine, sanitizers and fuzzing.
  everything:
    runs-on: ubuntu-24.04
    timeout-minutes: ${{ inputs.tier == 'long' && 360 || 150 }}
    container:
      image: node:20-bookworm
      # The Debian 13 chroot and the tests of odd systems make namespaces and mounts.
      options: --privileged --init
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          # A test builds the latest release.
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: git config --global --add safe.directory '*'
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/spawn-contained/prebuilds
            ~/.cache/zig
          key: builds-${{ env.TIER }}-${{ hashFiles('binding.gyp', 'scripts/**', 'src/native/**') }}
          restore-keys: builds-
      - run: .ci/run
