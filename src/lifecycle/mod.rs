//! Validating, planning and reconciling, and the engine's rules. All of it is pure.

mod comparison;
mod configured;
mod cursor;
mod defaults;
mod dynamic;
mod generated_config;
mod kept_plan;
mod pairing;
mod plan;
#[cfg(all(test, feature = "manifest"))]
mod properties;
mod reconcile;
mod replace;
mod reports;
mod rounding;
pub mod rules;
mod stripped;
mod unanswered;
mod validate;
pub mod warnings;

pub use configured::keep_configured;
pub use cursor::SchemaCursor;
pub use defaults::{fill_defaults, normalize_state, write_only_values};
pub use generated_config::config_for;
pub use kept_plan::keep_plan;
pub use plan::{HookAnswer, amend_plan, changed, plan};
pub use reconcile::{Phase, reconcile};
pub use replace::{Leniency, holds_replaceable_zero, replacements};
pub use reports::merge_reports;
pub use rounding::looks_rounded;
pub use stripped::clear_stripped;
pub use unanswered::fill_unanswered;
pub use validate::{validate, validate_argument};
