//! Logs on stderr, in the JSON that engines parse and show under `TF_LOG`.

use std::{env, fmt, io};

use serde_json::{Map, Value};
use time::OffsetDateTime;
use tracing::{Event, Level, Metadata, Subscriber, field::Field, level_filters::LevelFilter};
use tracing_subscriber::{
    filter::filter_fn,
    fmt::{
        FmtContext, FormatEvent, FormattedFields,
        format::{DefaultFields, Writer},
    },
    layer::SubscriberExt,
    registry::LookupSpan,
};

/// Engines don't parse a line past 64 KiB, and escaping makes a message up to six times as long.
const MAX_MESSAGE_CHARACTERS: usize = 10_000;

/// Starts logging at the level that the engine's variables ask for, or else at `default`.
pub fn start(default: Level) {
    let level = asked_level().unwrap_or(default.into());
    _ = tracing::subscriber::set_global_default(subscriber(level, io::stderr));
    // A panic's own message may hold a secret. The user gets it, scrubbed, as a diagnostic.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!(
            "a panic at {}",
            panic.location().map(ToString::to_string).unwrap_or_default()
        );
    }));
}

/// Starts logging for a provider that is served inside a tool, if the engine's variables ask for it.
#[cfg(feature = "harness")]
pub fn log_if_asked() {
    if asked_level().is_some() {
        start(Level::ERROR);
    }
}

fn asked_level() -> Option<LevelFilter> {
    let mut asked = ["TF_LOG_PROVIDER", "TF_LOG"].into_iter().flat_map(env::var);
    let level = asked.find(|level| !level.is_empty())?;
    // As in the engines, a level that has no meaning, such as JSON or 1, means everything.
    Some(match level.parse() {
        Ok(known) if level.starts_with(char::is_alphabetic) => known,
        _ => LevelFilter::TRACE,
    })
}

pub(super) fn subscriber<W: io::Write>(
    level: LevelFilter,
    output: impl Fn() -> W + Send + Sync + 'static,
) -> impl Subscriber {
    let is_wanted = move |metadata: &Metadata| {
        let library = metadata.target().split("::").next().unwrap_or_default();
        level >= *metadata.level() && !["h2", "hyper", "hyper_util", "tonic"].contains(&library)
    };
    // It would report a failed write with `eprintln!`, which panics once the terminal is gone.
    let lines = tracing_subscriber::fmt::layer().log_internal_errors(false);
    tracing_subscriber::registry()
        .with(filter_fn(is_wanted).with_max_level_hint(level))
        .with(lines.event_format(EngineJson).with_writer(output))
}

/// One JSON object on a line. The spans around an event are under `span`, outermost first.
struct EngineJson;

impl<S: Subscriber + for<'a> LookupSpan<'a>> FormatEvent<S, DefaultFields> for EngineJson {
    fn format_event(
        &self,
        context: &FmtContext<S, DefaultFields>,
        mut out: Writer,
        event: &Event,
    ) -> fmt::Result {
        let mut line = Line(Map::from_iter([
            ("@level".into(), event.metadata().level().as_str().to_lowercase().into()),
            ("@message".into(), "".into()),
            ("@timestamp".into(), timestamp(OffsetDateTime::now_utc()).into()),
        ]));
        if let Some(scope) = context.event_scope() {
            let spans = scope.from_root().map(|span| {
                let extensions = span.extensions();
                let fields = extensions.get::<FormattedFields<DefaultFields>>();
                format!("{}{{{}}}", span.name(), fields.map_or("", |fields| fields.as_str()))
            });
            line.insert("span", &spans.collect::<Vec<_>>().join(":"));
        }
        event.record(&mut line);
        writeln!(out, "{}", Value::Object(line.0))
    }
}

/// Engines read exactly six fractional digits.
pub(super) fn timestamp(instant: OffsetDateTime) -> String {
    let (hour, minute, second, micro) = instant.to_hms_micro();
    format!("{}T{hour:02}:{minute:02}:{second:02}.{micro:06}Z", instant.date())
}

struct Line(Map<String, Value>);

impl Line {
    fn insert(&mut self, name: &str, text: &str) {
        let start: String = text.chars().take(MAX_MESSAGE_CHARACTERS).collect();
        self.0.insert(name.into(), start.into());
    }
}

impl tracing::field::Visit for Line {
    fn record_str(&mut self, field: &Field, text: &str) {
        self.insert(if field.name() == "message" { "@message" } else { field.name() }, text);
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.record_str(field, &format!("{value:?}"));
    }
}
