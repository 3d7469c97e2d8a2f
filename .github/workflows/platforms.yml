name: Platforms

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  native:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v6
      - run: tests/platforms/native
      - name: Check the bindings with the Action
        uses: ./
      - name: Read a header with the wheel's libclang
        uses: ./
        with:
          args: verify --header bindings/c/dlpack/dlpack.h

  emulated:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - run: tests/run platforms
