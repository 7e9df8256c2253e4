# shellcheck shell=bash
# Read by the scripts that install, measure and check terrashim, so that all have the same build.

host=$(rustc --print host-tuple)
dist_flags="-C target-feature=+crt-static"

# Runs a cargo subcommand for the fastest build. On Linux it is static, and so runs on any distribution.
cargo_dist() {
  # Naming the target keeps the flag away from proc macros, which can't be static.
  RUSTFLAGS=$dist_flags cargo "$@" --locked --profile dist --target "$host"
}
