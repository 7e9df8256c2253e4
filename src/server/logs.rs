//! Logs on stderr, in the JSON that engines parse and show under `TF_LOG`.

use std::{env, fmt, io::Write};

use serde_json::{Map, Value};
use time::OffsetDateTime;
use tracing::{Event, Level, Metadata, Subscriber, field::Field, level_filters::LevelFilter, span};

/// Engines don't parse a line past 64 KiB, and escaping makes a message up to six times as long.
const MAX_MESSAGE_CHARACTERS: usize = 10_000;

/// Starts logging at the level that the engine's variables ask for, or else at `default`.
pub fn start(default: Level) {
    let asked = ["TF_LOG_PROVIDER", "TF_LOG"].into_iter().filter_map(|name| env::var(name).ok());
    // As in the engines, a level that has no meaning, such as JSON, means everything.
    let level =
        asked.into_iter().find(|level| !level.is_empty()).map(|level| match level.parse() {
            Ok(known) if level.starts_with(char::is_alphabetic) => known,
            _ => LevelFilter::TRACE,
        });
    _ = tracing::subscriber::set_global_default(EngineLog(level.unwrap_or(default.into())));
    // A panic's own message may hold a secret. The user gets it, scrubbed, as a diagnostic.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!(
            "a panic at {}",
            panic.location().map(ToString::to_string).unwrap_or_default()
        );
    }));
}

struct EngineLog(LevelFilter);

impl Subscriber for EngineLog {
    fn enabled(&self, metadata: &Metadata) -> bool {
        let library = metadata.target().split("::").next().unwrap_or_default();
        let is_transport = ["h2", "hyper", "hyper_util", "tonic"].contains(&library);
        metadata.is_event() && !is_transport && self.0 >= *metadata.level()
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(self.0)
    }

    fn event(&self, event: &Event) {
        let mut line = Line(Map::from_iter([
            ("@level".into(), event.metadata().level().as_str().to_lowercase().into()),
            ("@message".into(), "".into()),
            ("@timestamp".into(), timestamp().into()),
        ]));
        event.record(&mut line);
        _ = std::io::stderr().write_all(format!("{}\n", Value::Object(line.0)).as_bytes());
    }

    // No span is ever enabled.
    fn new_span(&self, _: &span::Attributes) -> span::Id {
        span::Id::from_u64(1)
    }
    fn record(&self, _: &span::Id, _: &span::Record) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

/// Engines read exactly six fractional digits.
pub(super) fn timestamp() -> String {
    let now = OffsetDateTime::now_utc();
    let (hour, minute, second, micro) = now.to_hms_micro();
    format!("{}T{hour:02}:{minute:02}:{second:02}.{micro:06}Z", now.date())
}

struct Line(Map<String, Value>);

impl tracing::field::Visit for Line {
    fn record_str(&mut self, field: &Field, text: &str) {
        let name = if field.name() == "message" { "@message" } else { field.name() };
        self.0.insert(
            name.into(),
            text.chars().take(MAX_MESSAGE_CHARACTERS).collect::<String>().into(),
        );
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.record_str(field, &format!("{value:?}"));
    }
}
