//! Strings for generated configurations.

use fastrand::Rng;
use regex_syntax::hir::{Class, Hir, HirKind};

use crate::schema::CustomType;

/// Texts that handlers and remotes tend to damage. None has a slash: a provider may take it for a path.
const HARD: [&str; 22] = [
    "",
    " padded ",
    "MiXed Case",
    "007",
    "1e3",
    "9007199254740993",
    "true",
    "null",
    "it's \"quoted\"",
    "back\\slash",
    "two\nlines\n",
    "tab\tand\r\nreturn",
    "${not} %{filled}",
    "<a & b>",
    "a,b=c:d",
    "100%25+",
    "naïve café",
    "Straße İı",
    "日本語",
    "שלום",
    "🦀 👩‍👩‍👧",
    "q\u{307}\u{323} ﬁ\u{a0}\u{2028}",
];
const LETTERS: [char; 10] = ['a', 'z', 'Q', '0', '-', ' ', 'é', 'ж', '語', '🦀'];

/// A short word that any provider should take.
pub fn word(rng: &mut Rng) -> String {
    (0..rng.usize(3..9)).map(|_| rng.lowercase()).collect()
}

/// Any text, with a number of characters from `least` to `most`.
pub fn any(rng: &mut Rng, least: usize, most: Option<usize>) -> String {
    let hard = |rng: &mut Rng| HARD[rng.usize(..HARD.len())].to_owned();
    let text = match rng.u8(..10) {
        0 | 1 => word(rng),
        2..=5 => hard(rng),
        6 | 7 => hard(rng) + &word(rng) + &hard(rng),
        8 => String::new(),
        // The longest that is allowed, or else longer than many a database column.
        _ => return pad(rng, String::new(), most.unwrap_or(300).min(5000).max(least)),
    };
    pad(rng, text.chars().take(most.unwrap_or(usize::MAX)).collect(), least)
}

fn pad(rng: &mut Rng, mut text: String, length: usize) -> String {
    text.extend((text.chars().count()..length).map(|_| LETTERS[rng.usize(..LETTERS.len())]));
    text
}

/// Text of a custom type that has a syntax, in a spelling that a remote may not keep.
pub fn of_type(rng: &mut Rng, custom: CustomType) -> Option<String> {
    let choices: &[&str] = match custom {
        CustomType::Json => &[
            "{}",
            "[]",
            "{ \"b\": 1, \"a\": [2, 1] }",
            "{\"id\":9007199254740993}",
            "{\"t\":\"é🦀\",\"n\":null}",
        ],
        CustomType::Rfc3339 => &[
            "2030-01-31T12:00:00Z",
            "2028-02-29T23:59:59+05:30",
            "1970-01-01T00:00:00Z",
            "2040-06-01T00:00:00.125-08:00",
        ],
        CustomType::Cidr => {
            &["10.0.0.0/16", "0.0.0.0/0", "192.0.2.1/32", "2001:db8::/32", "2001:0DB8:0:0::/64"]
        }
        CustomType::Duration => &["90s", "60m", "1h30m", "24h", "1.5h"],
        CustomType::CaseInsensitive | CustomType::Multiset => return None,
    };
    rng.choice(choices).map(|text| (*text).to_owned())
}

/// Text that matches `pattern`, but for its anchors. Open repeats run up to `stretch` extra times.
pub fn matching(rng: &mut Rng, pattern: &Hir, stretch: u32, out: &mut String) {
    match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => out.push_str(&String::from_utf8_lossy(&literal.0)),
        HirKind::Class(Class::Unicode(class)) => {
            let ranges = class.ranges();
            let allowed =
                |c: &char| ranges.iter().any(|range| (range.start()..=range.end()).contains(c));
            // Most of a wide class is unassigned or unprintable, so ordinary characters come first.
            let ordinary = ('!'..='~').filter(|c| *c != '/').chain(LETTERS).filter(allowed);
            let ordinary: Vec<char> = ordinary.collect();
            out.extend(
                rng.choice(ordinary).or_else(|| rng.choice(ranges).map(|range| range.start())),
            );
        }
        HirKind::Class(Class::Bytes(class)) => {
            out.extend(
                rng.choice(class.ranges())
                    .map(|range| char::from(rng.u8(range.start()..=range.end()))),
            );
        }
        HirKind::Repetition(repeat) => {
            let most = repeat.max.unwrap_or(repeat.min.saturating_add(stretch));
            let count = match rng.u8(..4) {
                _ if stretch == 0 => repeat.min,
                0 => repeat.min,
                1 => most,
                _ => rng.u32(repeat.min..=most),
            };
            for _ in 0..count {
                if out.len() < 1 << 16 {
                    matching(rng, &repeat.sub, stretch, out);
                }
            }
        }
        HirKind::Capture(group) => matching(rng, &group.sub, stretch, out),
        HirKind::Concat(parts) => parts.iter().for_each(|part| matching(rng, part, stretch, out)),
        HirKind::Alternation(choices) => {
            if let Some(choice) = rng.choice(choices) {
                matching(rng, choice, stretch, out);
            }
        }
    }
}
