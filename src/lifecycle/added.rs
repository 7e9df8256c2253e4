//! What a remote has added to a value, where no schema says what is inside: `any`, and JSON text.

use foldhash::HashMap;

use super::{cursor::SchemaCursor, dynamic::fingerprint};
use crate::{
    schema::{Added, CustomType, Shape},
    value::{Type, Value, json, split_dynamic},
};

/// How far a set's element is looked for among those that no answered one equals.
const MOST_TRIED_IN_A_SET: usize = 64;

/// Whether the remote may have added the map's element or the member called `name`.
pub(super) fn covers_key(added: &Added, name: &str) -> bool {
    match added {
        Added::Anything => true,
        Added::Named(globs) => globs.matches(name),
    }
}

/// Whether the remote may have added `element`. An object is named by the attributes in `key`.
pub(super) fn covers_element(added: &Added, element: &Value, key: &[usize]) -> bool {
    let is_named = |name: &Value| match name.bare() {
        Value::String(text) => covers_key(added, text),
        Value::Number(number) => covers_key(added, &number.to_string()),
        _ => matches!(added, Added::Anything),
    };
    is_named(element) || key.iter().any(|&index| is_named(element.child(index)))
}

/// What `leaf` holds, if that has a structure of its own.
pub(super) fn structure(cursor: SchemaCursor, leaf: &Value) -> Option<Value> {
    match (cursor.shape, cursor.attribute.custom_type()) {
        (Shape::Any, _) => Some(leaf.bare().clone()),
        (Shape::String, Some(CustomType::Json)) => json::parse(leaf.as_str()?.as_bytes()).ok(),
        _ => None,
    }
}

/// The leaf `answer` without what was added to `base`, if anything was.
pub(super) fn from_leaf(
    cursor: SchemaCursor,
    added: &Added,
    answer: &Value,
    base: &Value,
) -> Option<Value> {
    let given = structure(cursor, answer)?;
    let kept = without(added, &given, &structure(cursor, base).unwrap_or_default());
    let is_emptied = base.is_null() && kept.children().is_empty();
    (kept != given).then(|| if is_emptied { base.clone() } else { leaf_of(cursor, &kept) })
}

/// The leaf at `cursor` that has this [`structure`].
pub(super) fn leaf_of(cursor: SchemaCursor, structure: &Value) -> Value {
    if !matches!(cursor.shape, Shape::Any) {
        return Value::string(&json::to_string(structure));
    }
    let (ty, content) = split_dynamic(&Type::Dynamic, structure);
    Value::dynamic(ty, content)
}

fn without(added: &Added, answer: &Value, base: &Value) -> Value {
    if let Some(fields) = answer.fields() {
        let kept = fields.iter().filter_map(|(name, value)| match base.get(name) {
            None if covers_key(added, name) => None,
            known => Some((name.clone(), without(added, value, known.unwrap_or(&Value::Null)))),
        });
        return Value::object(kept);
    }
    let Some(answers) = answer.items() else { return answer.clone() };
    let olds = base.items().unwrap_or_default();
    let (is_old, mut missing) = (found_among(answers, olds), Vec::new());
    for (old, is_answered) in olds.iter().zip(found_among(olds, answers)).rev() {
        missing.extend((!is_answered).then(|| (old, fingerprint(old))));
    }
    // An element that grew is known by its order, since nothing else says what identifies it.
    let most_tried = if matches!(base.bare(), Value::Set(_)) { MOST_TRIED_IN_A_SET } else { 1 };
    let mut as_missing = |element: &Value| {
        let (index, kept) = (0..missing.len()).rev().take(most_tried).find_map(|index| {
            let kept = without(added, element, missing[index].0);
            (fingerprint(&kept) == missing[index].1).then_some((index, kept))
        })?;
        missing.remove(index);
        Some(kept)
    };
    Value::list(answers.iter().zip(is_old).filter_map(|(element, is_old)| {
        if is_old {
            return Some(element.clone());
        }
        as_missing(element)
            .or_else(|| (!covers_element(added, element, &[])).then(|| element.clone()))
    }))
}

/// For each of `items`, whether it has an equal of its own among `others`.
fn found_among(items: &[Value], others: &[Value]) -> Vec<bool> {
    let mut counts: HashMap<u64, usize> = HashMap::default();
    for other in others {
        *counts.entry(fingerprint(other)).or_default() += 1;
    }
    let take = |item: &Value| {
        let left = counts.get_mut(&fingerprint(item)).filter(|count| **count > 0);
        left.map(|count| *count -= 1).is_some()
    };
    items.iter().map(take).collect()
}
