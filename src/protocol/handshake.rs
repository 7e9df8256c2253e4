//! How an engine and a plugin find each other.

use std::{fmt, str::FromStr};

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};

use super::net::Address;

/// The variable that tells a plugin that an engine started it, and its value. It is no secret.
pub const COOKIE: (&str, &str) =
    ("TF_PLUGIN_MAGIC_COOKIE", "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2");
/// The variable with the protocol versions that the engine speaks.
pub const VERSIONS: &str = "PLUGIN_PROTOCOL_VERSIONS";
/// The variable with the engine's certificate. Without it there is no TLS.
pub const CLIENT_CERT: &str = "PLUGIN_CLIENT_CERT";

/// The variable with the providers that run already, which an engine attaches to.
#[cfg(feature = "cli")]
pub const REATTACH: &str = "TF_REATTACH_PROVIDERS";

/// The key that marks an entry of [`REATTACH`] as being for one engine alone. Engines pass over it.
#[cfg(feature = "cli")]
pub const FOR_ONE_ENGINE: &str = "TerrashimForOneEngine";

impl Address {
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
    #[cfg(feature = "cli")]
    pub fn attach_too(&self, source: &str, protocol: u32) -> anyhow::Result<String> {
        let mut attached = attached_by_user()?;
        attached.insert(source.into(), self.reattach_entry(protocol, std::process::id()));
        Ok(serde_json::Value::from(attached).to_string())
    }
}

/// The entries that the user has put in [`REATTACH`], by their providers' addresses. Those that
/// an outer front has made for its own engine are left out.
#[cfg(feature = "cli")]
pub fn attached_by_user() -> anyhow::Result<serde_json::Map<String, serde_json::Value>> {
    let given = std::env::var(REATTACH).ok().filter(|given| !given.is_empty());
    let invalid =
        |error| anyhow::anyhow!("{REATTACH} is not a JSON object ({error}); fix or unset it");
    let mut entries: serde_json::Map<_, _> =
        serde_json::from_str(given.as_deref().unwrap_or("{}")).map_err(invalid)?;
    entries.retain(|_, entry| entry.get(FOR_ONE_ENGINE).is_none());
    Ok(entries)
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
