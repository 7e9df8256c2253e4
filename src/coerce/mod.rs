//! Constraints, and the conversion of values to them.

mod constraint;
mod convert;
mod primitive;
mod unify;
mod width;

pub use constraint::{Constraint, Member};
pub use convert::{Rules, UNKNOWN_KEY, convert, convert_leniently};
pub use primitive::{canonical_number, check_precision, convert_primitive};
pub use unify::agree_on_types;
pub use width::Width;
