//! The one trait that every back end implements.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::{Answer, Call, HandlerError, Method};
use crate::{
    schema::{Kind, Numbers},
    value::Text,
};

/// What does a provider's real work.
///
/// The pipeline owns deadlines and retries. It asks a call to stop through its context, and drops
/// the future when it gives up, so a back end must end the call's work on drop. No method has
/// a default, so that a back end which stands for others can't forget to pass one on.
pub trait Handler: Send + Sync + 'static {
    /// Makes one attempt at `call`.
    fn call<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Result<Answer, HandlerError>>;

    /// How values are to be exchanged with it in one kind of call.
    fn dialect_for(&self, kind: Option<Kind>, name: &Text, method: Method) -> Dialect;

    /// The processes and endpoints that it calls, each once.
    fn externals(self: Arc<Self>) -> Vec<Arc<dyn External>>;
}

/// A pool of processes, or an endpoint, that answers for a back end.
pub trait External: Send + Sync {
    /// Whether it has credentials beside the provider's settings. It fails if one is missing.
    fn holds_credentials(&self) -> Result<bool, HandlerError>;

    /// How many of its processes have ended before their time.
    fn restarts(&self) -> u64;

    /// Ends whatever it keeps running, before the server exits.
    fn shut_down(&self) -> BoxFuture<'_, ()>;
}

/// The choices that a handler has in how values are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dialect {
    /// How it takes wide numbers.
    pub numbers: Numbers,
    /// Whether attributes in its answers that the schema lacks are dropped.
    pub ignore_unknown_keys: bool,
    /// Whether its answers are an API's own, which no author's code has put right. One that
    /// contradicts the plan is then a warning, and the plan is stored.
    pub is_the_api: bool,
}
