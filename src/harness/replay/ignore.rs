//! The paths of `--ignore`.

use std::sync::LazyLock;

use regex::Regex;
use smol_str::ToSmolStr;

use crate::{
    harness::error::{Error, Result},
    value::{Path, Step, Text},
};

/// Paths such as `id`, `ipam_pool.id`, `rules[0].port` and `tags["made"]`.
///
/// A path may start with a type. An index or key that it leaves out stands for all of them.
pub struct Ignored(Vec<Vec<Text>>);

impl Ignored {
    /// Reads the paths.
    pub fn parse(paths: &[String]) -> Result<Ignored> {
        paths.iter().map(|path| steps(path)).collect::<Result<_>>().map(Ignored)
    }

    /// Whether there are no paths.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether `path` is ignored in the type that a configuration calls `label`.
    pub fn covers(&self, label: &str, path: &Path) -> bool {
        let label: Vec<Text> = label.split('.').map(Text::from).collect();
        self.0.iter().any(|pattern| {
            // The word `data` may be left out.
            let types = [&[], &label[..], &label[label.len() - 1..]];
            let mut rests = types.into_iter().filter_map(|prefix| pattern.strip_prefix(prefix));
            rests.any(|rest| matches(rest, path.steps()))
        })
    }
}

fn steps(path: &str) -> Result<Vec<Text>> {
    static STEP: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r#"^(?:\.?([^.\[\]"\s]+)|\[([0-9]+|\*)\]|\["([^"]*)"\])"#).ok()
    });
    let (mut rest, mut steps) = (path, Vec::new());
    while !rest.is_empty() || steps.is_empty() {
        let Some(found) = STEP.as_ref().and_then(|step| step.captures(rest)) else {
            return Err(Error::new(format!(
                "{path:?} is not a path to ignore; write it like id, TYPE.id or rules[0].port"
            )));
        };
        let (whole, [step]) = found.extract();
        steps.push(step.into());
        rest = &rest[whole.len()..];
    }
    Ok(steps)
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
