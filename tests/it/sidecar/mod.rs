//! The sidecar, HTTP handlers, faults and limits, through real engines.

mod http;
mod interruptions;
mod limits;
mod matrix;
pub mod running;
mod serve;
