//! `terrashim learn`: finds by experiment what an API does, and writes it down as keys.
//!
//! | stage | files |
//! | --- | --- |
//! | a whole run | `run`, `probe`, and `files` with `examples` for what is written |
//! | what keeps the sandbox safe | `sandbox`, `guard`, `journal`, `sweep` |
//! | one type, with the `facts` and `findings` so far | `lab` makes its calls, and `study` keeps its objects and parents |
//! | what is sent | `members`, `borrowed` for what the sandbox has, and `complaint` for what an error names |
//! | the experiments, in order | `search`, `requests`, `trials`, `habits`, `stable`, `declared`, `whole`, `order`, `paging`, `proof` |
//!
//! Each fact is tried out at once: the type is read again with the new key, and every later request
//! goes through the pipeline and the REST back end as a user's would.

mod borrowed;
mod complaint;
mod declared;
mod examples;
mod facts;
mod files;
mod findings;
mod guard;
mod habits;
mod journal;
mod lab;
mod members;
mod order;
mod paging;
mod probe;
mod proof;
mod requests;
mod run;
mod sandbox;
mod search;
mod stable;
mod study;
mod sweep;
mod trials;
mod whole;

pub use files::learned_example;
pub use run::{Learning, News};
