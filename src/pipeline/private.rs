//! The private data that an engine stores beside each object.
//!
//! It is `{"terrashim": BASE64}`, the shape that Go's framework also reads, so that a team can go
//! back. Inside is JSON with a `version`. With nothing to keep, it is no bytes at all.

use std::{
    collections::BTreeSet,
    time::{Duration, UNIX_EPOCH},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;

use crate::{
    lifecycle::{server_default::Place, stored::current_names, write_only_values},
    masking::Secrets,
    schema::{Block, Contains, Diagnostic, Schema, parse_duration},
    value::{Text, Value, json},
};

const KEY: &str = "terrashim";
const VERSION: i64 = 1;

/// What terrashim and the handler keep about one object.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Private {
    /// The handler's own.
    pub handler: Value,
    /// What the REST back end keeps.
    pub backend: Value,
    /// The top-level attributes that an import left wholly or partly empty.
    pub unfilled: Vec<Text>,
    /// The `server_default` attributes that the configuration set in the last create or update.
    pub configured: BTreeSet<Place>,
    /// terrashim stored the state's `""`, `0` and `false` itself, so they don't stand for null.
    pub has_real_zeros: bool,
    /// A plan hook wrote this for an object that doesn't exist yet. Only plans hold it.
    pub is_of_new_object: bool,
    /// It was imported, and no read has filled it in yet.
    pub is_stub: bool,
    /// It was imported, and nothing has been applied to it since.
    pub is_imported: bool,
    /// When it was created, in milliseconds since 1970, until a read has found it.
    pub unseen_since: Option<i64>,
    /// Tells an ephemeral resource that will be renewed from all others. It is never stored.
    pub lease: Option<Text>,
}

impl Private {
    /// Reads stored bytes. What another provider left behind counts as nothing.
    pub fn decode(bytes: &[u8]) -> Result<Private, Diagnostic> {
        let ours = || {
            let encoded = json::parse(Some(bytes).filter(|bytes| !bytes.is_empty())?).ok()?;
            json::parse_verbatim(&BASE64_STANDARD.decode(encoded.get(KEY)?.as_str()?).ok()?).ok()
        };
        let Some(stored) = ours() else { return Ok(Private::default()) };
        let member = |name| stored.get(name).unwrap_or(&Value::Null);
        if *member("version") != VERSION.into() {
            let detail = format!(
                "The object's private data has version {}, and this release reads version {VERSION}. \
                 Use the newer release of the provider that wrote it.",
                member("version")
            );
            return Err(Diagnostic::error("State from a newer terrashim", detail));
        }
        Ok(Private {
            handler: member("handler").clone(),
            backend: member("backend").clone(),
            unfilled: read_names(member("unfilled")),
            configured: member("configured").children().iter().map(read_names).collect(),
            has_real_zeros: *member("real_zeros") == Value::Bool(true),
            is_of_new_object: *member("new") == Value::Bool(true),
            is_stub: *member("stub") == Value::Bool(true),
            is_imported: *member("imported") == Value::Bool(true),
            unseen_since: member("unseen_since").as_number().and_then(|time| time.to_i64()),
            lease: member("lease").as_str().map(Text::from),
        })
    }

    /// The same for a stored object of `block`, whose attributes may have been renamed since.
    pub fn decode_for(block: &Block, bytes: &[u8]) -> Result<Private, Diagnostic> {
        let mut private = Private::decode(bytes)?;
        if block.contains(Contains::RENAMED) {
            let renamed = |names: &[Text]| current_names(block, names);
            private.unfilled = private.unfilled.chunks(1).flat_map(renamed).collect();
            private.configured = private.configured.iter().map(|place| renamed(place)).collect();
        }
        Ok(private)
    }

    pub fn encode(&self) -> Bytes {
        if *self == Private::default() {
            return Bytes::new();
        }
        let mut members = vec![
            ("version", VERSION.into()),
            ("handler", self.handler.clone()),
            ("unfilled", write_names(&self.unfilled)),
            ("real_zeros", Value::Bool(self.has_real_zeros)),
        ];
        let flags = [
            ("new", self.is_of_new_object),
            ("stub", self.is_stub),
            ("imported", self.is_imported),
        ];
        members.extend(
            flags.into_iter().filter(|flag| flag.1).map(|(name, _)| (name, Value::Bool(true))),
        );
        if !self.configured.is_empty() {
            let places = self.configured.iter().map(|place| write_names(place));
            members.push(("configured", Value::list(places)));
        }
        members.extend((!self.backend.is_null()).then(|| ("backend", self.backend.clone())));
        members.extend(self.unseen_since.map(|time| ("unseen_since", time.into())));
        members.extend(self.lease.clone().map(|lease| ("lease", Value::String(lease))));
        let stored = Value::object(members);
        format!("{{\"{KEY}\":\"{}\"}}", BASE64_STANDARD.encode(json::to_string(&stored))).into()
    }

    /// Masks the write-only values of `config` in the handler's data, and warns if there were any.
    pub fn drop_write_only(&mut self, block: &Block, config: &Value) -> Option<Diagnostic> {
        if self.handler.is_null() {
            return None;
        }
        let mut secrets = Secrets::default();
        write_only_values(block, config).iter().for_each(|value| secrets.add_all(value));
        let masked = secrets.scrub_value(&self.handler);
        (std::mem::replace(&mut self.handler, masked) != self.handler).then(|| {
            let detail =
                "It was masked, since private data is stored in state. Keep a hash instead.";
            Diagnostic::error("The handler put a write-only value in its private data", detail)
                .into_warning()
        })
    }

    /// Notes that the object was created just now, if reads may not find it at once.
    pub fn note_creation(&mut self, schema: &Schema) {
        self.unseen_since = schema.appears_within.as_ref().map(|_| milliseconds_now());
    }

    /// For how much longer a read that finds nothing doesn't mean that the object is gone.
    pub fn time_to_appear(&self, schema: &Schema) -> Option<Duration> {
        let window = parse_duration(schema.appears_within.as_ref()?).ok()?;
        // Another machine's clock may be ahead of this one's.
        let age = u64::try_from(milliseconds_now().saturating_sub(self.unseen_since?)).unwrap_or(0);
        window.checked_sub(Duration::from_millis(age))
    }

    /// What the handler is given.
    pub fn for_handler(&self) -> Option<Value> {
        Some(self.handler.clone()).filter(|private| !private.is_null())
    }

    /// Takes what the handler asked to have kept, if it asked.
    pub fn keep(&mut self, answered: Option<Value>) {
        if let Some(answered) = answered {
            self.handler = answered;
        }
    }
}

fn read_names(list: &Value) -> Vec<Text> {
    list.children().iter().filter_map(Value::as_str).map(Text::from).collect()
}

fn write_names(names: &[Text]) -> Value {
    Value::list(names.iter().cloned().map(Value::String))
}

fn milliseconds_now() -> i64 {
    UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as i64)
}
