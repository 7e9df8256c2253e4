//! A number of bytes that all connections share.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// Clones draw on the same bytes.
#[derive(Clone)]
pub struct Budget(Arc<Semaphore>);

/// Bytes of a budget, which go back to it when this is dropped.
pub type Share = OwnedSemaphorePermit;

impl Budget {
    /// A budget of `bytes`.
    pub fn new(bytes: usize) -> Budget {
        Budget(Arc::new(Semaphore::new(bytes.min(Semaphore::MAX_PERMITS))))
    }

    /// A budget that never runs out.
    pub fn unlimited() -> Budget {
        Budget::new(usize::MAX)
    }

    /// Takes `bytes`, if that many are left.
    pub fn take(&self, bytes: usize) -> Option<Share> {
        self.0.clone().try_acquire_many_owned(bytes.try_into().ok()?).ok()
    }
}
