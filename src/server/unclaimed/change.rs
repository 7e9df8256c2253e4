//! What became of each apply's result.

use std::{
    collections::VecDeque,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use parking_lot::Mutex;
use serde_json::value::RawValue;
use time::OffsetDateTime;

use super::file::{self, Note, NoteFile};
use crate::{
    pipeline::{Outcome, Request, Session, Target},
    schema::Diagnostic,
    server::{
        logs,
        object_name::{ObjectName, secrets_of},
        state::Mode,
    },
    value::{Text, Value},
};

/// How many of its latest creates a plugin remembers. An engine stores state far more often.
const MAX_DELIVERED: usize = 10_000;

/// What an apply did to one object. It holds no secret.
pub struct Change {
    operation: Operation,
    /// The engine gets the reply, and is known to store nothing of it.
    is_dropped: bool,
    time: OffsetDateTime,
    provider: Text,
    type_name: Text,
    object: ObjectName,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operation {
    Create,
    /// A create that got no usable answer, and reported nothing.
    UnansweredCreate,
    Update,
    Delete,
}

impl Change {
    /// Nothing, for a create that surely made no object.
    pub fn of(
        session: &Session,
        target: Target,
        request: &Request,
        outcome: &Outcome,
    ) -> Option<Change> {
        let Request { prior, planned, .. } = request;
        let (operation, object) = match (prior, planned, &outcome.state) {
            (Value::Null, ..) if outcome.may_exist => (Operation::UnansweredCreate, planned),
            (Value::Null, _, Value::Null) => return None,
            (Value::Null, _, state) => (Operation::Create, state),
            (_, Value::Null, _) => (Operation::Delete, prior),
            _ => (Operation::Update, prior),
        };
        let secrets = secrets_of(session, target, request, &outcome.state);
        Some(Change {
            operation,
            is_dropped: false,
            time: OffsetDateTime::now_utc(),
            provider: session.pipeline().schema().source.as_str().into(),
            type_name: target.name.clone(),
            object: ObjectName::of(target.schema, object, &secrets),
        })
    }

    /// Takes the change as failed under Pulumi, which keeps no state of a create that fails. It gives
    /// the error that then names the object.
    pub fn dropped_by_pulumi(&mut self) -> Option<Diagnostic> {
        self.is_dropped = self.is_create();
        self.is_dropped.then(|| {
            let detail = format!(
                "It stores nothing of a create that fails, but {} {} may exist. Import it, or delete it by hand.",
                self.type_name,
                self.object.for_user()
            );
            Diagnostic::error("Pulumi will not keep track of this object", detail)
        })
    }

    fn is_create(&self) -> bool {
        matches!(self.operation, Operation::Create | Operation::UnansweredCreate)
    }

    fn into_note(self, delivered: bool) -> Note {
        Note {
            object: RawValue::from_string(self.object.for_user()).unwrap_or_default(),
            terrashim_unclaimed: file::VERSION,
            time: logs::timestamp(self.time),
            provider: self.provider.into(),
            type_name: self.type_name.into(),
            confirmed: self.operation == Operation::Create,
            delivered,
        }
    }
}

/// A server's account of the changes that may be in no state.
pub struct Unclaimed {
    mode: Mode,
    file: NoteFile,
    count: AtomicU64,
    /// The creates that the engine has taken, and may not have stored yet.
    delivered: Mutex<VecDeque<Change>>,
}

impl Unclaimed {
    pub(in crate::server) fn new(mode: Mode) -> Unclaimed {
        let file = NoteFile::new(mode);
        Unclaimed { mode, file, count: AtomicU64::new(0), delivered: Mutex::default() }
    }

    /// How many changes may be in no state.
    pub fn count(&self) -> u64 {
        self.count.load(Relaxed)
    }

    /// The warning for what earlier runs left of the provider `source`.
    pub fn reminder(&self, source: &str) -> Option<Diagnostic> {
        self.file.reminder(source)
    }

    /// Takes a change whose reply went to the engine.
    pub fn delivered(&self, change: Change) {
        if change.is_dropped || change.operation == Operation::UnansweredCreate {
            return self.undelivered(change);
        }
        // To a sidecar, an engine that dies looks like one that is done.
        if !change.is_create() || self.mode != Mode::Launched {
            return;
        }
        let mut delivered = self.delivered.lock();
        if delivered.len() == MAX_DELIVERED {
            delivered.pop_front();
        }
        delivered.push_back(change);
    }

    /// Tells the user of a change whose result no engine will store.
    pub fn undelivered(&self, change: Change) {
        self.count.fetch_add(1, Relaxed);
        let (type_name, object) = (&change.type_name, change.object.for_log());
        if !change.is_create() {
            let verb = if change.operation == Operation::Delete { "delete" } else { "update" };
            return tracing::warn!(
                "the engine left before the {verb} of {type_name} {object} ended; \
                 the next refresh shows what it did"
            );
        }
        let cause = match change.operation {
            Operation::UnansweredCreate => " by a call that got no usable answer",
            _ if change.is_dropped => ", and then its create failed",
            _ => " as the engine left",
        };
        let note = change.into_note(false);
        tracing::error!("{}{cause}; import it if it is not in state", note.sentence(&object));
        self.file.append(note);
    }

    /// Notes the creates that were delivered, the latest first: those are the least likely stored.
    pub fn engine_died(&self) {
        for change in std::mem::take(&mut *self.delivered.lock()).into_iter().rev() {
            self.file.append(change.into_note(true));
        }
    }
}
