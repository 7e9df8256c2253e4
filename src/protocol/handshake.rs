//! How an engine and a plugin find each other.

use std::{fmt, io, net::SocketAddr, path::PathBuf, str::FromStr};

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
};

/// The variable that tells a plugin that an engine started it, and its value. It is no secret.
pub const COOKIE: (&str, &str) =
    ("TF_PLUGIN_MAGIC_COOKIE", "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2");
/// The variable with the protocol versions that the engine speaks.
pub const VERSIONS: &str = "PLUGIN_PROTOCOL_VERSIONS";
/// The variable with the engine's certificate. Without it there is no TLS.
pub const CLIENT_CERT: &str = "PLUGIN_CLIENT_CERT";

/// The variable with the providers that run already, which an engine attaches to.
pub const REATTACH: &str = "TF_REATTACH_PROVIDERS";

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

    /// The entry that attaches an engine to this address, in [`REATTACH`].
    ///
    /// The engine gives up on its calls once `pid` is not a live process.
    pub fn reattach_entry(&self, protocol: u32, pid: u32) -> serde_json::Value {
        let (network, address) = self.parts();
        serde_json::json!({
            "Protocol": "grpc", "ProtocolVersion": protocol, "Pid": pid, "Test": true,
            "Addr": { "Network": network, "String": address },
        })
    }

    /// The value of [`REATTACH`] for an engine that this process runs, with `source` at this address.
    pub fn attach_too(&self, source: &str, protocol: u32) -> Result<String, String> {
        let given = std::env::var(REATTACH).ok().filter(|given| !given.is_empty());
        let mut attached: serde_json::Map<_, _> =
            serde_json::from_str(given.as_deref().unwrap_or("{}")).map_err(|error| {
                format!("{REATTACH} is not a JSON object ({error}); mend or unset it")
            })?;
        attached.insert(source.into(), self.reattach_entry(protocol, std::process::id()));
        Ok(serde_json::Value::from(attached).to_string())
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
        /// The socket itself.
        listener: tokio::net::UnixListener,
        /// The folder to remove when it closes, if it has one of its own.
        _folder: Option<tempfile::TempDir>,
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
            Ok((Listener::Unix { listener, _folder: Some(folder) }, Address::Unix(path)))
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
        match self {
            #[cfg(unix)]
            Listener::Unix { listener, .. } => Ok(Box::new(listener.accept().await?.0)),
            Listener::Tcp(listener) => without_delay(listener.accept().await?.0),
        }
    }
}

/// The first line that a plugin prints.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Handshake {
    /// The provider protocol's major version.
    pub protocol: u32,
    /// Where it listens.
    pub address: Address,
    /// Its certificate as DER, if it speaks TLS.
    pub certificate: Option<Vec<u8>>,
}

impl fmt::Display for Handshake {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (network, address) = self.address.parts();
        let certificate =
            BASE64_STANDARD_NO_PAD.encode(self.certificate.as_deref().unwrap_or_default());
        write!(f, "1|{}|{network}|{address}|grpc|{certificate}", self.protocol)
    }
}

impl FromStr for Handshake {
    type Err = ();

    fn from_str(line: &str) -> Result<Handshake, ()> {
        let fields: Vec<&str> = line.trim_end().split('|').collect();
        let ["1", protocol, network, address, "grpc", rest @ ..] = &fields[..] else {
            return Err(());
        };
        let address = match *network {
            "unix" => Address::Unix(address.into()),
            "tcp" => Address::Tcp(address.parse().or(Err(()))?),
            _ => return Err(()),
        };
        let certificate = rest.first().filter(|text| !text.is_empty());
        let certificate = certificate.map(|text| BASE64_STANDARD_NO_PAD.decode(text)).transpose();
        Ok(Handshake {
            protocol: protocol.parse().or(Err(()))?,
            address,
            certificate: certificate.or(Err(()))?,
        })
    }
}
