# Attaches the files of `nox -s release` to a tag such as v0.3.0.
name: Release

on:
  push:
    tags: ["v*"]

permissions: {}

jobs:
  build:
    name: Build and try the files
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/tools
      - run: nox -s release wheel
      - name: Check that the tag names this version
        run: test -f "dist/hsdisctl-${GITHUB_REF_NAME#v}.tar.gz"
      - uses: actions/upload-artifact@v7
        with:
          name: dist
          path: dist/
          if-no-files-found: error

  # Only this job may write, and it runs none of the project's code or its dependencies.
  publish:
    name: Attach them to the tag
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: dist
      - run: sha256sum --check --strict SHA256SUMS
      - run: >-
          gh release create "$GITHUB_REF_NAME" ./* --verify-tag --title "$GITHUB_REF_NAME"
          --notes "CHANGELOG.md says what is new. Each hsdis-TARGET.zip has the plugin alone."
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
