//! The pipeline: it joins the lifecycle to a handler, with deadlines and retries. It knows no gRPC.

mod apply;
mod dispatch;
mod function;
mod import;
mod list;
mod plan;
mod private;
mod read;
mod settings;
mod target;
mod transient;
mod upgrade;
mod validate;

use std::sync::Arc;

use bytes::Bytes;
pub use dispatch::MAY_EXIST;
pub use function::FunctionError;
pub use import::ImportBy;
pub use list::Listed;
use parking_lot::Mutex;
pub use target::Target;
use time::OffsetDateTime;
use tokio_util::sync::CancellationToken;
pub use upgrade::MoveSource;

use self::{private::Private, settings::Settings};
use crate::{
    handler::Handler,
    schema::{Block, Diagnostic, Kind, ProviderSchema, has_errors},
    value::{Path, Value},
};

/// A checked schema and its handler. One serves every connection.
pub struct Pipeline {
    schema: ProviderSchema,
    handler: Box<dyn Handler>,
}

impl Pipeline {
    /// Joins the two. The schema must have passed [`ProviderSchema::check`].
    pub fn new(schema: ProviderSchema, handler: Box<dyn Handler>) -> Pipeline {
        Pipeline { schema, handler }
    }

    /// What the provider declares.
    pub fn schema(&self) -> &ProviderSchema {
        &self.schema
    }

    /// What does its work.
    pub fn handler(&self) -> &dyn Handler {
        &*self.handler
    }

    /// The type called `name`.
    pub fn target(&self, kind: Kind, name: &str) -> Result<Target<'_>, Diagnostic> {
        let (name, schema) = self.schema.types(kind).get_key_value(name).ok_or_else(|| {
            let detail = format!(
                "The provider {} declares no {} {name:?}.",
                self.schema.name,
                kind.keyword()
            );
            Diagnostic::error("Unknown type", detail)
        })?;
        Ok(Target { kind: Some(kind), name, schema })
    }

    /// The provider's own settings.
    pub fn settings(&self) -> Target<'_> {
        Target { kind: None, name: &self.schema.name, schema: &self.schema.settings }
    }
}

/// One provider configuration, with its own Stop. An engine has one on each connection.
pub struct Session {
    pipeline: Arc<Pipeline>,
    settings: Mutex<Arc<Settings>>,
    stop: Mutex<CancellationToken>,
    left: CancellationToken,
}

impl Session {
    /// A session that is not configured yet.
    pub fn new(pipeline: Arc<Pipeline>) -> Session {
        Session {
            pipeline,
            settings: Mutex::default(),
            stop: Mutex::default(),
            left: CancellationToken::new(),
        }
    }

    /// What it serves.
    pub fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }

    /// Says that the engine is gone: what a handler has begun goes on, and nothing else starts.
    pub fn leave(&self) {
        self.left.cancel();
    }

    /// Asks the calls in flight to end. Later calls are served as usual.
    pub fn stop(&self) {
        std::mem::take(&mut *self.stop.lock()).cancel();
    }
}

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
    /// Errors and warnings.
    pub diagnostics: Vec<Diagnostic>,
}

impl Outcome {
    /// An outcome that leaves the object as it is.
    fn unchanged(request: &Request) -> Outcome {
        Outcome {
            state: request.prior.clone(),
            private: request.private.clone(),
            ..Outcome::default()
        }
    }

    /// Takes the private data of a call that was given `config`.
    fn keep_private(&mut self, mut private: Private, block: &Block, config: &Value) {
        self.diagnostics.extend(private.drop_write_only(block, config));
        self.private = private.encode();
    }

    /// Adds the error, if the call's steps ended in one.
    fn ending(mut self, steps: Result<(), Diagnostic>) -> Outcome {
        self.diagnostics.extend(steps.err());
        self
    }

    /// Whether the call failed.
    pub fn has_errors(&self) -> bool {
        has_errors(&self.diagnostics)
    }
}
