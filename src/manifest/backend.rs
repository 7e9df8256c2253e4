//! The `handler` block.

use std::sync::Arc;

use http::{HeaderName, HeaderValue, Uri};

use super::{
    reader::{Grammar, Reader},
    source::ManifestError,
    syntax::{Expr, Node},
};
use crate::{
    backends::{
        Process, ProcessOptions,
        http::{Http, HttpOptions},
    },
    handler::{Dialect, Handler},
    schema::Numbers,
};

/// The engine's own parallelism.
const DEFAULT_PROCESSES: usize = 10;

const FOR_COMMAND: &[&str] = &["command", "processes", "reuse"];
const FOR_URL: &[&str] = &["url", "headers", "headers_from_env", "proxy_from_env"];
const OWN_HEADERS: &[&str] = &["Content-Length", "Transfer-Encoding", "Idempotency-Key"];
const HANDLER: Grammar = Grammar {
    is_named: false,
    keys: &[FOR_COMMAND, FOR_URL, &["int64_as_string", "ignore_unknown_keys", "omits_empty"]],
    blocks: &["tls"],
};

/// How a manifest's handler is reached.
#[derive(Clone, Debug, PartialEq)]
pub struct Backend {
    pub transport: Transport,
    pub dialect: Dialect,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Transport {
    Process(ProcessOptions),
    Http(Box<HttpOptions>),
}

impl Backend {
    pub(super) fn start(&self) -> Arc<dyn Handler> {
        match self.transport.clone() {
            Transport::Process(options) => Arc::new(Process::new(options, self.dialect)),
            Transport::Http(options) => Arc::new(Http::new(*options, self.dialect)),
        }
    }

    /// Its program and arguments. An HTTP handler has none.
    #[cfg(feature = "cli")]
    pub(super) fn command(&self) -> &[String] {
        match &self.transport {
            Transport::Process(options) => &options.command,
            Transport::Http(_) => &[],
        }
    }
}

impl Reader {
    pub fn backend(&mut self, node: &Node) -> Option<Backend> {
        self.open(node, &HANDLER);
        let as_strings = self.or_default(node, "int64_as_string", Expr::flag);
        let dialect = Dialect {
            numbers: if as_strings { Numbers::WideAsStrings } else { Numbers::Exact },
            ignore_unknown_keys: self.or_default(node, "ignore_unknown_keys", Expr::flag),
            is_the_api: false,
        };
        let is_http = node.entry("url").is_some() && node.entry("command").is_none();
        let (own, foreign) = if is_http { ("url", FOR_COMMAND) } else { ("command", FOR_URL) };
        self.refuse_keys(node, foreign, |key| {
            format!("a handler with a {own} has no {key}; remove one")
        });
        let transport = if is_http {
            Transport::Http(Box::new(HttpOptions {
                headers: self.or_default(node, "headers", headers),
                headers_from_env: self.or_default(node, "headers_from_env", headers),
                proxy_from_env: self.or_default(node, "proxy_from_env", Expr::flag),
                tls: self.tls(node),
                url: self.get(node, "url", url)?,
            }))
        } else {
            if let Some(tls) = self.only(node, "tls") {
                self.refuse(tls.at, "a handler with a command has no tls; remove one");
            }
            let example = ("command", "[\"python3\", \"${path.module}/handler.py\"], or a url");
            Transport::Process(ProcessOptions {
                processes: self.get(node, "processes", processes).unwrap_or(DEFAULT_PROCESSES),
                reuse: self.get(node, "reuse", Expr::flag).unwrap_or(true),
                command: self.require(node, example, command)?,
            })
        };
        Some(Backend { transport, dialect })
    }
}

fn command(expr: &Expr) -> Result<Vec<String>, ManifestError> {
    Some(expr.list(Expr::string)?)
        .filter(|words| words.first().is_some_and(|program| !program.is_empty()))
        .ok_or_else(|| expr.problem("this names no program; list it, and then its arguments"))
}

fn processes(expr: &Expr) -> Result<usize, ManifestError> {
    let count = u16::try_from(expr.count()?).ok().filter(|count| *count > 0);
    count.map(usize::from).ok_or_else(|| expr.problem("this must be from 1 to 65535"))
}

fn url(expr: &Expr) -> Result<Uri, ManifestError> {
    let is_http = |url: &Uri| matches!(url.scheme_str(), Some("http" | "https"));
    let url = expr.string()?.parse().ok().filter(is_http);
    let url =
        url.ok_or_else(|| expr.problem("this must be a URL that starts with http:// or https://"))?;
    if url.authority().is_some_and(|authority| authority.as_str().contains('@')) {
        return Err(expr.problem("a login in the URL is never sent; use headers_from_env"));
    }
    Ok(url)
}

fn headers(expr: &Expr) -> Result<Vec<(String, String)>, ManifestError> {
    let headers = expr.strings_by_name()?;
    for (name, value) in &headers {
        if HeaderName::try_from(name).is_err() || HeaderValue::try_from(value).is_err() {
            let remedy = "use letters, digits and dashes in its name, and one line as its value";
            return Err(expr.problem(format!("{name:?} can't be sent as a header; {remedy}")));
        }
        if OWN_HEADERS.iter().any(|own| own.eq_ignore_ascii_case(name)) {
            return Err(expr.problem(format!("terrashim sets the header {name} itself; remove it")));
        }
    }
    Ok(headers)
}
