# Replays saved findings, runs a campaign, and shows what they find in the pull request.
# To use it in another repository, add heapproof as a submodule and change the values under env.
name: heapproof

on:
  pull_request:
  push:
    branches: [main]

env:
  HEAPPROOF_DIR: .
  TARGET: reference # as on the command line: src/heap.c -I include --prefix my_
  REGRESSIONS: corpus # a folder of traces; empty if there is none yet
  FUZZ_SECONDS: 120

permissions:
  contents: read
  actions: read
  security-events: write

jobs:
  fuzz:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 30
    steps:
      - name: Install git
        run: apt-get -qq update && apt-get -qq install --no-install-recommends git ca-certificates

      - uses: actions/checkout@v4
        with:
          submodules: true
          fetch-depth: 2 # a pull request is tested as a merge, whose first parent is its base

      - name: Install heapproof's packages
        run: '"$HEAPPROOF_DIR/scripts/setup" fuzz'

      - name: Go on from the last corpus
        uses: actions/cache@v4
        with:
          path: heapproof-out/corpus
          key: heapproof-corpus-${{ github.run_id }}
          restore-keys: heapproof-corpus-

      - name: Replay
        id: replay
        if: env.REGRESSIONS != ''
        run: |
          # shellcheck disable=SC2086
          "$HEAPPROOF_DIR/scripts/heapproof" replay "$REGRESSIONS" $TARGET --out heapproof-replay

      - name: Fuzz
        if: success() || steps.replay.outcome == 'failure'
        env:
          # The checkout belongs to another user than the container's.
          GIT_CONFIG_COUNT: 1
          GIT_CONFIG_KEY_0: safe.directory
          GIT_CONFIG_VALUE_0: "*"
        run: |
          # shellcheck disable=SC2086
          "$HEAPPROOF_DIR/scripts/heapproof" fuzz $TARGET --time "$FUZZ_SECONDS" --jobs "$(nproc)" \
            ${GITHUB_BASE_REF:+--against HEAD^1}

      - name: Keep the report, the reproducers and the JUnit files
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: heapproof
          path: |
            heapproof-out
            heapproof-replay
            !heapproof-out/corpus

      - name: Show the replay's findings
        if: ${{ !cancelled() && hashFiles('heapproof-replay/results.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: heapproof-replay/results.sarif
          category: heapproof-replay

      - name: Show the campaign's findings
        if: ${{ !cancelled() && hashFiles('heapproof-out/results.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: heapproof-out/results.sarif
          category: heapproof-fuzz
