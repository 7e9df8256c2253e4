//! What passes between a running call and the pipeline.

#[cfg(feature = "harness")]
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{
    any::Any,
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

use super::{
    error::HandlerError,
    held_log::{HeldLog, line_as_text},
};
use crate::{
    masking::Secrets,
    value::{ByteSize, Text, Value},
};

/// A longer line of a handler's log is left out.
pub const MAX_LINE_BYTES: usize = 16 << 10;
/// The most of one message that is shown. It must fit in a reply, beside the object.
const MAX_TEXT_BYTES: usize = 64 << 10;

/// Gives the second of two reported states, with what it leaves out taken from the first.
type MergeStates = Box<dyn Fn(&Value, &Value) -> Value + Send + Sync>;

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
    #[cfg(feature = "harness")]
    pub idempotency_key: OnceLock<String>,
    /// It needs the schema, which the pipeline has. Without it, the last state stands alone.
    pub merge_states: Option<MergeStates>,
    /// What a back end keeps for itself in the object's private data, beside any handler's.
    pub backend_private: Mutex<Value>,
    /// The error for when the back end is given up on, if it knows what it is waiting for.
    pub silence: Mutex<Option<HandlerError>>,
    /// The provider's name and version, as in `gitea/0.1.0`.
    pub provider: Text,
    /// When the call must end, if it never waits in a queue. It is set as the call begins.
    pub first_deadline: OnceLock<Instant>,
    /// Set while its answers come from a recording, so that there is nothing to wait for.
    #[cfg(feature = "harness")]
    pub skips_pauses: AtomicBool,
    /// For the metrics: the status of each HTTP request, if it got a response.
    pub statuses: Mutex<Vec<Option<u16>>>,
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
    held: Option<HeldLog>,
}

impl CallContext {
    /// A context that keeps `secrets` out of its logs.
    ///
    /// With `hold_logs`, they wait for [`finish`](Self::finish), since the answer may bring more.
    pub fn new(type_name: Text, secrets: Secrets, hold_logs: bool) -> CallContext {
        let shared =
            Shared { secrets, held: hold_logs.then(HeldLog::default), ..Shared::default() };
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
    #[cfg(feature = "harness")]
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

    /// When the call must end, as things stand.
    #[cfg(feature = "harness")]
    pub fn deadline(&self) -> Option<Instant> {
        Some(*self.first_deadline.get()? + self.queued.borrow().so_far)
    }

    /// Gives a remote time before it is asked again.
    #[cfg(feature = "harness")]
    pub async fn pause(&self, length: Duration) {
        if !self.skips_pauses.load(Relaxed) {
            tokio::time::sleep(length).await;
        }
    }

    /// Notes what exists now. Attributes that a later report leaves out keep their earlier values.
    pub fn report(&self, report: Checkpoint) {
        let kept = &mut self.shared.lock().report;
        kept.private = report.private.or(kept.private.take());
        let Some(later) = report.state.filter(|state| !state.is_null()) else { return };
        kept.state = Some(match (&kept.state, &self.merge_states) {
            (Some(earlier), Some(merge)) => merge(earlier, &later),
            _ => later,
        });
    }

    /// Forgets the private data that was reported, if `is_refused` holds of it. Says if it did.
    pub fn refuse_private(&self, is_refused: impl FnOnce(&mut Value) -> bool) -> bool {
        self.shared.lock().report.private.take_if(is_refused).is_some()
    }

    /// Everything reported so far.
    pub fn reported(&self) -> Checkpoint {
        self.shared.lock().report.clone()
    }

    /// Counts every string in `value` among the call's sensitive values.
    #[cfg(feature = "harness")]
    pub fn hide(&self, value: &Value) {
        self.shared.lock().secrets.add_all(value);
    }

    /// The call's sensitive values so far.
    #[cfg(feature = "harness")]
    pub fn secrets(&self) -> Vec<Text> {
        self.shared.lock().secrets.texts().cloned().collect()
    }

    /// `text` with the call's sensitive values masked, and short enough to be shown.
    pub fn scrub(&self, text: &str) -> String {
        let secrets = &self.shared.lock().secrets;
        if text.len() <= MAX_TEXT_BYTES {
            return secrets.scrub(text).into_owned();
        }
        // Only whole lines are kept, since a secret that was cut could not be masked.
        let end = text.as_bytes()[..MAX_TEXT_BYTES].iter().rposition(|&byte| byte == b'\n');
        let kept = secrets.scrub(&text[..end.map_or(0, |end| end + 1)]);
        format!("{kept}(text past the limit of {} was left out)", ByteSize(MAX_TEXT_BYTES))
    }

    /// Logs a line of the handler's.
    pub fn log(&self, level: Level, message: &str) {
        if level > tracing::level_filters::LevelFilter::current() {
            return;
        }
        let message = line_as_text(message.as_bytes(), MAX_LINE_BYTES);
        if let Some(held) = &mut self.shared.lock().held {
            return held.push(level, &message);
        }
        let (message, type_name) = (self.scrub(&message), self.type_name.as_str());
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
        for (level, message) in held.into_iter().flat_map(HeldLog::into_lines) {
            self.log(level, &message);
        }
    }
}
