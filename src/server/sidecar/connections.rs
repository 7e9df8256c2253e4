//! How a sidecar accepts connections, and which of them gives way when there are too many.

use std::{
    convert::Infallible,
    io,
    net::SocketAddr,
    sync::{Arc, Weak},
    time::Duration,
};

use tokio::{net::TcpSocket, task::JoinHandle};

use crate::{
    protocol::net::{Address, Listener, Stream},
    server::{Server, connection::Connection},
};

const BACKLOG: u32 = 1024;
const MAX_CONNECTIONS: usize = 1000;

/// Listens at `address`. It also gives that with the port that was chosen, if 0 was asked for.
#[cfg_attr(not(unix), allow(unused_variables))]
pub(super) async fn listen(
    address: &Address,
    group: Option<&str>,
) -> io::Result<(Listener, Address)> {
    let listening = match address {
        Address::Tcp(address) => listen_on_port(*address),
        #[cfg(unix)]
        Address::Unix(path) => {
            let listener = super::socket::listen(path, group, BACKLOG).await;
            listener.map(|listener| (listener, address.clone()))
        }
        #[cfg(not(unix))]
        Address::Unix(_) => Err(io::Error::other("this system needs 127.0.0.1:PORT")),
    };
    let place = address.parts().1;
    listening.map_err(|error| io::Error::other(format!("can't listen on {place}: {error}")))
}

fn listen_on_port(address: SocketAddr) -> io::Result<(Listener, Address)> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
    socket.set_reuseaddr(cfg!(unix))?;
    // Connections inherit this, so one whose engine's machine has vanished ends in time.
    socket.set_keepalive(true)?;
    socket.bind(address)?;
    let chosen = Address::Tcp(socket.local_addr()?);
    Ok((Listener::Tcp(socket.listen(BACKLOG)?), chosen))
}

/// The next connection. A lack of file descriptors passes, so after an error it only pauses.
pub(super) async fn accept(listener: &Listener) -> Option<Box<dyn Stream>> {
    match listener.accept().await {
        Ok(stream) => return Some(stream),
        Err(error) => tracing::warn!("can't accept a connection: {error}"),
    }
    tokio::time::sleep(Duration::from_millis(250)).await;
    None
}

/// The open connections, oldest first, each with the task that serves it and keeps it alive.
type Open = Vec<(Weak<Connection>, JoinHandle<()>)>;

pub(super) async fn accept_for_ever(listener: &Listener, server: &Arc<Server>) -> Infallible {
    let mut open = Open::new();
    loop {
        let accepted = accept(listener).await;
        open.retain(|(_, task)| !task.is_finished());
        let Some(stream) = accepted else {
            close_a_spare(&mut open);
            continue;
        };
        if open.len() >= MAX_CONNECTIONS && !close_a_spare(&mut open) {
            tracing::warn!("refused a connection: the limit is {MAX_CONNECTIONS} configured ones");
            continue;
        }
        let connection = Connection::new(server.clone());
        let task = server.connections.spawn(connection.clone().serve(stream));
        open.push((Arc::downgrade(&connection), task));
    }
}

/// Closes the oldest connection that holds no settings, if there is one. Its engine loses
/// nothing, and connects again if it has another call to make.
fn close_a_spare(open: &mut Open) -> bool {
    let spare = open.iter().position(|(connection, _)| {
        connection.upgrade().is_none_or(|connection| !connection.is_configured())
    });
    if let Some(index) = spare {
        open.remove(index).1.abort();
    }
    spare.is_some()
}
