//! The flags of `serve`. They are read here, since a provider written in Rust has no clap.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    net::{SocketAddr, ToSocketAddrs},
};

use crate::protocol::net::Address;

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
const SETTING: &str = "setting";
const OPEN: &str = "open";
const METRICS: &str = "metrics";
const ALLOW_NETWORK: &str = "allow-unauthenticated-network";

/// Every flag of `serve`.
pub const FLAGS: [Flag; 7] = [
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
    Flag {
        name: SETTING,
        value: Some("NAME=VALUE"),
        help: "Fix a provider setting, so that no configuration can change it; repeat for more",
    },
    Flag {
        name: OPEN,
        value: Some("NAME"),
        help: "Let configurations choose this setting, and none that isn't opened; repeat for more",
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
    pub settings: BTreeMap<String, String>,
    pub open: Vec<String>,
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
        let no_listen = || format!("give --{LISTEN} unix:PATH, or --{LISTEN} HOST:PORT");
        let listen = address(get(LISTEN).ok_or_else(no_listen)?)?;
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
        Ok(Options {
            listen,
            pid: get(PID).map_or(Ok(std::process::id()), pid)?,
            socket_group: get(SOCKET_GROUP).map(String::from),
            settings: settings(&given)?,
            open: given.iter().filter(|pair| pair.0 == OPEN).map(|pair| pair.1.into()).collect(),
            metrics: get(METRICS).map(host_and_port).transpose()?,
        })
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
            (Some(value), None) => words.next().ok_or(format!("{name} lacks its {value}"))??,
        };
        let may_repeat = [SETTING, OPEN].contains(&flag.name);
        if !may_repeat && given.iter().any(|(earlier, _)| *earlier == flag.name) {
            return Err(format!("{name} is given twice; remove one"));
        }
        given.push((flag.name, value));
    }
    Ok(given)
}

fn settings(given: &[(&str, &str)]) -> Result<BTreeMap<String, String>, String> {
    let mut settings = BTreeMap::new();
    for (_, text) in given.iter().filter(|(flag, _)| *flag == SETTING) {
        let (name, value) = text.split_once('=').ok_or(format!("write --{SETTING} NAME=VALUE"))?;
        if settings.insert(name.into(), value.into()).is_some() {
            return Err(format!("--{SETTING} {name} is given twice; remove one"));
        }
    }
    Ok(settings)
}

fn pid(text: &str) -> Result<u32, String> {
    match text.parse::<i32>() {
        Ok(pid) if pid > 0 => Ok(pid.unsigned_abs()),
        _ => Err(format!("--{PID} {text:?} is not a process ID; give one such as 1")),
    }
}

/// Reads `unix:PATH` or `HOST:PORT`. The path is made absolute, since engines run elsewhere.
pub(super) fn address(text: &str) -> Result<Address, String> {
    match text.strip_prefix("unix:") {
        Some(path) => std::path::absolute(path)
            .map(Address::Unix)
            .map_err(|error| format!("{text:?} names no socket ({error}); write unix:PATH")),
        None => host_and_port(text)
            .map(Address::Tcp)
            .map_err(|fault| fault + ", or unix:PATH for a socket"),
    }
}

fn host_and_port(text: &str) -> Result<SocketAddr, String> {
    let first = text.to_socket_addrs().ok().and_then(|mut all| all.next());
    first.ok_or_else(|| format!("{text:?} is not an address; write it like 127.0.0.1:7000"))
}
