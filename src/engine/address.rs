//! Providers' addresses, which users may write without a host.

/// Whether `written` names the provider whose whole address is `source`.
///
/// An address with no host fits any host, and a bare name is in the namespace `hashicorp`.
pub fn names(written: &str, source: &str) -> bool {
    let without_host = source.split_once('/').map_or("", |(_, rest)| rest);
    let bare = without_host.strip_prefix("hashicorp/");
    let mut forms = [source, without_host].into_iter().chain(bare);
    forms.any(|form| form.eq_ignore_ascii_case(written))
}
