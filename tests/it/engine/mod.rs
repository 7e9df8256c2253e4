//! Manifest providers, judged by real engines.

mod answers;
mod changed_schemas;
pub mod containers;
mod conversions;
mod engine_rules;
mod features;
mod life;
mod numbers;
mod old_engines;
mod planning;
mod random;
mod state;
mod types;
mod validation;
