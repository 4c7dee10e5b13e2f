# Builds a wheel for each host, installs it and tests what it installed. The wheels are kept as the run's artifacts;
# nothing is published.
name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        host: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.host }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Build
        uses: PyO3/maturin-action@v1
        with:
          rust-toolchain: "1.95"
          # On Linux this builds against an old C library, so that the wheel runs on any distribution.
          manylinux: "2_28"
          args: --release --out dist
      - name: Install
        run: python -m pip install --no-index --find-links dist brilkit
      - name: Test the installed tools
        run: bash test/installed.sh
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.host }}
          path: dist/*.whl
