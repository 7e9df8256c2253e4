//! Constraints, and the conversion of values to them.
//!
//! A [`Constraint`] is a type as an author writes it, with optional attributes, defaults and a
//! [`Width`] for each number. [`convert()`] turns a value into one of that type, as the engine would.
//! Its [`Rules`] say what more is forgiven in a handler's answer and in stored state. Where the
//! elements of a collection hold `any`, they are unified to one type, since engines read no other.

mod constraint;
mod convert;
mod primitive;
mod unify;
mod width;

pub use constraint::{Constraint, Member};
pub use convert::{Rules, convert, convert_leniently, convert_past_widths};
pub use primitive::{canonical_number, check_precision, convert_primitive, to_text};
pub use unify::agree_on_types;
pub use width::Width;
