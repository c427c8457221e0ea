#!/usr/bin/env bash
# The step of action.yml that installs twinfuzz: from WHEEL if that is set, else from source into the cached ROOT.
set -euo pipefail

if [[ -n $WHEEL ]]; then
    # A venv's bin folder would put another python in front of the job's own.
    ROOT=$(mktemp -d "$RUNNER_TEMP/twinfuzz-wheel.XXXXXX")
    python3 -m pip install --quiet --disable-pip-version-check --only-binary :all: --target "$ROOT" -- "$WHEEL"
elif [[ ! -x $ROOT/bin/twinfuzz ]]; then
    cargo install --locked --root "$ROOT" --path "$GITHUB_ACTION_PATH"
fi
echo "$ROOT/bin" >>"$GITHUB_PATH"
