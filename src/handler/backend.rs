//! The one trait that every back end implements.

use futures_util::future::BoxFuture;

use super::{Answer, Call, HandlerError, Method};
use crate::{
    schema::{Kind, Numbers},
    value::Text,
};

/// What does a provider's real work.
///
/// The pipeline owns deadlines and retries. It asks a call to stop through its context, and drops
/// the future when it gives up, so a back end must end the call's work on drop.
pub trait Handler: Send + Sync + 'static {
    /// Makes one attempt at `call`.
    fn call<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Result<Answer, HandlerError>>;

    /// How values are to be exchanged with it.
    fn dialect(&self) -> Dialect {
        Dialect::default()
    }

    /// The same for one call. It differs only where several back ends stand behind one.
    fn dialect_for(&self, _kind: Option<Kind>, _name: &Text, _method: Method) -> Dialect {
        self.dialect()
    }

    /// Whether it has credentials beside the provider's settings. It fails if one is missing.
    fn holds_credentials(&self) -> Result<bool, HandlerError> {
        Ok(false)
    }

    /// How many of its processes have ended before their time.
    fn restarts(&self) -> u64 {
        0
    }

    /// Ends whatever it keeps running, before the server exits.
    fn shut_down(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {})
    }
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
