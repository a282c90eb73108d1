# The lab emulates these systems. This runs on the real ones, through the same nox sessions.
name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  dist:
    name: Lint, test and build the release
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/tools
      - name: Allow what the tests of profile and asm --pid need
        run: sudo sysctl kernel.perf_event_paranoid=2 kernel.yama.ptrace_scope=0
      - run: nox -s lint tests release
      - uses: actions/upload-artifact@v7
        with:
          name: dist
          path: dist/
          if-no-files-found: error

  wheel:
    name: The wheel on ${{ matrix.runner }}
    needs: dist
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        runner: [windows-2025, windows-11-arm, macos-15, macos-15-intel, ubuntu-24.04-arm]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/tools
      - uses: actions/download-artifact@v8
        with:
          name: dist
          path: dist/
      - name: Install, doctor, asm and uninstall, also under a path with a space and an accent
        run: nox -s wheel

  msvc:
    name: The JDK recipes with MSVC on ${{ matrix.runner }}
    if: github.event_name != 'pull_request'  # it compiles LLVM
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 300
    strategy:
      fail-fast: false
      matrix:
        runner: [windows-2025, windows-11-arm]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/tools
      - uses: cygwin/cygwin-install-action@v6
        with:
          packages: autoconf make unzip zip
          install-dir: C:\cygwin64
          add-to-path: false
      - run: nox -s msvc
