//! Validating, planning and reconciling, and the engine's rules. All of it is pure.
//!
//! `validate` judges a configuration, `plan` and `replace` turn it into a plan, and `reconcile` lays a
//! handler's answer over that plan or over the prior state. `rules` then finds what an engine would
//! refuse, and `advice` the key that would fix it. All of them walk a value beside its schema with a
//! `SchemaCursor`, ask one `Comparison` whether two values mean the same, and leave it to `children`
//! which element of a collection is which.

mod added;
mod advice;
mod children;
mod comparison;
mod configured;
mod cursor;
mod defaults;
mod dynamic;
mod generated_config;
mod habits;
mod pairing;
mod plan;
#[cfg(all(test, feature = "harness"))]
mod properties;
#[cfg(feature = "harness")]
mod propose;
mod reconcile;
mod replace;
mod reports;
#[cfg(feature = "cli")]
mod respell;
mod rounding;
pub mod rules;
pub mod server_default;
pub mod stored;
mod stripped;
mod unanswered;
mod unreadable_members;
mod validate;
pub mod warnings;

pub use advice::{Advice, Habit, advise};
#[cfg(feature = "harness")]
pub use children::{pair_children, same_meaning};
pub use configured::keep_configured;
pub use cursor::{SchemaCursor, find_faults};
pub use defaults::{
    fill_absent_blocks, fill_defaults, fill_provider_defaults, normalize_state, values_of,
    write_only_values,
};
pub use generated_config::config_for;
pub use plan::{HookAnswer, amend_plan, changed, plan};
#[cfg(feature = "harness")]
pub use propose::propose;
pub use reconcile::{AnswerSource, Interpretation, Phase, reconcile};
pub use replace::{Leniency, holds_replaceable_zero, replacements};
pub use reports::merge_reports;
#[cfg(feature = "cli")]
pub use respell::{Origin, respell, restore_order};
#[cfg(feature = "harness")]
pub use rounding::looks_rounded;
pub use stripped::clear_stripped;
pub use unanswered::{fill_unanswered, keep_plan};
#[cfg(feature = "harness")]
pub use unreadable_members::restore_unreadable_members;
pub use validate::{validate, validate_argument};
