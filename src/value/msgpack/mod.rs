//! The engine's msgpack form of a value, which only its type can explain.
//!
//! Decoding goes straight into a `Value`, and trusts no length prefix. Encoding checks the value
//! against the type, since a mismatch can crash the engine. An unknown is an extension.

mod decode;
mod encode;

pub use decode::{decode, decode_sharing};
pub use encode::{Fractions, encode, encode_as};

use super::{PathRef, ValueError};

/// The extension that carries an unknown's refinements, and the most that it may hold.
const REFINED_UNKNOWN: i8 = 12;
const MAX_REFINEMENT_BYTES: usize = 1024;

fn too_large() -> ValueError {
    let problem =
        "the object is past the limit of 64 MiB, encoded; keep large content outside state";
    ValueError::new(&PathRef::Root, problem)
}
