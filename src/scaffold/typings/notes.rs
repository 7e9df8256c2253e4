//! What a handler's author should know of an attribute, beyond its type and its description.

use crate::schema::{Added, Attribute, CustomType, Options};

/// A sentence for each habit of the API that terrashim makes up for, or that shapes a call.
pub(super) fn notes(attribute: &Attribute) -> impl Iterator<Item = String> {
    let Options {
        default_from,
        server_default,
        custom_type,
        normalize,
        unreadable,
        ignore_added,
        inherits_ignore_added,
        stable_unless,
        replace_if,
        // These decide the type.
        default: _,
        handler_type: _,
        // These concern only those who write a configuration.
        env: _,
        key: _,
        validators: _,
        min_items: _,
        max_items: _,
        deprecated: _,
    } = attribute.options();
    let added = ignore_added.as_ref().filter(|_| !inherits_ignore_added).map(|added| match added {
        Added::Anything => "What the API adds is dropped (ignore_added).".into(),
        Added::Named(globs) => format!(
            "What the API adds as {} is dropped (ignore_added).",
            globs.written().join(" or ")
        ),
    });
    let is_duration = *custom_type == Some(CustomType::Duration);
    [
        default_from.as_ref().map(|formula| format!("Its default is {formula}.")),
        server_default.then(|| "An update that lists it in cleared resets it.".into()),
        is_duration.then(|| "Any spelling of the same duration will do.".into()),
        normalize.as_ref().map(|formula| format!("Any spelling will do (normalize = {formula}).")),
        unreadable.then(|| "No answer changes its value (unreadable).".into()),
        added,
        (!stable_unless.is_empty()).then(|| {
            format!("It may change only with {} (stable_unless).", stable_unless.join(" or "))
        }),
        replace_if
            .as_ref()
            .map(|formula| format!("Some changes replace (replace_if = {formula}).")),
    ]
    .into_iter()
    .flatten()
}
