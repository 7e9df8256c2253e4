//! What `terrashim test` is asked to do, and what it tells as it goes.

use std::path::PathBuf;

use crate::harness::settings::GivenSettings;

/// A part of an object's life that can be left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    /// Changes after the create.
    Update,
    /// Values that are unknown in the first plan.
    Unknown,
    /// The import.
    Import,
    /// The read after a delete.
    Gone,
}

/// What `terrashim test` is asked to do.
#[derive(Default)]
pub struct Conformance {
    /// Decides every generated value.
    pub seed: u64,
    /// How many cases each type gets.
    pub cases: usize,
    /// The resource types, or none for all.
    pub resources: Vec<String>,
    /// A file of pins, in place of the usual one.
    pub pin_file: Option<PathBuf>,
    /// Pins from flags, as `TYPE.ATTRIBUTE` and a value.
    pub pins: Vec<(String, String)>,
    /// The provider's settings.
    pub settings: GivenSettings,
    /// The checks to leave out.
    pub skipped: Vec<Check>,
    /// Whether each object is also read through the data source of its type's name.
    pub reads_data: bool,
    /// The most simpler cases that are run after a failure.
    pub shrinks: usize,
}

/// How a resource type is getting on. No text here has a sensitive setting in it.
pub enum Progress {
    /// A case begins, after this many have passed.
    Case(usize),
    /// A case has failed in this way, and simpler ones will be tried.
    Found(String),
    /// A simpler case begins, after this many have run.
    Shrinking(usize),
    /// The type has passed, with this summary.
    Passed(String),
    /// The type has failed, with this report.
    Failed(String),
}
