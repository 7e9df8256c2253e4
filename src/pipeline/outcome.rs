//! What the engine sends about an object, and what it is told.

use bytes::Bytes;
use time::OffsetDateTime;

use super::private::Private;
use crate::{
    schema::{Block, Diagnostic, has_errors},
    value::{Path, Value},
};

/// What the engine sends about one object. Each call has only some of it.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The stored state, or null for a new object.
    pub prior: Value,
    /// The configuration, or null for an object that is to go.
    pub config: Value,
    /// The plan, in an apply.
    pub planned: Value,
    /// The private data that came with the last reply.
    pub private: Bytes,
    /// The module's `provider_meta` block.
    pub meta: Value,
}

/// What the engine is told about one object.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The new state or the plan. Null means that there is no object.
    pub state: Value,
    /// What the engine is to hand back.
    pub private: Bytes,
    /// In a plan, the attributes whose change replaces the object.
    pub replace: Vec<Path>,
    /// When an ephemeral resource wants to be renewed.
    pub renew_at: Option<OffsetDateTime>,
    /// A create's fate is unknown: it gave no ID, and yet the object may exist.
    pub may_exist: bool,
    /// Errors and warnings.
    pub diagnostics: Vec<Diagnostic>,
}

impl Outcome {
    /// An outcome that leaves the object as it is.
    pub(super) fn unchanged(request: &Request) -> Outcome {
        Outcome {
            state: request.prior.clone(),
            private: request.private.clone(),
            ..Outcome::default()
        }
    }

    /// Takes the private data of a call that was given `config`.
    pub(super) fn keep_private(&mut self, mut private: Private, block: &Block, config: &Value) {
        self.diagnostics.extend(private.drop_write_only(block, config));
        self.private = private.encode();
    }

    /// Adds the error, if the call's steps ended in one.
    pub(super) fn ending(mut self, steps: Result<(), Diagnostic>) -> Outcome {
        self.diagnostics.extend(steps.err());
        self
    }

    /// Whether the call failed.
    pub fn has_errors(&self) -> bool {
        has_errors(&self.diagnostics)
    }
}
