//! What a provider says is wrong, and where.

use crate::{
    protocol::wire::{self, attribute_path::step::Selector},
    value::{Path, Step},
};

/// The errors among `diagnostics` in words, if there are any.
pub fn errors_in(diagnostics: &[wire::Diagnostic]) -> Option<String> {
    let errors = diagnostics.iter().filter(|d| d.severity() == wire::diagnostic::Severity::Error);
    let words = errors.map(|error| match error.detail.as_str() {
        "" => error.summary.clone(),
        detail => format!("{}: {detail}", error.summary),
    });
    words.reduce(|all, next| format!("{all}\n{next}"))
}

/// A path of the wire.
pub fn path(path: &wire::AttributePath) -> Path {
    let steps = path.steps.iter().filter_map(|step| match step.selector.as_ref()? {
        Selector::AttributeName(name) => Some(Step::Attribute(name.into())),
        Selector::ElementKeyString(key) => Some(Step::Key(key.into())),
        Selector::ElementKeyInt(index) => usize::try_from(*index).ok().map(Step::Index),
    });
    steps.collect()
}
