//! The `terrashim` command, and under a provider's name the plugin for a manifest.

fn main() -> std::process::ExitCode {
    terrashim::__cli_main()
}
