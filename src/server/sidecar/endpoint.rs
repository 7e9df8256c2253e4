//! Where a sidecar listens.

use std::{io, net::SocketAddr, time::Duration};

use tokio::net::{TcpListener, TcpSocket};

use crate::protocol::net::{Address, Listener, Stream};

const BACKLOG: u32 = 1024;

pub(super) struct Endpoint {
    /// Dropped before the listener, while no other sidecar can take the socket for stale.
    #[cfg(unix)]
    _file: Option<super::socket::SocketFile>,
    listener: Listener,
    /// With the port that was chosen, if 0 was asked for.
    pub address: Address,
}

impl Endpoint {
    #[cfg_attr(not(unix), allow(unused_variables))]
    pub async fn open(address: &Address, group: Option<&str>) -> io::Result<Endpoint> {
        match address {
            Address::Tcp(address) => {
                let listener = listen(*address)?;
                Ok(Endpoint {
                    #[cfg(unix)]
                    _file: None,
                    address: Address::Tcp(listener.local_addr()?),
                    listener: Listener::Tcp(listener),
                })
            }
            #[cfg(unix)]
            Address::Unix(path) => {
                let (listener, file) = super::socket::listen(path, group, BACKLOG).await?;
                let listener = Listener::Unix { listener, _folder: None };
                Ok(Endpoint { _file: Some(file), listener, address: address.clone() })
            }
            #[cfg(not(unix))]
            Address::Unix(_) => Err(io::Error::other("this system needs 127.0.0.1:PORT")),
        }
    }

    /// The next connection. A lack of file descriptors passes, so after an error it only pauses.
    pub async fn accept(&self) -> Option<Box<dyn Stream>> {
        match self.listener.accept().await {
            Ok(stream) => return Some(stream),
            Err(error) => tracing::warn!("can't accept a connection: {error}"),
        }
        tokio::time::sleep(Duration::from_millis(250)).await;
        None
    }
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
    socket.set_reuseaddr(cfg!(unix))?;
    // Connections inherit this, so one whose engine's machine has vanished ends in time.
    socket.set_keepalive(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}
