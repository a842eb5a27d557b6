# Publishes the program and the three clients from a tag such as v0.1.0. See docs/install.md.
name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - name: Check that the tag is the source's version
        run: |
          version=${GITHUB_REF_NAME#v}
          grep -qxF "const Number = \"$version\"" internal/base/version/version.go
          grep -qxF "version = \"$version\"" sdk/python/pyproject.toml
          test "$(jq -r .version sdk/typescript/package.json)" = "$version"
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod, cache: false}
      - uses: actions/setup-node@v4
        with: {node-version: 24}
      - uses: actions/setup-python@v5
        with: {python-version: "3.12"}
      - uses: goreleaser/goreleaser-action@v6
        with: {version: v2.11.2, install-only: true}
      - run: python -m pip install setuptools==84.0.0
      - run: make dist
      - run: make dist-check CHECKS='archive clients'
      - uses: actions/upload-artifact@v4
        with: {name: dist, path: dist, if-no-files-found: error}

  github:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v4
        with: {name: dist, path: dist}
      - run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes
      - name: Tag the Go client, which is a module of its own
        run: gh api "repos/$GH_REPO/git/refs" -f ref="refs/tags/sdk/go/$GITHUB_REF_NAME" -f sha="$GITHUB_SHA"

  # PyPI and npm trust this workflow by its identity, so the repository keeps no token.
  pypi:
    needs: build
    runs-on: ubuntu-latest
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with: {name: dist, path: dist}
      - run: mkdir wheel && cp dist/*.whl wheel
      - uses: pypa/gh-action-pypi-publish@release/v1
        with: {packages-dir: wheel}

  npm:
    needs: build
    runs-on: ubuntu-latest
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with: {name: dist, path: dist}
      - uses: actions/setup-node@v4
        with: {node-version: 24}
      - run: npm publish ./dist/thymus-network-client-*.tgz --access public
