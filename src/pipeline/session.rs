//! One provider configuration. The operations are its methods, each in a file of its own.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::Pipeline;
use crate::{
    handler::ConnectionData,
    masking::Secrets,
    value::{Path, Text, Value},
};

/// One provider configuration, with its own Stop. An engine has one on each connection.
pub struct Session {
    pub(super) pipeline: Arc<Pipeline>,
    pub(super) settings: Mutex<Arc<Settings>>,
    pub(super) stop: Mutex<CancellationToken>,
    pub(super) left: CancellationToken,
    is_pulumi: AtomicBool,
    /// The attributes that upgraded states lack the values of. An upgrade can't write private
    /// data, so the read that follows it does.
    pub(super) stripped: Mutex<BTreeMap<Value, Vec<Text>>>,
    /// The handler's private data from the last renewal of each lease. Terraform hands `close`
    /// that of `open`.
    pub(super) renewed: Arc<Mutex<BTreeMap<Text, Value>>>,
}

impl Session {
    /// A session that is not configured yet.
    pub fn new(pipeline: Arc<Pipeline>) -> Session {
        Session {
            pipeline,
            settings: Mutex::default(),
            stop: Mutex::default(),
            left: CancellationToken::new(),
            is_pulumi: AtomicBool::new(false),
            stripped: Mutex::default(),
            renewed: Arc::default(),
        }
    }

    /// A session with the same settings and leases, for an engine that has reconnected.
    pub fn resumed(&self) -> Session {
        Session {
            settings: Mutex::new(self.settings.lock().clone()),
            stripped: Mutex::new(self.stripped.lock().clone()),
            renewed: self.renewed.clone(),
            is_pulumi: self.is_pulumi().into(),
            ..Session::new(self.pipeline.clone())
        }
    }

    /// What it serves.
    pub fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }

    /// Whether the engine that configured it is Pulumi's bridge.
    pub fn is_pulumi(&self) -> bool {
        self.is_pulumi.load(Relaxed)
    }

    /// Says whether it is.
    pub fn set_pulumi(&self, is_pulumi: bool) {
        self.is_pulumi.store(is_pulumi, Relaxed);
    }

    /// The sensitive values among the provider's settings.
    pub fn secrets(&self) -> Secrets {
        self.settings.lock().secrets.clone()
    }

    /// Says that the engine is gone: what a handler has begun goes on, and nothing else starts.
    pub fn leave(&self) {
        self.left.cancel();
    }

    /// Whether the engine is gone.
    pub fn has_left(&self) -> bool {
        self.left.is_cancelled()
    }

    /// Asks the calls in flight to end. Later calls are served as usual.
    pub fn stop(&self) {
        std::mem::take(&mut *self.stop.lock()).cancel();
    }
}

/// What every call of one session is given.
#[derive(Default)]
pub(super) struct Settings {
    /// In the form of a handler that takes exact numbers, or null while there are none or one is unknown.
    pub value: Value,
    /// As users have them, with any unknowns, or null while there are none.
    pub configured: Value,
    /// The first setting that is unknown.
    pub unknown: Option<Path>,
    pub secrets: Secrets,
    pub connection: Arc<ConnectionData>,
}
