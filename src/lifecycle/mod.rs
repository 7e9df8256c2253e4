//! Validating, planning and reconciling, and the engine's rules. All of it is pure.

mod comparison;
mod cursor;
mod defaults;
mod dynamic;
mod pairing;
mod plan;
#[cfg(all(test, feature = "manifest"))]
mod properties;
mod reconcile;
mod replace;
mod rounding;
pub mod rules;
mod validate;
pub mod warnings;

pub use defaults::{config_for, fill_defaults, normalize_state, write_only_values};
pub use plan::{amend_plan, changed, plan};
pub use reconcile::{Phase, reconcile};
pub use replace::{Leniency, holds_replaceable_zero, replacements};
pub use rounding::looks_rounded;
pub use validate::{validate, validate_argument};
