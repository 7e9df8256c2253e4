//! What passes between a running call and the pipeline.

use std::{
    any::Any,
    collections::VecDeque,
    sync::{Arc, OnceLock},
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{
    sync::{OnceCell, mpsc, watch},
    time::Instant,
};
use tokio_util::sync::CancellationToken;
use tracing::Level;

use crate::{
    schema::Secrets,
    value::{Text, Value},
};

/// The most log lines that wait for a call to end. Older ones are dropped.
const MAX_HELD_LINES: usize = 1000;

/// What a back end keeps for as long as one provider configuration lives, such as an API client.
pub type ConnectionData = OnceCell<Arc<dyn Any + Send + Sync>>;

/// What a handler has said exists, before its call ended or as it failed.
#[derive(Clone, Debug, Default)]
pub struct Checkpoint {
    /// Attributes of the object, as in an answer.
    pub state: Option<Value>,
    /// Private data, as in an answer.
    pub private: Option<Value>,
}

/// One call's cancellation, checkpoints, logs and progress.
#[derive(Default)]
pub struct CallContext {
    /// Set on Stop and at the deadline.
    pub cancelled: CancellationToken,
    /// Set when no engine can hear the result any more.
    pub engine_gone: CancellationToken,
    /// Shared by the calls of one provider configuration.
    pub connection: Arc<ConnectionData>,
    /// Where an action's progress goes. Other calls log theirs.
    pub progress: Option<mpsc::Sender<String>>,
    /// A name for the call, made by the back end that needs one, and the same across retries.
    pub idempotency_key: OnceLock<String>,
    type_name: Text,
    queued: watch::Sender<Queued>,
    shared: Mutex<Shared>,
}

#[derive(Default)]
struct Queued {
    is_waiting: bool,
    so_far: Duration,
}

#[derive(Default)]
struct Shared {
    report: Checkpoint,
    secrets: Secrets,
    held: Option<VecDeque<(Level, String)>>,
}

impl CallContext {
    /// A context that keeps `secrets` out of its logs.
    ///
    /// With `hold_logs`, they wait for [`finish`](Self::finish), since the answer may bring more.
    pub fn new(type_name: Text, secrets: Secrets, hold_logs: bool) -> CallContext {
        let shared = Shared { secrets, held: hold_logs.then(VecDeque::new), ..Shared::default() };
        CallContext { type_name, shared: Mutex::new(shared), ..CallContext::default() }
    }

    /// Waits for what must come before an attempt, unless the attempt is no longer wanted.
    pub async fn while_wanted<T>(&self, wait: impl Future<Output = T>) -> Option<T> {
        self.cancelled
            .run_until_cancelled(self.engine_gone.run_until_cancelled(wait))
            .await
            .flatten()
    }

    /// Waits for its turn at a lock or a process, which doesn't count against the deadline.
    ///
    /// It gives nothing if the call is no longer wanted.
    pub async fn queue<T>(&self, turn: impl Future<Output = T>) -> Option<T> {
        let began = Instant::now();
        self.queued.send_modify(|queued| queued.is_waiting = true);
        let turn = self.while_wanted(turn).await;
        self.queued.send_modify(|queued| {
            *queued = Queued { is_waiting: false, so_far: queued.so_far + began.elapsed() }
        });
        turn
    }

    /// The time that the call has spent in [`queue`](Self::queue), once it is not there.
    pub async fn time_queued(&self) -> Duration {
        let mut changes = self.queued.subscribe();
        let queued = changes.wait_for(|queued| !queued.is_waiting).await;
        queued.map_or(Duration::ZERO, |queued| queued.so_far)
    }

    /// Notes what exists now. Attributes that a later report leaves out keep their earlier values.
    pub fn report(&self, report: Checkpoint) {
        let kept = &mut self.shared.lock().report;
        kept.private = report.private.or(kept.private.take());
        kept.state = match (kept.state.take(), report.state.filter(|state| !state.is_null())) {
            (Some(earlier), Some(later)) => Some(merge_checkpoints(&earlier, later)),
            (earlier, later) => later.or(earlier),
        };
    }

    /// Everything reported so far.
    pub fn reported(&self) -> Checkpoint {
        self.shared.lock().report.clone()
    }

    /// Counts every string in `value` among the call's sensitive values.
    pub fn hide(&self, value: &Value) {
        self.shared.lock().secrets.add_all(value);
    }

    /// `text` with the call's sensitive values masked.
    pub fn scrub(&self, text: &str) -> String {
        self.shared.lock().secrets.scrub(text).into_owned()
    }

    /// Logs a line of the handler's.
    pub fn log(&self, level: Level, message: &str) {
        if level > tracing::level_filters::LevelFilter::current() {
            return;
        }
        if let Some(held) = &mut self.shared.lock().held {
            if held.len() == MAX_HELD_LINES {
                held.pop_front();
            }
            return held.push_back((level, message.to_owned()));
        }
        let (message, type_name) = (self.scrub(message), self.type_name.as_str());
        match level {
            Level::ERROR => tracing::error!(handler = type_name, "{message}"),
            Level::WARN => tracing::warn!(handler = type_name, "{message}"),
            Level::INFO => tracing::info!(handler = type_name, "{message}"),
            Level::DEBUG => tracing::debug!(handler = type_name, "{message}"),
            Level::TRACE => tracing::trace!(handler = type_name, "{message}"),
        }
    }

    /// Tells the user how an action is getting on.
    pub async fn progress(&self, message: &str) {
        match &self.progress {
            Some(listener) => _ = listener.send(self.scrub(message)).await,
            None => self.log(Level::INFO, message),
        }
    }

    /// Lets `learn` add the secrets of the answer, then writes the logs that were held back.
    pub fn finish(&self, learn: impl FnOnce(&mut Secrets)) {
        learn(&mut self.shared.lock().secrets);
        let held = self.shared.lock().held.take();
        held.into_iter().flatten().for_each(|(level, message)| self.log(level, &message));
    }
}

/// The attributes of `later`, and those of `earlier` that it leaves out.
fn merge_checkpoints(earlier: &Value, later: Value) -> Value {
    match (earlier.fields(), later.fields()) {
        (Some(earlier), Some(later)) => {
            let given = earlier.iter().chain(later.iter().filter(|(_, value)| !value.is_unknown()));
            Value::object(given.map(|(name, value)| (name.clone(), value.clone())))
        }
        // A report that is no object must not erase one that was.
        (Some(_), None) if later.items().is_none() => earlier.clone(),
        _ => later,
    }
}
