name: twinfuzz
description: Gate ported functions against their upstreams, with annotations and a job summary
branding:
  icon: git-merge
  color: green

inputs:
  command:
    description: check, fuzz, replay, mutate or prove
    default: check
  pairs:
    description: Names or folders of pairs, two targets or two files. Empty means every pair under harnesses/
    default: ""
  args:
    description: More flags, such as `--runs 0`. Like `pairs`, it is split at spaces, and quotes group words
    default: ""
  shard:
    description: K/N, to do only that part of the work
    default: ""
  working-directory:
    description: The folder to run in
    default: .
  wheel:
    description: The path or URL of a twinfuzz wheel, which is installed in place of a build from source
    default: ""

outputs:
  verdict:
    description: pass, weak, differ or error
    value: ${{ steps.gate.outputs.verdict }}
  reports:
    description: The folder that holds report.html, junit.xml and the findings
    value: ${{ steps.gate.outputs.reports }}

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find Cargo.* src crates docs -type f -print0 | sort -z | xargs -0 sha256sum | sha256sum)
        echo "hash=${hash:0:24}" >> "$GITHUB_OUTPUT"

    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: |
          ${{ runner.temp }}/twinfuzz/${{ steps.source.outputs.hash }}
          ~/.cache/twinfuzz
        key: twinfuzz-${{ runner.os }}-${{ runner.arch }}-${{ inputs.wheel && 'wheel' || 'source' }}-${{ steps.source.outputs.hash }}

    - id: install
      shell: bash
      env:
        ROOT: ${{ runner.temp }}/twinfuzz/${{ steps.source.outputs.hash }}
        WHEEL: ${{ inputs.wheel }}
      run: '"$GITHUB_ACTION_PATH/.github/install.sh"'

    - id: gate
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        COMMAND: ${{ inputs.command }}
        PAIRS: ${{ inputs.pairs }}
        ARGS: ${{ inputs.args }}
        SHARD: ${{ inputs.shard }}
      run: '"$GITHUB_ACTION_PATH/.github/gate.sh"'

    # actions/cache itself saves only when the job succeeds, and a red gate would then build everything again.
    - if: ${{ !cancelled() && steps.install.outcome == 'success' && steps.cache.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v4
      with:
        path: |
          ${{ runner.temp }}/twinfuzz/${{ steps.source.outputs.hash }}
          ~/.cache/twinfuzz
        key: ${{ steps.cache.outputs.cache-primary-key }}
