//! `terrashim learn`: finds by experiment what an API does, and writes it down as keys.
//!
//! | stage | files |
//! | --- | --- |
//! | a whole run | `run`, `probe`, and `files` with `examples` for what is written |
//! | what keeps the sandbox safe | `sandbox`, `guard`, `journal`, `sweep` |
//! | one type, with the `facts` so far | `lab` makes its calls, and `study` keeps its objects and parents |
//! | what is sent | `members`, and `complaint` for what an error names |
//! | the experiments, in order | `search`, `requests`, `trials`, `habits`, `whole`, `proof` |
//!
//! Each fact is tried out at once: the type is read again with the new key, and every later request
//! goes through the pipeline and the REST back end as a user's would.

mod complaint;
mod examples;
mod facts;
mod files;
mod guard;
mod habits;
mod journal;
mod lab;
mod members;
mod probe;
mod proof;
mod requests;
mod run;
mod sandbox;
mod search;
mod study;
mod sweep;
mod trials;
mod whole;

pub use files::learned_example;
pub use run::{Learning, News};
