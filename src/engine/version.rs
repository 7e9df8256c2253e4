//! Version constraints, as the engines read them.

use std::str::FromStr;

use anyhow::{Error, Result, anyhow};
use semver::Version;

/// An operator comes before those that are its start.
const OPERATORS: [&str; 7] = [">=", "<=", "!=", "~>", ">", "<", "="];

struct Bound {
    operator: &'static str,
    version: Version,
    /// Whether all three numbers were written.
    has_patch: bool,
}

/// Bounds that must all hold, such as `>= 6.0, < 7.0`.
pub struct Constraint(Vec<Bound>);

impl FromStr for Constraint {
    type Err = Error;

    fn from_str(text: &str) -> Result<Constraint> {
        let bounds = text.split(',').filter(|_| !text.trim().is_empty()).map(Bound::parse);
        let invalid =
            || anyhow!("{text:?} is not a version constraint; write it like \">= 6.0, < 7.0\"");
        bounds.collect::<Option<_>>().map(Constraint).ok_or_else(invalid)
    }
}

impl Constraint {
    /// Whether `version` will do. A pre-release does only where it is asked for by name.
    pub fn allows(&self, version: &Version) -> bool {
        let is_exact = |bound: &Bound| bound.operator == "=";
        (version.pre.is_empty() || self.0.iter().any(is_exact))
            && self.0.iter().all(|bound| bound.allows(version))
    }
}

impl Bound {
    fn parse(text: &str) -> Option<Bound> {
        let text = text.trim();
        let written = OPERATORS.into_iter().find_map(|sign| Some((sign, text.strip_prefix(sign)?)));
        let (operator, rest) = written.unwrap_or(("=", text));
        let (numbers, suffix) = rest.split_at(rest.find(['-', '+']).unwrap_or(rest.len()));
        let missing = 2_usize.checked_sub(numbers.matches('.').count())?;
        let version = format!("{}{}{suffix}", numbers.trim(), ".0".repeat(missing)).parse().ok()?;
        Some(Bound { operator, version, has_patch: missing == 0 })
    }

    fn allows(&self, version: &Version) -> bool {
        let order = version.cmp_precedence(&self.version);
        match self.operator {
            "!=" => order.is_ne(),
            ">" => order.is_gt(),
            ">=" => order.is_ge(),
            "<" => order.is_lt(),
            "<=" => order.is_le(),
            // Only the last number that is written may grow.
            "~>" => {
                order.is_ge()
                    && version.major == self.version.major
                    && (!self.has_patch || version.minor == self.version.minor)
            }
            _ => order.is_eq(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constraints_hold_as_in_the_engines() {
        for (constraint, allowed, refused) in [
            ("", "0.0.1", "1.0.0-rc1"),
            ("4.3", "4.3.0", "4.3.1"),
            ("= 1.0.0-rc1", "1.0.0-rc1", "1.0.0"),
            ("!=4.3.0", "4.3.1", "4.3.0"),
            (">= 6.0, < 7", "6.46.0", "7.0.0"),
            ("> 1.9,<=1.10", "1.10.0", "1.9.0"),
            ("~> 4", "4.9.0", "5.0.0"),
            ("~> 4.2", "4.9.0", "4.1.9"),
            ("~> 4.2.1", "4.2.9", "4.3.0"),
        ] {
            let parsed: Constraint = constraint.parse().unwrap();
            assert!(parsed.allows(&allowed.parse().unwrap()), "{constraint}");
            assert!(!parsed.allows(&refused.parse().unwrap()), "{constraint}");
        }
        for invalid in ["latest", "=> 1", "1.2.3.4", "1,", "^1.0"] {
            assert!(invalid.parse::<Constraint>().is_err(), "{invalid}");
        }
    }
}
