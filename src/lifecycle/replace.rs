//! Decides whether a change replaces the object.

use super::{
    children::match_children,
    comparison::{Comparison, is_zero},
    cursor::SchemaCursor,
    reconcile::{AnswerSource, reconcile_part},
};
use crate::{
    schema::{Attribute, Block, Contains},
    value::{Path, PathRef, Text, Value, ValueError},
};

const MAY_REPLACE: Contains = Contains::REPLACE.union(Contains::REPLACE_IF);

/// Where the prior state is not to be taken at its word.
#[derive(Clone, Copy, Default)]
pub struct Leniency<'a> {
    /// `""`, `0` and `false` may stand for an attribute that nobody set, as in SDKv2's state.
    pub zero_is_unset: bool,
    /// The top-level attributes that an import left wholly or partly empty.
    pub unfilled: &'a [Text],
    /// Nothing was applied since an import, which couldn't tell what the remote adds or hides.
    pub is_imported: bool,
    /// The remote has one form for null and empty.
    pub omits_empty: bool,
}

/// The top-level attributes whose change replaces the object. `config` has its defaults.
pub fn replacements(
    block: &Block,
    prior: &Value,
    config: &Value,
    leniency: Leniency,
) -> Result<Vec<Path>, ValueError> {
    let mut replacing = Vec::new();
    if prior.is_null() {
        return Ok(replacing);
    }
    for (index, attribute) in block.attributes().iter().enumerate() {
        if !attribute.contains(MAY_REPLACE) {
            continue;
        }
        let comparison = Comparison {
            zero_is_unset: leniency.zero_is_unset,
            unfilled_matches_any: leniency.unfilled.contains(&attribute.name),
            empty_is_null: leniency.omits_empty,
            ..Comparison::SAME_ELEMENT
        };
        let (config, prior) = (config.child(index), prior.child(index));
        let (config, prior) = match leniency.is_imported {
            true => as_far_as_comparable(attribute, config, prior),
            false => (config.clone(), prior.clone()),
        };
        let at = PathRef::Attribute(&PathRef::Root, &attribute.name);
        if replaces(SchemaCursor::of(attribute), &config, &prior, comparison, &at)? {
            replacing.push(at.path());
        }
    }
    Ok(replacing)
}

/// The configured value and the imported one, less what only the habits of the remote put between.
fn as_far_as_comparable(attribute: &Attribute, config: &Value, prior: &Value) -> (Value, Value) {
    if !attribute.contains(Contains::IGNORE_ADDED | Contains::UNREADABLE)
        || !config.is_wholly_known()
    {
        return (config.clone(), prior.clone());
    }
    let cursor = SchemaCursor::of(attribute);
    // The import dropped the names that `ignore_added` lists, even those that users have set.
    let config = reconcile_part(cursor, config, prior, AnswerSource::FirstRead);
    let prior = reconcile_part(cursor, prior, &config, AnswerSource::Response);
    (config, prior)
}

/// Whether it matters to [`replacements`] that the zeros in `state` are real.
pub fn holds_replaceable_zero(block: &Block, state: &Value) -> bool {
    let mut attributes = block.attributes().iter().zip(state.children());
    attributes
        .any(|(attribute, value)| attribute.contains(Contains::REPLACE) && value.contains(&is_zero))
}

fn replaces(
    cursor: SchemaCursor,
    config: &Value,
    prior: &Value,
    comparison: Comparison,
    at: &PathRef,
) -> Result<bool, ValueError> {
    let attribute = cursor.attribute;
    if !attribute.contains(MAY_REPLACE) || comparison.matches(cursor, config, prior) {
        return Ok(false);
    }
    if attribute.replace
        || (config.is_unknown() && (attribute.contains(Contains::REPLACE) || !prior.is_null()))
    {
        return Ok(true);
    }
    if config.is_null() || prior.is_null() {
        return Ok(sets_any(cursor, config, comparison.empty_is_null)
            || was_set(cursor, prior, comparison));
    }
    if let Some(condition) = attribute.options().replace_if.as_ref().filter(|_| cursor.is_whole()) {
        let holds = match config.is_wholly_known() {
            true => {
                condition.holds(&[prior, config]).map_err(|error| error.of("replace_if", at))?
            }
            false => None,
        };
        if holds != Some(false) {
            return Ok(true);
        }
    }
    if !cursor.shape.contains(MAY_REPLACE) {
        return Ok(false);
    }

    let (configs, priors) = (config.children(), prior.children());
    let mut comparisons = vec![Comparison::UNCHANGED, comparison];
    if cursor.shape.contains(Contains::REPLACE_IF) {
        comparisons.push(Comparison { skips_replace_if: true, ..comparison });
    }
    let matches = match_children(cursor, config, prior, &comparisons);
    let mut is_removed = vec![true; priors.len()];
    for &index in matches.iter().flatten() {
        is_removed[index] = false;
    }
    let mut removed = (0..priors.len()).filter(|&index| is_removed[index]);
    if removed.clone().any(|index| was_set(cursor.child(index), &priors[index], comparison)) {
        return Ok(true);
    }
    // In a list with no key, an element that changed looks like one that went and one that came.
    let may_succeed = config.items().is_some() && cursor.is_positional();
    for (index, element) in configs.iter().enumerate() {
        let child = cursor.child(index);
        if matches[index].is_none() && sets_any(child, element, comparison.empty_is_null) {
            return Ok(true);
        }
        if let Some(before) = matches[index].or_else(|| removed.next().filter(|_| may_succeed))
            && replaces(child, element, &priors[before], comparison, &at.child(config, index))?
        {
            return Ok(true);
        }
    }
    Ok(false)
}

fn was_set(cursor: SchemaCursor, prior: &Value, comparison: Comparison) -> bool {
    sets_any(cursor, prior, comparison.empty_is_null || comparison.zero_is_unset)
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
