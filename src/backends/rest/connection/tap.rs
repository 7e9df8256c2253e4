//! Where the harness sees a provider's requests, and in an offline replay answers them.

use std::collections::BTreeSet;

use parking_lot::Mutex;

use super::round_trip::RoundTrip;
use crate::value::Text;

/// The requests of one provider configuration, whose calls must come one at a time.
#[derive(Debug, Default)]
pub struct Tap {
    /// Whether nothing is sent.
    pub is_offline: bool,
    /// Whether requests may go only to the origin of the API's URL.
    pub is_confined: bool,
    traffic: Mutex<Traffic>,
    answers: Mutex<Answers>,
}

/// What one call sent and got.
#[derive(Clone, Debug, Default)]
pub struct Traffic {
    /// In the order that they ended.
    pub exchanges: Vec<RoundTrip>,
    /// The texts that the call masks.
    pub secrets: BTreeSet<Text>,
    /// The JSON names of sensitive attributes.
    pub secret_names: BTreeSet<Text>,
}

#[derive(Debug, Default)]
struct Answers {
    unused: Vec<RoundTrip>,
    /// A token expires by the clock, so another call than in the recording may ask for one.
    last_login: Option<RoundTrip>,
}

impl Tap {
    /// A tap that has seen nothing yet.
    pub fn new(is_offline: bool) -> Tap {
        Tap { is_offline, ..Tap::default() }
    }

    /// One for a sandbox, which no request may leave.
    #[cfg(feature = "cli")]
    pub fn confined() -> Tap {
        Tap { is_confined: true, ..Tap::default() }
    }

    /// What has passed since this was last called.
    pub fn take(&self) -> Traffic {
        std::mem::take(&mut self.traffic.lock())
    }

    /// Gives it the answers for the next call.
    pub fn answer_with(&self, recorded: &[RoundTrip]) {
        self.answers.lock().unused = recorded.to_vec();
    }

    pub(in crate::backends::rest) fn note(
        &self,
        exchange: RoundTrip,
        secrets: Vec<Text>,
        names: &[Text],
    ) {
        let mut traffic = self.traffic.lock();
        traffic.exchanges.push(exchange);
        traffic.secrets.extend(secrets);
        traffic.secret_names.extend(names.iter().cloned());
    }

    /// The recorded exchange that answers `asked`.
    pub(in crate::backends::rest) fn answer(&self, asked: &RoundTrip) -> Option<RoundTrip> {
        let answers = &mut *self.answers.lock();
        let method = |exchange: &RoundTrip| exchange.line.split(' ').next().map(Text::from);
        // A path that is derived from a secret has a placeholder in the recording.
        let is_masked =
            |other: &RoundTrip| method(other) == method(asked) && other.line.contains("REDACTED");
        let same = answers.unused.iter().position(|other| other.line == asked.line);
        let index = same.or_else(|| answers.unused.iter().position(is_masked));
        let answer = index.map(|index| answers.unused.remove(index));
        if !asked.is_login {
            return answer;
        }
        answers.last_login = answer.or(answers.last_login.take());
        answers.last_login.clone()
    }
}
