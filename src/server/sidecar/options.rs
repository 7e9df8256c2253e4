//! The flags of `serve`. They are read here, since a provider written in Rust has no clap.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fmt, io,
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

/// What is wrong with the arguments of `serve` or `probe`.
#[derive(Debug)]
pub(super) enum UsageError {
    NotUtf8(OsString),
    UnknownFlag(String),
    TakesNoValue(&'static str),
    LacksValue { flag: &'static str, value: &'static str },
    GivenTwice(&'static str),
    NoListen,
    NotNameAndValue,
    SettingTwice(String),
    NotOnLoopback(SocketAddr),
    GroupForPort,
    NotAPid(String),
    NotASocket(String, io::Error),
    NotAHostAndPort(String),
    NotAnAddress(String),
    NotOneAddress,
}

impl fmt::Display for UsageError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NotUtf8(word) => write!(f, "{word:?} is not UTF-8"),
            Self::UnknownFlag(name) => write!(f, "serve has no flag {name:?}\n\n{}", usage()),
            Self::TakesNoValue(flag) => write!(f, "--{flag} takes no value"),
            Self::LacksValue { flag, value } => write!(f, "--{flag} lacks its {value}"),
            Self::GivenTwice(flag) => write!(f, "--{flag} is given twice; remove one"),
            Self::NoListen => write!(f, "give --{LISTEN} unix:PATH, or --{LISTEN} HOST:PORT"),
            Self::NotNameAndValue => write!(f, "write --{SETTING} NAME=VALUE"),
            Self::SettingTwice(name) => write!(f, "--{SETTING} {name} is given twice; remove one"),
            Self::NotOnLoopback(address) => write!(
                f,
                "{address} is not on loopback, and engines attach with no TLS or login: anyone \
                 who reaches it could use the provider and read its secrets. \
                 Listen on unix:PATH or 127.0.0.1, or add --{ALLOW_NETWORK}"
            ),
            Self::GroupForPort => {
                write!(f, "--{SOCKET_GROUP} can't guard a port; listen on unix:PATH")
            }
            Self::NotAPid(text) => {
                write!(f, "--{PID} {text:?} is not a process ID; give one such as 1")
            }
            Self::NotASocket(text, error) => {
                write!(f, "{text:?} names no socket ({error}); write unix:PATH")
            }
            Self::NotAHostAndPort(text) => {
                write!(f, "{text:?} is not an address; write it like 127.0.0.1:7000")
            }
            Self::NotAnAddress(text) => {
                write!(f, "{}, or unix:PATH for a socket", Self::NotAHostAndPort(text.clone()))
            }
            Self::NotOneAddress => write!(f, "probe takes one address: unix:PATH, or HOST:PORT"),
        }
    }
}

impl Options {
    pub fn parse(arguments: &[OsString]) -> Result<Options, UsageError> {
        let given = pairs(arguments)?;
        let get = |name| given.iter().find(|pair| pair.0 == name).map(|pair| pair.1);
        let listen = address(get(LISTEN).ok_or(UsageError::NoListen)?)?;
        if let Address::Tcp(address) = listen {
            if !address.ip().to_canonical().is_loopback() && get(ALLOW_NETWORK).is_none() {
                return Err(UsageError::NotOnLoopback(address));
            }
            if get(SOCKET_GROUP).is_some() {
                return Err(UsageError::GroupForPort);
            }
        }
        let metrics = get(METRICS).map(|text| {
            host_and_port(text).ok_or_else(|| UsageError::NotAHostAndPort(text.into()))
        });
        Ok(Options {
            listen,
            pid: get(PID).map_or(Ok(std::process::id()), pid)?,
            socket_group: get(SOCKET_GROUP).map(String::from),
            settings: settings(&given)?,
            open: given.iter().filter(|pair| pair.0 == OPEN).map(|pair| pair.1.into()).collect(),
            metrics: metrics.transpose()?,
        })
    }
}

/// Each flag that is given, with its value.
fn pairs(arguments: &[OsString]) -> Result<Vec<(&'static str, &str)>, UsageError> {
    let mut words =
        arguments.iter().map(|word| word.to_str().ok_or_else(|| UsageError::NotUtf8(word.clone())));
    let mut given = Vec::new();
    while let Some(word) = words.next().transpose()? {
        let (name, joined) = word.split_once('=').map_or((word, None), |(n, v)| (n, Some(v)));
        let flag = FLAGS.iter().find(|flag| name.strip_prefix("--") == Some(flag.name));
        let flag = flag.ok_or_else(|| UsageError::UnknownFlag(name.into()))?;
        let value = match (flag.value, joined) {
            (None, None) => "",
            (None, Some(_)) => return Err(UsageError::TakesNoValue(flag.name)),
            (Some(_), Some(value)) => value,
            (Some(value), None) => {
                words.next().ok_or(UsageError::LacksValue { flag: flag.name, value })??
            }
        };
        let may_repeat = [SETTING, OPEN].contains(&flag.name);
        if !may_repeat && given.iter().any(|(earlier, _)| *earlier == flag.name) {
            return Err(UsageError::GivenTwice(flag.name));
        }
        given.push((flag.name, value));
    }
    Ok(given)
}

fn settings(given: &[(&str, &str)]) -> Result<BTreeMap<String, String>, UsageError> {
    let mut settings = BTreeMap::new();
    for (_, text) in given.iter().filter(|(flag, _)| *flag == SETTING) {
        let (name, value) = text.split_once('=').ok_or(UsageError::NotNameAndValue)?;
        if settings.insert(name.into(), value.into()).is_some() {
            return Err(UsageError::SettingTwice(name.into()));
        }
    }
    Ok(settings)
}

fn pid(text: &str) -> Result<u32, UsageError> {
    match text.parse::<i32>() {
        Ok(pid) if pid > 0 => Ok(pid.unsigned_abs()),
        _ => Err(UsageError::NotAPid(text.into())),
    }
}

/// Reads `unix:PATH` or `HOST:PORT`. The path is made absolute, since engines run elsewhere.
pub(super) fn address(text: &str) -> Result<Address, UsageError> {
    match text.strip_prefix("unix:") {
        Some(path) => std::path::absolute(path)
            .map(Address::Unix)
            .map_err(|error| UsageError::NotASocket(text.into(), error)),
        None => host_and_port(text)
            .map(Address::Tcp)
            .ok_or_else(|| UsageError::NotAnAddress(text.into())),
    }
}

fn host_and_port(text: &str) -> Option<SocketAddr> {
    text.to_socket_addrs().ok()?.next()
}
