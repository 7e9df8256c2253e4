//! The proxy variables, with the meaning that they have to the engines.

use std::net::IpAddr;

use ipnet::IpNet;
use url::{Host, Url};

use crate::handler::{Cause, HandlerError};

/// The proxy that requests to `origin` go through. `variable` reads the environment.
pub fn proxy_for(
    origin: &Url,
    variable: impl Fn(&str) -> Option<String>,
) -> Result<Option<Url>, HandlerError> {
    let either_case = |name: &str| {
        let values = [variable(name), variable(&name.to_lowercase())].into_iter().flatten();
        values.map(|value| value.trim().to_owned()).find(|value| !value.is_empty())
    };
    let name = if origin.scheme() == "https" { "HTTPS_PROXY" } else { "HTTP_PROXY" };
    let Some(proxy) = either_case(name) else { return Ok(None) };
    let exempt = either_case("NO_PROXY").unwrap_or_default().to_lowercase();
    if is_loopback(origin) || exempt.split(',').any(|entry| names(entry.trim(), origin)) {
        return Ok(None);
    }
    let proxy = match proxy.split_once("://") {
        None => format!("http://{proxy}"),
        // The engines leave it to a SOCKS proxy to look the host up.
        Some(("socks5", rest)) => format!("socks5h://{rest}"),
        Some(("http" | "https" | "socks5h", _)) => proxy,
        Some(_) => return Err(unusable_proxy()),
    };
    proxy.parse().map(Some).map_err(|_| unusable_proxy())
}

pub fn unusable_proxy() -> HandlerError {
    let remedy = "Set HTTPS_PROXY and HTTP_PROXY like http://proxy.internal:3128.";
    HandlerError::new(Cause::NotSent, "the proxy is not a URL", remedy)
}

fn address(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(address.to_canonical()),
        Host::Domain(_) => None,
    }
}

fn is_loopback(url: &Url) -> bool {
    let last_label = url.domain().and_then(|name| name.trim_end_matches('.').rsplit('.').next());
    last_label == Some("localhost") || address(url).is_some_and(|address| address.is_loopback())
}

/// Whether one entry of `NO_PROXY` names the host and port of `url`.
fn names(entry: &str, url: &Url) -> bool {
    if let Ok(network) =
        entry.parse::<IpNet>().or_else(|_| entry.parse::<IpAddr>().map(IpNet::from))
    {
        return address(url).is_some_and(|address| network.contains(&address));
    }
    let host = match entry.rsplit_once(':').filter(|_| !entry.ends_with(']')) {
        Some((host, port)) if port.parse().ok() == url.port_or_known_default() => host,
        Some(_) => return false,
        None => entry,
    };
    if let Ok(named) = host.trim_matches(['[', ']']).parse() {
        return address(url) == Some(named);
    }
    // `.a.org` and `*.a.org` are only the hosts under it, and `a.org` is itself too.
    let suffix = format!(".{}", host.trim_start_matches("*.").trim_start_matches('.'));
    entry == "*"
        || url
            .domain()
            .is_some_and(|name| name == host || (!host.is_empty() && name.ends_with(&suffix)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proxy(url: &str, variables: &[(&str, &str)]) -> Option<String> {
        let variable = |name: &str| variables.iter().find(|v| v.0 == name).map(|v| v.1.into());
        proxy_for(&url.parse().unwrap(), variable).unwrap().map(String::from)
    }

    #[test]
    fn each_scheme_has_its_variable_and_all_proxy_is_not_read() {
        let all =
            [("https_proxy", "Ann:Pw@a:1"), ("HTTP_PROXY", "socks5://b:2"), ("http_proxy", "c")];
        assert_eq!(proxy("https://x.test", &all).unwrap(), "http://Ann:Pw@a:1/");
        assert_eq!(proxy("http://x.test", &all).unwrap(), "socks5h://b:2");
        assert_eq!(proxy("https://x.test", &[("HTTP_PROXY", "a"), ("ALL_PROXY", "b")]), None);
    }

    #[test]
    fn loopback_and_what_no_proxy_names_are_reached_directly() {
        for (exempt, direct, proxied) in [
            (
                "",
                &["LOCALHOST", "a.localhost.", "127.9.0.1", "[::ffff:127.0.0.1]"][..],
                &["localhost.test", "a.test."][..],
            ),
            ("*", &["a.test", "192.0.2.1"], &[]),
            ("x, A.test", &["a.test", "b.a.test:1"], &["ba.test"]),
            (".a.test,*.b.test", &["c.a.test", "c.b.test"], &["a.test", "b.test"]),
            ("a.test:80,192.0.2.1:1", &["a.test", "192.0.2.1:1"], &["a.test:1", "192.0.2.1"]),
            ("192.0.2.0/25,2001:db8::1", &["192.0.2.7", "[2001:db8::1]"], &["192.0.2.200"]),
            ("[2001:db8::1]:1", &["[2001:db8::1]:1"], &["[2001:db8::1]"]),
        ] {
            let variables = [("HTTP_PROXY", "p"), ("no_proxy", exempt)];
            let is_proxied = |host: &&str| proxy(&format!("http://{host}"), &variables).is_some();
            assert!(!direct.iter().any(is_proxied) && proxied.iter().all(is_proxied), "{exempt}");
        }
    }
}
