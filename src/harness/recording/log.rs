//! The recording's file: in the order of the run while calls are coming, and sorted at the end.

use std::{
    collections::{BTreeSet, HashMap},
    fs::File,
    io::{self, Write},
    path::Path,
};

use ring::digest::{SHA256, digest};
use smol_str::format_smolstr;

use super::{
    format::{Header, Outline, RecordedCall},
    redact::Redactor,
    subject::Subject,
};
use crate::{
    client::catalog::{SETTINGS, TypeName},
    harness::{cursor::MessageCursor, fields::field},
    schema::Shape,
    value::{Text, Value, json},
};

/// How the names of calls start, in the order that one object meets them.
const STEPS: [&str; 8] =
    ["Get", "Validate", "Configure", "Import", "Upgrade", "Read", "Plan", "Apply"];

/// The file, written a whole call at a time so that a kill leaves it readable.
pub struct Log {
    file: File,
    redactor: Redactor,
    outlined: BTreeSet<TypeName>,
    calls: Vec<(Subject, RecordedCall)>,
    /// A failure to write must not fail the engine's call, whose object would be lost.
    failure: Option<io::Error>,
}

impl Log {
    /// Starts the file with its header.
    pub fn create(path: &Path, header: &Header) -> io::Result<Log> {
        let mut file = File::create(path)?;
        file.write_all(header.to_line().as_bytes())?;
        let redactor = Redactor::new(!header.has_placeholders);
        Ok(Log { file, redactor, outlined: BTreeSet::new(), calls: Vec::new(), failure: None })
    }

    /// Writes a call that has ended.
    pub fn add(&mut self, subject: Subject, call: RecordedCall) {
        let call = (subject, call);
        if self.failure.is_none() {
            let redacted = self.redactor.redact(&[&call]).map_err(io::Error::other);
            let lines = redacted.map(|redacted| self.lines(&call.0, &redacted[0]));
            self.failure = lines.and_then(|lines| self.file.write_all(lines.as_bytes())).err();
        }
        self.calls.push(call);
    }

    fn lines(&mut self, subject: &Subject, call: &RecordedCall) -> String {
        let mut lines = String::new();
        if let Some(type_name) =
            subject.outlined().filter(|name| self.outlined.insert((*name).clone()))
            && let Ok(attributes) = subject.catalog.outline(type_name)
        {
            let version = subject.catalog.version(type_name);
            lines += &Outline { type_name: type_name.clone(), version, attributes }.to_line();
        }
        lines + &call.to_line()
    }

    /// Writes the file again, since a secret may have been copied before it was seen to be one.
    ///
    /// An engine never makes its calls in the same order twice. So they are sorted by what they are
    /// about, and only the header has the order to play them in.
    pub fn finish(&mut self, path: &Path, header: &Header) -> io::Result<usize> {
        self.failure.take().map_or(Ok(()), Err)?;
        let calls = std::mem::take(&mut self.calls);
        let metadata = self.file.metadata()?;
        if !metadata.is_file() {
            return Ok(calls.len());
        }
        let mut places: Vec<usize> = (0..calls.len()).collect();
        places.sort_by_cached_key(|place| sort_key(&calls[*place].0, &calls[*place].1));
        let sorted: Vec<_> = places.iter().map(|place| &calls[*place]).collect();
        let redacted = Redactor::new(!header.has_placeholders).redact(&sorted);

        let (mut order, mut lines) = (vec![Text::default(); calls.len()], String::new());
        let mut taken = HashMap::new();
        self.outlined.clear();
        for (place, mut call) in places.into_iter().zip(redacted.map_err(io::Error::other)?) {
            let subject = &calls[place].0;
            call.id = new_id(subject, &call, &mut taken);
            order[place] = call.id.clone();
            lines += &self.lines(subject, &call);
        }
        let path = path.canonicalize()?;
        let mut again = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        again.as_file().set_permissions(metadata.permissions())?;
        again.write_all((Header { order, ..header.clone() }.to_line() + &lines).as_bytes())?;
        again.persist(path)?;
        Ok(calls.len())
    }
}

/// A call's connection, its type, its step, and what users configured of its object.
fn sort_key(subject: &Subject, call: &RecordedCall) -> (i64, Option<String>, usize, String) {
    let name = call.method.name();
    let step = STEPS.iter().position(|start| name.starts_with(start)).unwrap_or(STEPS.len());
    let shape = subject.catalog.block(&subject.type_name).map_or(Shape::Any, Shape::Object);
    let stored = field(field(&call.request, "raw_state"), "json");
    let objects = ["config", "current_state", "prior_state", "arguments"]
        .map(|name| field(&call.request, name));
    let object = objects.into_iter().find(|object| !object.is_null()).unwrap_or(stored);
    let configured = json::to_string(&configured(object, MessageCursor::root(&shape)));
    let label = (subject.type_name != SETTINGS).then(|| subject.label());
    (call.connection, label, step, format!("{name}{configured}"))
}

/// `value` without what differs from run to run, or is secret.
fn configured(value: &Value, cursor: MessageCursor) -> Value {
    let attribute = cursor.schema.attribute;
    if cursor.is_secret || value.is_unknown() || (attribute.computed && !attribute.is_settable()) {
        return Value::Null;
    }
    value.bare().map_children(|index, child| configured(child, cursor.child(value, index)))
}

/// A short name that the same call gets in every recording, whatever other calls there are.
fn new_id(subject: &Subject, call: &RecordedCall, taken: &mut HashMap<Text, usize>) -> Text {
    let (connection, label, _, object) = sort_key(subject, call);
    let hash =
        digest(&SHA256, format!("{connection}{}{object}", label.unwrap_or_default()).as_bytes());
    let id = format_smolstr!("{:02x}{:02x}", hash.as_ref()[0], hash.as_ref()[1]);
    let count = taken.entry(id.clone()).and_modify(|count| *count += 1).or_insert(1);
    if *count == 1 { id } else { format_smolstr!("{id}-{count}") }
}
