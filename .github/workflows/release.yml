name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  TIER: long

jobs:
  ci:
    uses: ./.github/workflows/ci.yml
    with:
      tier: long

  # The tarball travels whole from here on: artifacts drop the executable bit of loose files.
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Check that the tag names this version
        run: test "$GITHUB_REF_NAME" = "v$(node -p "require('./package.json').version")"
      - run: sudo apt-get update && sudo apt-get install -y llvm-19
      - run: npm ci
      - run: npm run prebuilds
      - run: npm run prebuilds:check
      - name: Name the repository, which provenance is checked against
        run: npm pkg set repository.type=git "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
      - run: npm pack && mv spawn-contained-*.tgz release.tgz
      - run: npm run test:package -- tarball.test
        env:
          TARBALL: release.tgz
      - uses: actions/upload-artifact@v4
        with:
          name: tarball
          path: release.tgz
          if-no-files-found: error

  # Nothing is compiled here, so the suite runs against the very files that are published.
  test:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025, windows-11-arm]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 240
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false
      - uses: actions/download-artifact@v5
        with:
          name: tarball
      - run: npm ci --ignore-scripts
      - run: tar -xzf release.tgz --strip-components=1 package/dist package/prebuilds
      - run: npx vitest run
      - run: npm run test:package -- npm.test
        env:
          TARBALL: release.tgz

  test-musl:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          name: tarball
      - run: tar -xzf release.tgz --strip-components=1 package/dist package/prebuilds
      - run: >-
          docker run --rm --init --volume "$PWD:/checkout" --workdir /checkout --env TARBALL=release.tgz node:24-alpine
          sh -ec 'npm ci --ignore-scripts; npm run test:package -- npm.test'

  publish:
    needs: [ci, test, test-musl]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    environment: npm
    permissions:
      id-token: write
    steps:
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false
      - uses: actions/download-artifact@v5
        with:
          name: tarball
      - run: npm publish ./release.tgz --provenance --access public
