//! The flags of `serve`. They are read here, since a provider written in Rust has no clap.

use std::{
    ffi::OsString,
    net::{SocketAddr, ToSocketAddrs},
};

use crate::protocol::handshake::Address;

/// A flag, as help shows it.
pub struct Flag {
    /// Its name, without dashes.
    pub name: &'static str,
    /// What its value is called, unless it is a switch.
    pub value: Option<&'static str>,
    /// What it does.
    pub help: &'static str,
}

const LISTEN: &str = "listen";
const PID: &str = "pid";
const SOCKET_GROUP: &str = "socket-group";
const METRICS: &str = "metrics";
const ALLOW_NETWORK: &str = "allow-unauthenticated-network";

/// Every flag of `serve`.
pub const FLAGS: [Flag; 5] = [
    Flag {
        name: LISTEN,
        value: Some("ADDRESS"),
        help: "Where engines attach: unix:PATH, or HOST:PORT on loopback (required)",
    },
    Flag {
        name: PID,
        value: Some("N"),
        help: "The process that the engine watches, in its own PID namespace [default: this one]",
    },
    Flag {
        name: SOCKET_GROUP,
        value: Some("GROUP"),
        help: "A group, by name or number, that may use the socket too",
    },
    Flag { name: METRICS, value: Some("HOST:PORT"), help: "Serve Prometheus metrics at /metrics" },
    Flag {
        name: ALLOW_NETWORK,
        value: None,
        help: "Listen beyond loopback, where anyone can use the provider and read its secrets",
    },
];

pub(super) struct Options {
    pub listen: Address,
    pub pid: u32,
    pub socket_group: Option<String>,
    pub metrics: Option<SocketAddr>,
}

pub(super) fn usage() -> String {
    let lines = FLAGS.iter().map(|Flag { name, value, help }| {
        format!("  {:<33}{help}\n", format!("--{name} {}", value.unwrap_or_default()))
    });
    format!("Usage: serve --listen ADDRESS [OPTIONS]\n\n{}", lines.collect::<String>())
}

impl Options {
    pub fn parse(arguments: &[OsString]) -> Result<Options, String> {
        let given = pairs(arguments)?;
        let get = |name| given.iter().find(|pair| pair.0 == name).map(|pair| pair.1);
        let listen = address(get(LISTEN).ok_or("give --listen unix:PATH, or --listen HOST:PORT")?)?;
        if let Address::Tcp(address) = listen {
            if !address.ip().to_canonical().is_loopback() && get(ALLOW_NETWORK).is_none() {
                return Err(format!(
                    "{address} is not on loopback, and engines attach with no TLS or login: anyone \
                     who reaches it could use the provider and read its secrets. \
                     Listen on unix:PATH or 127.0.0.1, or add --{ALLOW_NETWORK}"
                ));
            }
            if get(SOCKET_GROUP).is_some() {
                return Err(format!("--{SOCKET_GROUP} can't guard a port; listen on unix:PATH"));
            }
        }
        let pid = get(PID).map_or(Ok(std::process::id()), |text| {
            let pid = text.parse::<i32>().ok().filter(|pid| *pid > 0).map(i32::unsigned_abs);
            pid.ok_or_else(|| format!("--{PID} {text:?} is not a process ID; give one such as 1"))
        })?;
        let metrics = get(METRICS).map(host_and_port).transpose()?;
        Ok(Options { listen, pid, socket_group: get(SOCKET_GROUP).map(String::from), metrics })
    }
}

/// Each flag that is given, with its value.
fn pairs(arguments: &[OsString]) -> Result<Vec<(&'static str, &str)>, String> {
    let mut words =
        arguments.iter().map(|word| word.to_str().ok_or_else(|| format!("{word:?} is not UTF-8")));
    let mut given = Vec::new();
    while let Some(word) = words.next().transpose()? {
        let (name, joined) = word.split_once('=').map_or((word, None), |(n, v)| (n, Some(v)));
        let flag = FLAGS.iter().find(|flag| name.strip_prefix("--") == Some(flag.name));
        let flag = flag.ok_or_else(|| format!("serve has no flag {name:?}\n\n{}", usage()))?;
        let value = match (flag.value, joined) {
            (None, None) => "",
            (None, Some(_)) => return Err(format!("{name} takes no value")),
            (Some(_), Some(value)) => value,
            (Some(due), None) => {
                words.next().ok_or_else(|| format!("{name} lacks its {due}"))??
            }
        };
        if given.iter().any(|(earlier, _)| *earlier == flag.name) {
            return Err(format!("{name} is given twice; remove one"));
        }
        given.push((flag.name, value));
    }
    Ok(given)
}

/// Reads `unix:PATH` or `HOST:PORT`. The path is made absolute, since engines run elsewhere.
pub(super) fn address(text: &str) -> Result<Address, String> {
    match text.strip_prefix("unix:") {
        Some(path) => std::path::absolute(path)
            .map(Address::Unix)
            .map_err(|error| format!("{text:?} names no socket ({error}); write unix:PATH")),
        None => host_and_port(text)
            .map(Address::Tcp)
            .map_err(|fault| format!("{fault}, or unix:PATH for a socket")),
    }
}

fn host_and_port(text: &str) -> Result<SocketAddr, String> {
    let found = text.to_socket_addrs().ok().and_then(|mut found| found.next());
    found.ok_or_else(|| format!("{text:?} is not an address; write it like 127.0.0.1:7000"))
}
