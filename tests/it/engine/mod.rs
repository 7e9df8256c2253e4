//! Manifest providers, judged by real engines.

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
