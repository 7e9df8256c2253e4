# shellcheck shell=bash
# Read by scripts/install and scripts/bench, so that what is measured is what is installed.

host=$(rustc --print host-tuple)

# Runs a cargo subcommand for the fastest build. On Linux it is static, and so runs on any distribution.
cargo_dist() {
  # Naming the target keeps the flag away from proc macros, which can't be static.
  RUSTFLAGS="-C target-feature=+crt-static" cargo "$@" --locked --profile dist --target "$host"
}
