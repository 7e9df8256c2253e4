//! Sockets of either kind: a unix socket, or a TCP port.

use std::{io, net::SocketAddr, path::PathBuf};

use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
};

/// A connection of any kind.
pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin + 'static {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin + 'static> Stream for T {}

/// Where a plugin listens.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Address {
    /// A unix socket.
    Unix(PathBuf),
    /// A TCP port.
    Tcp(SocketAddr),
}

impl Address {
    /// The network and the address on it, as the engines name them.
    pub fn parts(&self) -> (&'static str, String) {
        match self {
            Address::Unix(path) => ("unix", path.display().to_string()),
            Address::Tcp(address) => ("tcp", address.to_string()),
        }
    }

    /// Opens a connection.
    pub async fn connect(&self) -> io::Result<Box<dyn Stream>> {
        match self {
            #[cfg(unix)]
            Address::Unix(path) => Ok(Box::new(tokio::net::UnixStream::connect(path).await?)),
            #[cfg(not(unix))]
            Address::Unix(_) => Err(io::ErrorKind::Unsupported.into()),
            Address::Tcp(address) => without_delay(TcpStream::connect(address).await?),
        }
    }
}

fn without_delay(stream: TcpStream) -> io::Result<Box<dyn Stream>> {
    stream.set_nodelay(true)?;
    Ok(Box::new(stream))
}

/// A socket that accepts connections.
pub enum Listener {
    /// A unix socket.
    #[cfg(unix)]
    Unix {
        /// Removes the socket's file. It is dropped first, while nobody can take that for stale.
        _file: Box<dyn Send + Sync>,
        /// The socket itself.
        listener: tokio::net::UnixListener,
    },
    /// A TCP port.
    Tcp(TcpListener),
}

impl Listener {
    /// Listens where only this user can connect: on a socket in a new folder, or else on loopback.
    pub async fn private() -> io::Result<(Listener, Address)> {
        #[cfg(unix)]
        {
            use std::os::unix::fs::PermissionsExt;
            // A socket's path must be short, and must not break the handshake's line.
            let suits = |root: &PathBuf| {
                root.to_str().is_some_and(|root| root.len() < 80 && !root.contains(['|', '\n']))
            };
            let chosen = std::env::var_os("PLUGIN_UNIX_SOCKET_DIR").map(PathBuf::from);
            let root = Some(chosen.unwrap_or_else(std::env::temp_dir)).filter(suits);
            let folder = tempfile::Builder::new()
                .prefix("terrashim")
                .permissions(std::fs::Permissions::from_mode(0o700))
                .tempdir_in(root.unwrap_or_else(|| "/tmp".into()))?;
            let path = folder.path().join("sock");
            let listener = tokio::net::UnixListener::bind(&path)?;
            Ok((Listener::Unix { listener, _file: Box::new(folder) }, Address::Unix(path)))
        }
        #[cfg(not(unix))]
        {
            let listener = TcpListener::bind("127.0.0.1:0").await?;
            let address = Address::Tcp(listener.local_addr()?);
            Ok((Listener::Tcp(listener), address))
        }
    }

    /// Waits for the next connection.
    pub async fn accept(&self) -> io::Result<Box<dyn Stream>> {
        Ok(self.accept_with_pid().await?.0)
    }

    /// The same, with the ID of the process that made it, where the system tells that.
    pub async fn accept_with_pid(&self) -> io::Result<(Box<dyn Stream>, Option<i32>)> {
        match self {
            #[cfg(unix)]
            Listener::Unix { listener, .. } => {
                let stream = listener.accept().await?.0;
                let pid = stream.peer_cred().ok().and_then(|peer| peer.pid());
                Ok((Box::new(stream), pid))
            }
            Listener::Tcp(listener) => Ok((without_delay(listener.accept().await?.0)?, None)),
        }
    }
}
