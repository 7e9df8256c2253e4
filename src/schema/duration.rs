//! Durations as `timeouts` blocks write them.

use std::time::Duration;

const UNITS: [(&str, f64); 7] = [
    ("ns", 1e-9),
    ("us", 1e-6),
    ("µs", 1e-6),
    ("ms", 1e-3),
    ("s", 1.0),
    ("m", 60.0),
    ("h", 3600.0),
];

/// Far enough to mean never, and near enough to add to a clock.
const LONGEST_SECONDS: f64 = 1e9;

/// Reads a duration such as `"1h30m"` or `"2.5s"`, or says what is wrong with it.
pub fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    const REFUSAL: &str =
        "is not a duration above zero; write it like \"30s\", \"10m\" or \"1h30m\"";
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let (mut rest, mut seconds) = (text, 0.0);
    while !rest.is_empty() {
        let (amount, tail) = rest.split_at(rest.find(|c| !is_numeric(c)).ok_or(REFUSAL)?);
        let (unit, tail) = tail.split_at(tail.find(is_numeric).unwrap_or(tail.len()));
        let scale = UNITS.iter().find(|entry| entry.0 == unit).ok_or(REFUSAL)?.1;
        seconds += scale * amount.parse::<f64>().or(Err(REFUSAL))?;
        rest = tail;
    }
    if seconds > 0.0 {
        Ok(Duration::from_secs_f64(seconds.min(LONGEST_SECONDS)))
    } else {
        Err(REFUSAL)
    }
}
