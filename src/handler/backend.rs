//! The one trait that every back end implements.

use futures_util::future::BoxFuture;

use super::{Answer, Call, HandlerError};
use crate::schema::Numbers;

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
#[derive(Clone, Copy, Debug, Default)]
pub struct Dialect {
    /// How it takes wide numbers.
    pub numbers: Numbers,
    /// Whether attributes in its answers that the schema lacks are dropped.
    pub ignore_unknown_keys: bool,
}
