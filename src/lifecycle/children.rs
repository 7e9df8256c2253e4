//! Which child of an old value each child of a new one is. Every walk over two values asks here.

use super::{comparison::Comparison, cursor::SchemaCursor, pairing};
use crate::{
    coerce::{Rules, convert_leniently},
    schema::{Attribute, Shape},
    value::Value,
};

/// For each child of one value, the index of its partner among the children of another.
pub type Partners = Vec<Option<usize>>;

const AS_ANSWER: Rules = Rules::Overlay { ignore_unknown_keys: true };

/// The partners in `old` of the children of `new`.
///
/// Attributes and map elements go by name, and a tuple's by index. The elements of a list or set go
/// by its `key`, or else by all that they hold, under each of `comparisons` in turn.
pub(super) fn match_children(
    cursor: SchemaCursor,
    new: &Value,
    old: &Value,
    comparisons: &[Comparison],
) -> Partners {
    if let Some(fields) = new.fields() {
        let names = fields.names().iter().enumerate();
        return names.map(|(i, name)| old.fields()?.names().position_near(name, i)).collect();
    }
    let (news, olds) = (new.children(), old.items().unwrap_or_default());
    match cursor.shape {
        Shape::List(_) | Shape::Set(_) => pairing::pair_elements(cursor, news, olds, comparisons),
        _ => (0..news.len()).map(|index| (index < olds.len()).then_some(index)).collect(),
    }
}

/// Whether `answer` is a list whose elements answer those of `asked` index by index.
pub(super) fn answers_in_order(cursor: SchemaCursor, answer: &Value, asked: &Value) -> bool {
    let length = |list: &Value| list.items().map(<[Value]>::len);
    length(answer).is_some() && length(answer) == length(asked) && cursor.is_positional()
}

/// The comparisons by which the elements of an answer are found, starting with `whole`.
pub(super) fn comparisons_for_answer(
    collection: SchemaCursor,
    whole: Comparison,
) -> Vec<Comparison> {
    let has_settable = collection.shape.block().is_some_and(|block| {
        collection.attribute.is_settable() && block.attributes().iter().any(Attribute::is_settable)
    });
    // What agrees in its computed values too is paired first, so that twins keep their own.
    let mut comparisons = vec![whole];
    if has_settable && collection.key().is_empty() {
        comparisons.push(Comparison { settable_only: true, ..whole });
    }
    comparisons
}

/// The partners in `old` of the children of `answer`, by what they hold.
pub(super) fn match_answer(cursor: SchemaCursor, answer: &Value, old: &Value) -> Partners {
    match_children(cursor, answer, old, &comparisons_for_answer(cursor, Comparison::ANSWER))
}

/// The same pairs, seen from the other value, which has `count` children.
pub(super) fn invert(partners: Partners, count: usize) -> Partners {
    let mut inverted = vec![None; count];
    for (index, partner) in partners.into_iter().enumerate() {
        if let Some(partner) = partner {
            inverted[partner] = Some(index);
        }
    }
    inverted
}

/// The partners in `old` of the children of `new`. Either may be JSON that is not converted yet.
///
/// In a list with no `key` in which nothing has moved, an element that changed is known by its index.
pub fn pair_children(cursor: SchemaCursor, new: &Value, old: &Value) -> Partners {
    let (Some(element), Some(news), Some(olds)) =
        (cursor.shape.element(), new.items(), old.items())
    else {
        return match_children(cursor, new, old, &[]);
    };
    let constraint = element.constraint();
    let converted = |items: &[Value]| {
        Value::list(items.iter().map(|item| convert_leniently(item, &constraint, AS_ANSWER).0))
    };
    let partners = match_answer(cursor, &converted(news), &converted(olds));
    let has_moved = |(index, partner): (usize, &Option<usize>)| partner.is_some_and(|p| p != index);
    match answers_in_order(cursor, new, old) && !partners.iter().enumerate().any(has_moved) {
        true => (0..news.len()).map(Some).collect(),
        false => partners,
    }
}

/// Whether two values at `cursor` mean the same. Either may be JSON that is not converted yet.
///
/// An unknown, or an attribute that is left out, matches anything.
#[cfg(feature = "harness")]
pub fn same_meaning(cursor: SchemaCursor, left: &Value, right: &Value) -> bool {
    let converted = |value| crate::coerce::convert(value, &cursor.shape.constraint(), AS_ANSWER);
    left == right
        || matches!((converted(left), converted(right)), (Ok(left), Ok(right))
            if Comparison::ANSWER.matches(cursor, &left, &right))
}
