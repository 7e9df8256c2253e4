//! The paths of `--ignore`.

use std::sync::{
    LazyLock,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use anyhow::{Result, bail};
use regex::Regex;
use smol_str::ToSmolStr;

use crate::value::{Path, Step, Text};

/// Paths such as `id`, `ipam_pool.id`, `rules[0].port` and `tags["made"]`.
///
/// A path may start with a type. An index or key that it leaves out stands for all of them.
pub struct Ignored(Vec<Pattern>);

struct Pattern {
    written: String,
    steps: Vec<Text>,
    has_matched: AtomicBool,
}

impl Ignored {
    /// Reads the paths. Each text may have several, with commas between them.
    pub fn parse(texts: &[String]) -> Result<Ignored> {
        let mut patterns = Vec::new();
        for text in texts {
            let mut rest = Some(text.as_str());
            while let Some(paths) = rest {
                let (pattern, after) = first_pattern(paths)?;
                patterns.push(pattern);
                rest = after.strip_prefix(',');
            }
        }
        Ok(Ignored(patterns))
    }

    /// The paths that named nothing in any call so far.
    pub fn unmatched(&self) -> impl Iterator<Item = &str> {
        let unmatched = self.0.iter().filter(|pattern| !pattern.has_matched.load(Relaxed));
        unmatched.map(|pattern| pattern.written.as_str())
    }

    /// Whether there are no paths.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether `path` is ignored in the type that a configuration calls `label`.
    pub fn covers(&self, label: &str, path: &Path) -> bool {
        let label: Vec<Text> = label.split('.').map(Text::from).collect();
        let covering = self.0.iter().filter(|pattern| {
            // The word `data` may be left out.
            let types = [&[], &label[..], &label[label.len() - 1..]];
            let mut rests =
                types.into_iter().filter_map(|prefix| pattern.steps.strip_prefix(prefix));
            rests.any(|rest| matches(rest, path.steps()))
        });
        let mut is_covered = false;
        for pattern in covering {
            pattern.has_matched.store(true, Relaxed);
            is_covered = true;
        }
        is_covered
    }
}

/// The path that `path` starts with, and what follows it.
fn first_pattern(path: &str) -> Result<(Pattern, &str)> {
    static STEP: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r#"^(?:\.?([^.,\[\]"\s]+)|\[([0-9]+|\*)\]|\["([^"]*)"\])"#).ok()
    });
    let (mut rest, mut steps) = (path, Vec::new());
    while steps.is_empty() || !(rest.is_empty() || rest.starts_with(',')) {
        let Some(found) = STEP.as_ref().and_then(|step| step.captures(rest)) else {
            bail!("{path:?} is not a path to ignore; write it like id, TYPE.id or rules[0].port");
        };
        let (whole, [step]) = found.extract();
        steps.push(step.into());
        rest = &rest[whole.len()..];
    }
    let written = path[..path.len() - rest.len()].into();
    Ok((Pattern { written, steps, has_matched: false.into() }, rest))
}

fn matches(pattern: &[Text], path: &[Step]) -> bool {
    let ([wanted, later @ ..], [step, rest @ ..]) = (pattern, path) else {
        return pattern.is_empty();
    };
    let name = match step {
        Step::Attribute(name) | Step::Key(name) => name.clone(),
        Step::Index(index) => index.to_smolstr(),
    };
    ((*wanted == name || wanted == "*") && matches(later, rest))
        || (!matches!(step, Step::Attribute(_)) && matches(pattern, rest))
}
