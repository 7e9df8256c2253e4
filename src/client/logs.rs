//! A provider's log lines, which go where an engine that had started it would put them.

use std::{
    env,
    fs::OpenOptions,
    io::{self, Write},
    sync::LazyLock,
};

use parking_lot::Mutex;
use serde::Deserialize;

/// From the most talkative to the least.
const LEVELS: [&str; 6] = ["trace", "debug", "info", "warn", "error", "off"];
const DEBUG: usize = 1;

struct Log {
    least_level: usize,
    out: Mutex<Box<dyn Write + Send>>,
}

#[derive(Deserialize)]
struct Entry<'a> {
    #[serde(rename = "@level")]
    level: &'a str,
}

fn level_named(name: &str) -> Option<usize> {
    LEVELS.iter().position(|level| level.eq_ignore_ascii_case(name))
}

/// A line is JSON with `@level`, or starts with a level such as `[INFO]`, or is for debugging.
fn level_of(line: &str) -> usize {
    let bracketed = || Some(line.strip_prefix('[')?.split_once(']')?.0);
    let name = serde_json::from_str::<Entry>(line).ok().map(|entry| entry.level).or_else(bracketed);
    name.and_then(level_named).unwrap_or(DEBUG)
}

fn open() -> Option<Log> {
    let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
    let level = variable("TF_LOG_PROVIDER").or_else(|| variable("TF_LOG"))?;
    let append = |path| OpenOptions::new().create(true).append(true).open(path).ok();
    let out: Box<dyn Write + Send> = match variable("TF_LOG_PATH").and_then(append) {
        Some(file) => Box::new(file),
        None => Box::new(io::stderr()),
    };
    // Engines take any other word, `JSON` too, for `TRACE`.
    Some(Log { least_level: level_named(&level).unwrap_or(0), out: Mutex::new(out) })
}

/// Logs a line that a provider wrote, if `TF_LOG` or `TF_LOG_PROVIDER` asks for its level.
pub(super) fn pass_on(line: &str) {
    static LOG: LazyLock<Option<Log>> = LazyLock::new(open);
    if let Some(log) = &*LOG
        && level_of(line) >= log.least_level
    {
        // One write, since the engine appends to the same file.
        _ = log.out.lock().write_all(format!("{line}\n").as_bytes());
    }
}

/// Logs what terrashim itself does with a provider.
#[cfg(feature = "cli")]
pub fn note(message: std::fmt::Arguments) {
    pass_on(&format!("[INFO] terrashim: {message}"));
}
