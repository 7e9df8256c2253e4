//! Ends a provider's process when the engine has done with it.
//!
//! An engine ends the providers that it launched after each phase. To one that it has attached to
//! it says nothing, and only opens new connections for the next phase. So the front infers that a
//! phase is over. Where it is wrong, the next call starts the process again, with the same settings.

use std::{sync::Arc, time::Instant};

use bytes::Bytes;
use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::sync::{OnceCell, OwnedRwLockReadGuard, RwLock};

use crate::client::plugin::Plugin;

/// A running process. It is not ended while a call holds this.
pub type InUse = OwnedRwLockReadGuard<OnceCell<Plugin>, Plugin>;

/// One configuration of a provider, and the process that has it.
pub struct Configured {
    pub source: String,
    /// The request that configured it.
    pub request: Bytes,
    pub process: Arc<RwLock<OnceCell<Plugin>>>,
    connected_at: Instant,
    activity: Mutex<Activity>,
}

struct Activity {
    last_call: Instant,
    has_worked: bool,
    has_applied: bool,
    /// Its process was ended once already.
    was_ended: bool,
    open_ephemerals: usize,
}

impl Configured {
    /// Takes note of the call `name`. Says whether it is the first that changes something.
    pub fn note_call(&self, name: &str) -> bool {
        let mut activity = self.activity.lock();
        (activity.last_call, activity.has_worked) = (Instant::now(), true);
        match name {
            "OpenEphemeralResource" => activity.open_ephemerals += 1,
            "CloseEphemeralResource" => {
                activity.open_ephemerals = activity.open_ephemerals.saturating_sub(1)
            }
            "ApplyResourceChange" | "InvokeAction" => {
                return !std::mem::replace(&mut activity.has_applied, true);
            }
            _ => {}
        }
        false
    }

    fn is_idle(&self) -> bool {
        self.process.try_write().is_ok()
    }

    /// Whether it has read and planned, but nothing since `moment`.
    fn only_planned_before(&self, moment: Instant) -> bool {
        let Activity { last_call, has_worked, has_applied, was_ended, .. } = *self.activity.lock();
        has_worked && !has_applied && !was_ended && last_call < moment
    }

    /// Ends its process, unless a call or an ephemeral resource is using that.
    async fn end_if_idle(&self) {
        let Ok(mut process) = self.process.try_write() else { return };
        if self.activity.lock().open_ephemerals > 0 {
            return;
        }
        if let Some(plugin) = process.take() {
            self.activity.lock().was_ended = true;
            plugin.shut_down().await;
        }
    }
}

/// The configurations of all providers in one command.
#[derive(Default)]
pub struct Configurations(tokio::sync::Mutex<Vec<Arc<Configured>>>);

impl Configurations {
    /// Adds one, once any earlier one with the same settings has ended.
    pub async fn add(
        &self,
        source: &str,
        request: Bytes,
        connected_at: Instant,
    ) -> Arc<Configured> {
        let new = Arc::new(Configured {
            source: source.into(),
            request,
            process: Arc::default(),
            connected_at,
            activity: Mutex::new(Activity {
                last_call: Instant::now(),
                has_worked: false,
                has_applied: false,
                was_ended: false,
                open_ephemerals: 0,
            }),
        });
        let mut all = self.0.lock().await;
        let is_succeeded = |old: &Configured| {
            (&old.source, &old.request) == (&new.source, &new.request)
                && old.activity.lock().last_call < connected_at
        };
        end_where(&all, is_succeeded).await;
        all.push(new.clone());
        new
    }

    /// Ends the processes of `source` that have planned, if all of them rest as a new connection
    /// prepares its settings.
    pub async fn end_rested(&self, source: &str, connected_at: Instant) {
        let all = self.0.lock().await;
        if all.iter().all(|old| old.source != source || old.is_idle()) {
            end_where(&all, |old| old.source == source && old.only_planned_before(connected_at))
                .await;
        }
    }

    /// Ends what the plan left of any provider, now that `applying` begins to change things.
    pub async fn end_plan_phase(&self, applying: &Configured) {
        let all = self.0.lock().await;
        end_where(&all, |old| old.only_planned_before(applying.connected_at)).await;
    }
}

async fn end_where(all: &[Arc<Configured>], is_done: impl Fn(&Configured) -> bool) {
    let ending: Vec<_> =
        all.iter().filter(|old| is_done(old)).map(|old| old.end_if_idle()).collect();
    join_all(ending).await;
}
