//! The two forms of a difference between JSON values: the variables `changes` and `patch`.

use super::object::members;
use crate::value::Value;

/// The JSON merge patch of RFC 7396 that turns `old` into `new`.
pub fn merge_patch(old: &Value, new: &Value) -> Value {
    let (Some(olds), Some(news)) = (old.fields(), new.fields()) else { return new.clone() };
    let removed = olds.names().iter().filter(|name| news.get(name).is_none());
    let changed = news.iter().filter_map(|(name, new)| match olds.get(name) {
        Some(old) if old == new => None,
        Some(old) => Some((name.clone(), merge_patch(old, new))),
        None => Some((name.clone(), new.clone())),
    });
    Value::object(removed.map(|name| (name.clone(), Value::Null)).chain(changed))
}

/// The JSON Patch of RFC 6902 that makes the merge patch `changes` to `target`, which gives `new`.
pub fn json_patch(changes: &Value, target: &Value, new: &Value) -> Value {
    let mut steps = Vec::new();
    add_steps("", [changes, target, new], &mut steps);
    Value::list(steps)
}

fn add_steps(at: &str, [changes, target, new]: [&Value; 3], steps: &mut Vec<Value>) {
    for (name, change) in members(changes) {
        let path = format!("{at}/{}", name.replace('~', "~0").replace('/', "~1"));
        let step = |op| [("op", Value::string(op)), ("path", Value::String(path.as_str().into()))];
        match (target.get(&name), new.get(&name).filter(|value| !value.is_null())) {
            (None, None) => {}
            (Some(_), None) => steps.push(Value::object(step("remove"))),
            (Some(old), Some(new)) if old.fields().is_some() && new.fields().is_some() => {
                add_steps(&path, [&change, old, new], steps);
            }
            (old, Some(new)) => {
                let step = step(if old.is_some() { "replace" } else { "add" });
                steps.push(Value::object(step.into_iter().chain([("value", new.clone())])));
            }
        }
    }
}
