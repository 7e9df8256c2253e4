//! What `terrashim test` is asked to do, and what it tells as it goes.

use std::path::PathBuf;

use crate::harness::settings::{GivenSettings, assignment};

/// A part of an object's life that can be left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Check {
    /// Changes after the create
    Update,
    /// Values that are unknown until apply
    Unknown,
    /// The import
    Import,
    /// The read after a delete, for resources with no remote to ask
    Gone,
}

/// What `terrashim test` is asked to do.
#[derive(Default, clap::Args)]
pub struct Conformance {
    /// The seed of an earlier run, to repeat it [default: a random one]
    #[arg(long, value_name = "N", hide_default_value = true)]
    #[arg(default_value_t = u64::from(fastrand::u32(..)))]
    pub seed: u64,
    /// How many lifecycles each resource type goes through
    #[arg(long, value_name = "N", default_value_t = 40, value_parser = clap::value_parser!(u32).range(1..))]
    pub cases: u32,
    /// Test this resource type [default: all]
    #[arg(long = "resource", value_name = "TYPE")]
    pub resources: Vec<String>,
    /// Hold an attribute to a value, to one_of(A, B), or to TYPE.ATTRIBUTE of an object made for the purpose
    #[arg(long = "pin", value_name = "TYPE.ATTRIBUTE=VALUE", value_parser = assignment)]
    pub pins: Vec<(String, String)>,
    /// A file of pins [default: pins.hcl beside the manifest, or for an executable here]
    #[arg(long = "pins", value_name = "FILE")]
    pub pin_file: Option<PathBuf>,
    #[command(flatten)]
    pub settings: GivenSettings,
    /// Leave a check out
    #[arg(long = "skip", value_enum, value_name = "CHECK", value_delimiter = ',')]
    pub skipped: Vec<Check>,
    /// Also read each object through the data source of the same name
    #[arg(long = "data")]
    pub reads_data: bool,
    /// After a failure, run at most this many simpler cases; each makes real objects
    #[arg(long = "shrink", value_name = "N", default_value_t = 50)]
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
