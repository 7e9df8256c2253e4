//! Lengths of time, as `timeouts` blocks and remotes write them.

use std::time::Duration;

use bigdecimal::{BigDecimal, ToPrimitive, Zero};
use smol_str::format_smolstr;

use crate::value::Text;

/// Each unit with its size.
type Units<'a> = &'a [(&'a str, u64)];

const SECOND: u64 = 1_000_000_000;
const MINUTE: u64 = 60 * SECOND;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;
const GO_UNITS: Units = &[
    ("ns", 1),
    ("us", 1_000),
    ("\u{b5}s", 1_000),
    ("\u{3bc}s", 1_000),
    ("ms", 1_000_000),
    ("s", SECOND),
    ("m", MINUTE),
    ("h", HOUR),
];
/// Far enough to mean never, and near enough to add to a clock.
const LONGEST_SECONDS: f64 = 1e9;
/// Longer text is no duration, and its digits would be slow to add up.
const MOST_BYTES: usize = 256;

/// The sum of amounts such as `1h30m`, if each has one of `units`.
fn add_up(mut text: &str, units: Units) -> Option<BigDecimal> {
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut sum = (text.len() <= MOST_BYTES).then(BigDecimal::zero)?;
    while !text.is_empty() {
        let (amount, tail) = text.split_at(text.find(|c| !is_numeric(c)).unwrap_or(text.len()));
        let (unit, tail) = tail.split_at(tail.find(is_numeric).unwrap_or(tail.len()));
        let size = units.iter().find(|entry| entry.0 == unit)?.1;
        sum += amount.parse::<BigDecimal>().ok()? * BigDecimal::from(size);
        text = tail;
    }
    Some(sum)
}

/// Reads a duration such as `"1h30m"` or `"2.5s"`, or says what is wrong with it.
pub fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    let nanoseconds = add_up(text, GO_UNITS).and_then(|sum| sum.to_f64()).filter(|sum| *sum > 0.0);
    nanoseconds
        .map(|sum| Duration::from_secs_f64((sum / SECOND as f64).min(LONGEST_SECONDS)))
        .ok_or("is not a duration above zero; write it like \"30s\", \"10m\" or \"1h30m\"")
}

/// One text for every spelling of a length of time.
pub(super) fn canonical_duration(text: &str) -> Option<Text> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    if !unsigned.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    // A month has no fixed length, so months are counted apart.
    let (months, nanoseconds) = match unsigned.strip_prefix('P') {
        Some(period) => {
            let (date, time) = period.split_once('T').unwrap_or((period, ""));
            let months = add_up(date, &[("Y", 12), ("M", 1), ("W", 0), ("D", 0)])?;
            let days = add_up(date, &[("Y", 0), ("M", 0), ("W", 7 * DAY), ("D", DAY)])?;
            (months, days + add_up(time, &[("H", HOUR), ("M", MINUTE), ("S", SECOND)])?)
        }
        None => {
            let units = [GO_UNITS, &[("d", DAY), ("w", 7 * DAY)]].concat();
            let bare_seconds = || add_up(unsigned, &[("", SECOND)]);
            (BigDecimal::zero(), add_up(unsigned, &units).or_else(bare_seconds)?)
        }
    };
    let signed = |amount: BigDecimal| if text.starts_with('-') { -amount } else { amount };
    let [months, nanoseconds] = [months, nanoseconds].map(|amount| signed(amount).normalized());
    Some(format_smolstr!("{months} months {nanoseconds} ns"))
}
