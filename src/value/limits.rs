//! The bounds on a value's depth and size, and sizes in words for the messages about them.

use std::fmt;

/// How deeply a value or a type may nest.
pub const MAX_DEPTH: usize = 128;
/// A thread's stack that is enough to walk the deepest nesting, in a build that is not optimised.
pub const STACK_BYTES: usize = 16 << 20;
/// The largest gRPC message or handler's answer.
pub const MAX_MESSAGE_BYTES: usize = 256 << 20;
/// The largest encoded object. A plan carries three copies in one message.
pub const MAX_OBJECT_BYTES: usize = 64 << 20;

/// The most faults that are told of one value. A damaged collection has one in each element.
pub const MAX_FAULTS: usize = 20;

/// A number of bytes, shown in the largest unit that divides it: `256 MiB`.
#[derive(Clone, Copy, Debug)]
pub struct ByteSize(pub usize);

impl fmt::Display for ByteSize {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let units = [(1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB")];
        match units.into_iter().find(|(unit, _)| self.0.is_multiple_of(*unit)) {
            Some((unit, name)) => write!(f, "{} {name}", self.0 / unit),
            None => write!(f, "{} bytes", self.0),
        }
    }
}
