name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    # The wheel and the binary need at least the glibc that they were built with.
    runs-on: ubuntu-22.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: |
            3.9
            3.14
      - run: scripts/wheel dist
      - run: scripts/check-wheel dist/*.whl python3.9 python3.14
      - name: Pack the wheel's binary by itself
        run: |
          unzip -j dist/*.whl '*/scripts/twinfuzz' -d binary
          cp LICENSE binary/
          tar --create --gzip --file dist/twinfuzz-x86_64-linux.tar.gz --directory binary twinfuzz LICENSE
      - uses: actions/upload-artifact@v4
        with:
          name: twinfuzz
          path: dist
