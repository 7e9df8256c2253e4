//! The sidecar, HTTP handlers, faults and limits, through real engines.

mod audit;
mod bridge;
pub mod deploy;
mod http;
mod interruptions;
mod large;
mod leases;
mod ledger;
mod limits;
mod load;
mod matrix;
mod output;
pub mod running;
mod serve;
mod settings;
mod unclaimed;
