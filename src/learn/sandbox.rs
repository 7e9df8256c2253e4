//! What all the experiments of a run share: one connection, the journal, and the limits.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
    sync::Arc,
};

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::journal::Journal;
use crate::{
    backends::rest::{RoundTrip, Tap},
    handler::ConnectionData,
    manifest::Excerpts,
    masking::Secrets,
    value::{Text, Value},
};

/// After this many server errors in a row a type is given up, and after twice as many the run.
const MOST_SERVER_ERRORS: usize = 12;

/// Why experiments end early.
#[derive(Clone)]
pub enum Halt {
    /// Nothing more can be learned of this type.
    Type(String),
    /// The whole run ends, and writes nothing.
    Run(String),
}

impl From<anyhow::Error> for Halt {
    fn from(error: anyhow::Error) -> Halt {
        Halt::Run(format!("{error:#}"))
    }
}

pub type Result<T> = std::result::Result<T, Halt>;

/// A collection, by its type and the attributes in its URL.
pub type Collection = (Text, Value);

pub struct Sandbox {
    pub folder: PathBuf,
    /// The manifest, less what earlier runs have learned.
    pub excerpts: Excerpts,
    /// The provider's settings, as an engine would send them.
    pub settings: Value,
    /// The same, as the back end takes them.
    pub provider: Value,
    pub secrets: Secrets,
    pub connection: Arc<ConnectionData>,
    pub tap: Arc<Tap>,
    pub stop: CancellationToken,
    /// What every name of this run starts with.
    pub mark: String,
    /// How many requests a type may take.
    pub budget: usize,
    /// The learned block for the provider itself.
    pub common_layer: Mutex<String>,
    pub journal: Mutex<Journal>,
    /// What each collection held before anything was made in it, if it can be listed.
    pub listings: Mutex<BTreeMap<Collection, Option<Vec<Value>>>>,
    /// The long texts in the answers to creates. One may be the ID of what was made on the side.
    pub answered: Mutex<BTreeSet<Text>>,
    /// The long IDs of the objects that were made. What refers to one was made on the side, too.
    pub made: Mutex<BTreeSet<Text>>,
    pub tally: Mutex<Tally>,
}

#[derive(Default)]
pub struct Tally {
    /// The requests for the current type.
    pub requests: usize,
    /// Those of them that may have changed something. Unlike polls, they are as many in every run.
    pub mutations: usize,
    server_errors: usize,
    server_errors_before: usize,
    unanswered: usize,
}

/// The status of its response, if one came.
pub fn status(exchange: &RoundTrip) -> Option<i64> {
    exchange.response.get("status")?.as_number()?.to_i64()
}

pub fn is_mutation(exchange: &RoundTrip) -> bool {
    !exchange.is_login && !exchange.line.starts_with("GET ")
}

/// The body of its response.
pub fn body(exchange: &RoundTrip) -> &Value {
    let response = &exchange.response;
    response.get("json").or(response.get("text")).unwrap_or(&Value::Null)
}

impl Sandbox {
    /// The requests since this was last called, which it counts.
    pub fn traffic(&self) -> Vec<RoundTrip> {
        let (exchanges, mut tally) = (self.tap.take().exchanges, self.tally.lock());
        for exchange in &exchanges {
            tally.requests += 1;
            tally.mutations += usize::from(is_mutation(exchange));
            tally.unanswered = if status(exchange).is_none() { tally.unanswered + 1 } else { 0 };
            match status(exchange) {
                Some(500..) if is_mutation(exchange) => tally.server_errors += 1,
                Some(_) if is_mutation(exchange) => {
                    (tally.server_errors, tally.server_errors_before) = (0, 0);
                }
                _ => {}
            }
        }
        exchanges
    }

    /// Starts the count of another type.
    pub fn begin_type(&self) {
        let mut tally = self.tally.lock();
        let server_errors_before = tally.server_errors_before + tally.server_errors;
        *tally = Tally { server_errors_before, unanswered: tally.unanswered, ..Tally::default() };
    }

    /// Whether the type has had its share of experiments, so that the rest is kept for its proof.
    pub fn is_running_low(&self) -> bool {
        self.tally.lock().mutations * 8 > self.budget
    }

    /// Whether the last requests all went unanswered.
    pub fn is_down(&self) -> bool {
        self.tally.lock().unanswered >= 6
    }

    /// Fails if nothing more may be made or changed.
    pub fn may_go_on(&self) -> Result<()> {
        let is_down = self.is_down();
        let tally = self.tally.lock();
        Err(match () {
            () if self.stop.is_cancelled() => Halt::Run("the run was interrupted".into()),
            () if is_down => Halt::Run("the API has stopped answering".into()),
            () if tally.server_errors_before + tally.server_errors >= 2 * MOST_SERVER_ERRORS => {
                Halt::Run("the API answers every change with a server error".into())
            }
            () if tally.server_errors >= MOST_SERVER_ERRORS => {
                Halt::Type("the API keeps answering with a server error".into())
            }
            () if tally.requests > self.budget => {
                Halt::Type(format!("it needs more than {} requests; raise --budget", self.budget))
            }
            () => return Ok(()),
        })
    }
}
