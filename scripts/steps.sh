# shellcheck shell=bash
# Read by .ci/run and scripts/release-check.

# Runs one step, and says how long it took.
run() {
  local began=$SECONDS
  printf '\n==> %s\n' "$*"
  "$@"
  printf '<== %s s, and %s s in all: %.60s\n' $((SECONDS - began)) $SECONDS "$*"
}
