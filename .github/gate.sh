#!/usr/bin/env bash
# The step of action.yml that runs the gate. Its inputs come in the environment, so that no shell ever reads them as code.
set -euo pipefail

reports=$(mktemp -d "$RUNNER_TEMP/twinfuzz-reports.XXXXXX")
echo "reports=$reports" >>"$GITHUB_OUTPUT"

# xargs splits words as a shell does, and expands nothing.
split=$(xargs --no-run-if-empty printf '%s\n' <<<"$PAIRS $ARGS")
mapfile -t words < <(printf %s "$split")

code=0
twinfuzz "$COMMAND" --out "$reports" --html "$reports/report.html" --junit "$reports/junit.xml" \
    ${SHARD:+--shard "$SHARD"} "${words[@]}" || code=$?

verdicts=([0]=pass [1]=differ [3]=weak)
echo "verdict=${verdicts[code]:-error}" >>"$GITHUB_OUTPUT"
exit "$code"
