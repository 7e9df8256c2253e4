//! Results that no engine stored, and how the user still hears of them.
//!
//! A launched plugin's log dies with its engine. So a new object is also noted in a file in the
//! engine's folder, and later runs there warn of it.

use std::{
    fs::{File, OpenOptions},
    io::{self, Read, Write},
    sync::atomic::Ordering::Relaxed,
};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Mode, Server, calls::decode, logs};
use crate::{
    protocol::wire::apply_resource_change as apply,
    provider::{MAY_EXIST, Session, Target},
    schema::{Diagnostic, Kind, Secrets},
    value::{Value, json, strip_bom},
};

const FILE_NAME: &str = "terrashim-unclaimed.jsonl";
const VERSION: u32 = 1;
/// A warning shows only the start of a longer file.
const MAX_READ_BYTES: u64 = 64 << 10;
/// Longer text is content, and names nothing.
const MAX_NAME_BYTES: usize = 2048;

/// One line of the file.
#[derive(Deserialize, Serialize)]
struct Note {
    terrashim_unclaimed: u32,
    time: String,
    provider: String,
    #[serde(rename = "type")]
    type_name: String,
    /// False if the create gave no answer and reported nothing.
    confirmed: bool,
    object: Box<RawValue>,
}

impl Note {
    fn sentence(&self) -> String {
        let fate = if self.confirmed { "was created" } else { "may have been created" };
        format!("{} {} {fate}", self.type_name, self.object)
    }
}

/// Tells the user of a result that the engine did not wait for.
pub(super) fn report(
    server: &Server,
    session: &Session,
    request: &apply::Request,
    reply: &apply::Response,
) {
    let Ok(target) = session.pipeline().target(Kind::Resource, &request.type_name) else { return };
    let given = [&request.prior_state, &request.config, &request.planned_state, &reply.new_state];
    let objects = given.map(|object| decode(target, object).unwrap_or_default());
    let mut secrets = session.secrets();
    objects.iter().for_each(|object| secrets.add(target.block(), object));
    let [prior, _, planned, state] = &objects;
    let is_in_doubt = reply.diagnostics.iter().any(|error| error.detail.ends_with(MAY_EXIST));
    if prior.is_null() && state.is_null() && !is_in_doubt {
        return;
    }
    server.metrics.unclaimed.fetch_add(1, Relaxed);
    if !prior.is_null() {
        let change = if planned.is_null() { "delete" } else { "update" };
        return tracing::warn!(
            "the engine left before the {change} of {} {} ended; the next refresh shows what it did",
            target.name,
            naming(target, prior, &secrets)
        );
    }
    let object = naming(target, if state.is_null() { planned } else { state }, &secrets);
    let note = Note {
        terrashim_unclaimed: VERSION,
        time: logs::timestamp(),
        provider: session.pipeline().schema().source.clone(),
        type_name: request.type_name.clone(),
        confirmed: !state.is_null(),
        object: RawValue::from_string(object).unwrap_or_default(),
    };
    tracing::error!("{} as the engine left; import it if it is not in state", note.sentence());
    if server.mode == Mode::Launched
        && let Err(error) = append(&note)
    {
        tracing::error!("can't write {FILE_NAME}: {error}");
    }
}

/// The attributes that an object may be imported or found by, as JSON with no secret in it.
fn naming(target: Target, object: &Value, secrets: &Secrets) -> String {
    let attributes = target.block().attributes().iter().zip(object.children());
    let names = attributes.filter(|(attribute, _)| {
        let is_lasting = attribute.identity || attribute.stable || attribute.replace;
        !attribute.is_secret() && (is_lasting || attribute.is_required() || attribute.name == "id")
    });
    json::to_string(&Value::object(names.filter_map(|(attribute, value)| {
        let shown = match value.bare() {
            Value::String(text) if text.len() <= MAX_NAME_BYTES => {
                Value::string(&secrets.scrub(text))
            }
            Value::Number(_) | Value::Bool(_) => value.clone(),
            _ => return None,
        };
        Some((attribute.name.clone(), shown))
    })))
}

fn append(note: &Note) -> io::Result<()> {
    let line = serde_json::to_string(note)? + "\n";
    // One write, so that the lines of several plugins never mix.
    OpenOptions::new().create(true).append(true).open(FILE_NAME)?.write_all(line.as_bytes())
}

/// The warning for what earlier runs in this folder left of the provider `source`.
pub(super) fn reminder(source: &str) -> Option<Diagnostic> {
    let mut start = Vec::new();
    File::open(FILE_NAME).ok()?.take(MAX_READ_BYTES).read_to_end(&mut start).ok()?;
    let text = String::from_utf8_lossy(&start);
    let notes = strip_bom(&text).lines().flat_map(serde_json::from_str::<Note>);
    let sentences: Vec<String> =
        notes.filter(|note| note.provider == source).map(|note| note.sentence()).collect();
    let detail = format!(
        "{}\n\nImport any that is not in state, or delete it by hand. Then remove the file {FILE_NAME}.",
        sentences.join("\n")
    );
    let warning =
        Diagnostic::error("An interrupted run may have left objects out of state", detail);
    (!sentences.is_empty()).then(|| warning.into_warning())
}
