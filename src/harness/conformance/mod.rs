//! Random lifecycles from a schema, held to the engine's rules.
//!
//! `run` takes each resource type through a `suite` of cases. A `case` is a list of configurations,
//! which `generate` makes up within what the user has `pinned`. `life` plays a case as an engine
//! would, through the calls in `engine`, and `lookups` finds its object again by import and by data
//! source. A case that breaks a `rule` is made simpler by `shrink`. `pins` reads `pins.hcl` and
//! `--pin`, each of whose values is a `pin`.

mod case;
mod differences;
mod engine;
mod generate;
mod life;
mod lookups;
mod options;
mod pin;
mod pinned;
mod pins;
mod resource;
mod rule;
mod run;
mod shrink;
mod suite;
mod text;

pub use generate::Generator;
pub use options::{Check, Conformance, Progress};
