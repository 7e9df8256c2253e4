//! Manifest providers, judged by real engines.

#[path = "../support/mod.rs"]
mod support;

#[path = "../support/generate.rs"]
mod generate;

mod answers;
mod containers;
mod conversions;
mod features;
mod life;
mod numbers;
mod planning;
mod random;
mod state;
mod types;
mod validation;
