//! `unreadable = [GLOB, …]`: the members of a document that a remote masks or leaves out.

use super::{added, cursor::SchemaCursor};
use crate::{
    schema::{Globs, Shape},
    value::{Text, Value},
};

/// `answer` with the unreadable members as `base` has them, if the attribute has such members.
pub fn restore_unreadable_members(
    cursor: SchemaCursor,
    answer: &Value,
    base: &Value,
) -> Option<Value> {
    let globs = cursor.attribute.unreadable_members().filter(|_| cursor.is_whole())?;
    if matches!(cursor.shape, Shape::Map(_)) {
        return Some(Value::Map(restore(globs, "", answer, base).fields()?.clone()));
    }
    let (given, ours) = (added::structure(cursor, answer)?, added::structure(cursor, base));
    let restored = restore(globs, "", &given, &ours.unwrap_or_default());
    (restored != given).then(|| added::leaf_of(cursor, &restored))
}

fn path_of(outer: &str, name: &str) -> String {
    if outer.is_empty() { name.into() } else { format!("{outer}.{name}") }
}

/// The elements of an array have the array's own `path`.
fn restore(globs: &Globs, path: &str, answer: &Value, base: &Value) -> Value {
    let Some(answered) = answer.fields() else {
        return answer.map_children(|index, item| restore(globs, path, item, base.child(index)));
    };
    let is_unreadable = |name: &Text| globs.matches(&path_of(path, name));
    let readable =
        answered.iter().filter(|(name, _)| !is_unreadable(name)).map(|(name, member)| {
            let ours = base.get(name).unwrap_or(&Value::Null);
            (name.clone(), restore(globs, &path_of(path, name), member, ours))
        });
    let kept = base.entries().filter(|(name, _)| is_unreadable(name));
    Value::object(readable.chain(kept.map(|(name, member)| (name.clone(), member.clone()))))
}

/// The dotted paths of the strings in `document` for which `is_wanted` holds.
pub(super) fn paths_of_strings(
    document: &Value,
    path: &str,
    is_wanted: fn(&str) -> bool,
) -> Vec<Text> {
    if document.as_str().is_some_and(is_wanted) && !path.is_empty() {
        return vec![path.into()];
    }
    let children = document.children().iter().enumerate();
    let found = children.flat_map(|(index, child)| {
        let inner = document.fields().map_or(path.into(), |all| path_of(path, &all.names()[index]));
        paths_of_strings(child, &inner, is_wanted)
    });
    found.collect()
}
