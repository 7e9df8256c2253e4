//! The connections that a sidecar keeps open, and which of them gives way when there are too many.

use std::{
    convert::Infallible,
    sync::{Arc, Weak},
};

use tokio::task::JoinHandle;

use super::endpoint::Endpoint;
use crate::server::{Server, connection::Connection};

const MAX_CONNECTIONS: usize = 1000;

/// The open connections, oldest first, each with the task that serves it and keeps it alive.
#[derive(Default)]
struct Open(Vec<(Weak<Connection>, JoinHandle<()>)>);

pub(super) async fn accept_for_ever(endpoint: &Endpoint, server: &Arc<Server>) -> Infallible {
    let mut open = Open::default();
    loop {
        let accepted = endpoint.accept().await;
        open.0.retain(|(_, task)| !task.is_finished());
        let Some(stream) = accepted else {
            open.close_a_spare();
            continue;
        };
        if open.0.len() >= MAX_CONNECTIONS && !open.close_a_spare() {
            tracing::warn!("refused a connection: the limit is {MAX_CONNECTIONS} configured ones");
            continue;
        }
        let connection = Connection::new(server.clone());
        let task = server.connections.spawn(connection.clone().serve(stream));
        open.0.push((Arc::downgrade(&connection), task));
    }
}

impl Open {
    /// Closes the oldest connection that holds no settings, if there is one. Its engine loses
    /// nothing, and connects again if it has another call to make.
    fn close_a_spare(&mut self) -> bool {
        let spare = self.0.iter().position(|(connection, _)| {
            connection.upgrade().is_none_or(|connection| !connection.is_configured())
        });
        if let Some(index) = spare {
            self.0.remove(index).1.abort();
        }
        spare.is_some()
    }
}
