//! Decides whether a change replaces the object.

use super::{
    comparison::{Comparison, is_zero},
    cursor::SchemaCursor,
    pairing,
};
use crate::{
    schema::{Block, Contains, Shape},
    value::{Path, Text, Value},
};

/// Where the prior state is not to be taken at its word.
#[derive(Clone, Copy, Default)]
pub struct Leniency<'a> {
    /// `""`, `0` and `false` may stand for an attribute that nobody set, as in SDKv2's state.
    pub zero_is_unset: bool,
    /// The top-level attributes that an import left wholly or partly empty.
    pub unfilled: &'a [Text],
}

/// The top-level attributes whose change replaces the object. `config` has its defaults.
pub fn replacements(block: &Block, prior: &Value, config: &Value, leniency: Leniency) -> Vec<Path> {
    if prior.is_null() {
        return Vec::new();
    }
    let replacing = block.attributes().iter().enumerate().filter(|(index, attribute)| {
        let comparison = Comparison {
            zero_is_unset: leniency.zero_is_unset,
            unfilled_matches_any: leniency.unfilled.contains(&attribute.name),
            ..Comparison::SAME_ELEMENT
        };
        replaces(SchemaCursor::of(attribute), config.child(*index), prior.child(*index), comparison)
    });
    replacing.map(|(_, attribute)| Path::attribute(attribute.name.clone())).collect()
}

/// Whether it matters to [`replacements`] that the zeros in `state` are real.
pub fn holds_replaceable_zero(block: &Block, state: &Value) -> bool {
    let mut attributes = block.attributes().iter().zip(state.children());
    attributes
        .any(|(attribute, value)| attribute.contains(Contains::REPLACE) && value.contains(&is_zero))
}

fn replaces(cursor: SchemaCursor, config: &Value, prior: &Value, comparison: Comparison) -> bool {
    if !cursor.attribute.contains(Contains::REPLACE) || comparison.matches(cursor, config, prior) {
        return false;
    }
    if cursor.attribute.replace || config.is_unknown() {
        return true;
    }
    let (configs, priors) = (config.children(), prior.children());
    let matches = match cursor.shape {
        _ if config.is_null() || prior.is_null() => {
            return sets_any(cursor, config, false)
                || sets_any(cursor, prior, comparison.zero_is_unset);
        }
        Shape::List(_) | Shape::Set(_) => pairing::pair(
            cursor.child(0),
            &cursor.key(),
            configs,
            priors,
            &[Comparison::UNCHANGED, comparison],
        ),
        Shape::Map(_) => {
            let keys = config.fields().into_iter().flat_map(|fields| fields.names().iter());
            keys.map(|key| prior.fields()?.names().position(key)).collect()
        }
        _ => (0..configs.len()).map(Some).collect(),
    };
    let mut removed = vec![true; priors.len()];
    matches.iter().flatten().for_each(|&index| removed[index] = false);
    let changed_or_added =
        configs.iter().enumerate().any(|(index, element)| match matches[index] {
            Some(matched) => replaces(cursor.child(index), element, &priors[matched], comparison),
            None => sets_any(cursor.child(index), element, false),
        });
    changed_or_added
        || (0..priors.len())
            .any(|i| removed[i] && sets_any(cursor.child(i), &priors[i], comparison.zero_is_unset))
}

/// Whether `value`, which comes or goes as a whole, gives a value to an attribute that replaces.
fn sets_any(cursor: SchemaCursor, value: &Value, zero_is_unset: bool) -> bool {
    if !cursor.attribute.contains(Contains::REPLACE) || !cursor.attribute.is_settable() {
        return false;
    }
    if cursor.attribute.replace || value.is_unknown() {
        return !(value.is_absent() || (zero_is_unset && is_zero(value)));
    }
    let mut children = value.children().iter().enumerate();
    children.any(|(index, child)| sets_any(cursor.child(index), child, zero_is_unset))
}
