//! The manifest's expressions: HCL's templates, operators, conditionals and `for`, on exact values.
//!
//! `lower` turns hcl-edit's tree into terms, `check` holds their references to a schema, and
//! `evaluate` computes them, with `loops`, `operators` and `functions`. Each value travels
//! with the marks that say which of its parts are sensitive.

mod check;
mod compiled;
mod error;
mod evaluate;
mod functions;
mod limits;
mod loops;
mod lower;
mod marked;
mod operators;
mod regexp;
mod template;
mod term;
#[cfg(test)]
mod tests;
mod tokens;

pub use check::Variables;
pub use compiled::{Expression, TemplatePart};
pub use error::{ExpressionError, Location};
pub use evaluate::Scope;
pub use limits::TOO_DEEP;
pub use marked::Marked;
pub use template::{BAD_ESCAPE, Literals};
pub use tokens::{Token, TokenKind, tokens};

pub use crate::coerce::to_text;
