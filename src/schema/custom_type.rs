//! Looser equalities, for remotes that rewrite what they are given.

use std::net::IpAddr;

use smol_str::format_smolstr;
use time::{OffsetDateTime, format_description::well_known::Rfc3339};

use super::duration::canonical_duration;
use crate::value::{Text, json};

/// What makes two values of an attribute mean the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CustomType {
    /// JSON text, whatever its spacing, key order and spelling of numbers.
    Json,
    /// Text in any letter case.
    CaseInsensitive,
    /// An instant, in any time zone.
    Rfc3339,
    /// An IP address with a prefix length, in any spelling.
    Cidr,
    /// A list in any order.
    Multiset,
    /// A length of time: in Go's units with `d` and `w`, as in ISO 8601, or in bare seconds.
    Duration,
}

impl CustomType {
    /// Every custom type, with its name in a manifest.
    pub(crate) const NAMES: [(CustomType, &str); 6] = [
        (CustomType::Json, "json"),
        (CustomType::CaseInsensitive, "case_insensitive"),
        (CustomType::Rfc3339, "rfc3339"),
        (CustomType::Cidr, "cidr"),
        (CustomType::Multiset, "multiset"),
        (CustomType::Duration, "duration"),
    ];

    /// Its name in a manifest.
    pub(crate) fn name(self) -> &'static str {
        CustomType::NAMES[self as usize].1
    }

    /// One text for all texts that mean the same, or what is wrong with `text`.
    pub(crate) fn canonical(self, text: &Text) -> Result<Text, &'static str> {
        match self {
            CustomType::Json => json::parse(text.as_bytes())
                .map(|value| json::to_string(&value).into())
                .or(Err("is not valid JSON; jsonencode() writes it for you")),
            // Upper case first, so that "ß" and "SS" meet.
            CustomType::CaseInsensitive => Ok(text.to_uppercase().to_lowercase().into()),
            CustomType::Rfc3339 => OffsetDateTime::parse(text, &Rfc3339)
                .map(|instant| format_smolstr!("@{}ns", instant.unix_timestamp_nanos()))
                .or(Err("is not an RFC 3339 time; write it like \"2030-01-31T12:00:00Z\"")),
            CustomType::Cidr => canonical_cidr(text).ok_or(
                "is not in CIDR notation; write it like \"10.0.0.0/16\" or \"2001:db8::/32\"",
            ),
            CustomType::Multiset => Ok(text.clone()),
            CustomType::Duration => canonical_duration(text)
                .ok_or("is not a length of time; write it like \"1h30m\", \"PT90M\" or \"5400\""),
        }
    }
}

fn canonical_cidr(text: &str) -> Option<Text> {
    let (address, length) = text.split_once('/').filter(|parts| !parts.1.starts_with('+'))?;
    let (address, length): (IpAddr, u8) = (address.parse().ok()?, length.parse().ok()?);
    let bits = if address.is_ipv4() { 32 } else { 128 };
    (length <= bits).then(|| format_smolstr!("{address}/{length}"))
}
