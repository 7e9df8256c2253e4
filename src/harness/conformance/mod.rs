//! Random lifecycles from a schema, held to the engine's rules.
//!
//! `run` takes each resource type through a `suite` of cases. A `case` is a list of configurations,
//! which `generate` makes up within what the user has `pinned`. `life` plays a case as an engine
//! would, through the calls in `engine`, and `lookups` finds its object again by import and by data
//! source. A case that breaks a `rule` is made simpler by `shrink`. `pins` reads `pins.hcl` and
//! `--pin`, each of whose values is a `pin`. Where a REST provider has none, they are guessed from
//! its `references` and from `plain` values.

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
mod plain;
mod references;
mod resource;
mod rule;
mod run;
mod shrink;
mod suite;
mod text;

pub use case::Step;
pub use engine::Engine;
pub use generate::Generator;
pub use life::{Halt, Life};
pub use options::{Conformance, Progress};
pub use pin::Pin;
pub use pins::{LEARNED_PINS_FILE, PINS_FILE, Pins};
pub use plain::{
    BLANK, PREFIX, Suggestions, fill, formed_texts, has_word, is_naming, lasting_token, mark,
    names_a_host, plain_values,
};
pub use references::{References, WORDS_FOR_A_USER, names_an_id};
pub use resource::Resource;
