name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install --constraint scripts/requirements.txt semver
      - id: twinfuzz
        uses: ./
        with:
          pairs: shlex semver
          args: --time 30
          shard: ${{ matrix.shard }}/2
      - if: ${{ !cancelled() && steps.twinfuzz.outputs.reports }}
        uses: actions/upload-artifact@v4
        with:
          name: twinfuzz-${{ matrix.shard }}
          path: ${{ steps.twinfuzz.outputs.reports }}
