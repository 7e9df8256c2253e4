//! The threads on which messages are read, on either side.

use tokio::runtime::Builder;

use crate::value::STACK_BYTES;

/// A runtime whose stacks are large enough for the deepest value that a message may hold.
pub fn builder() -> Builder {
    let mut builder = Builder::new_multi_thread();
    builder.thread_stack_size(STACK_BYTES).enable_all();
    builder
}
