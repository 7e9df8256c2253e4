//! Gives a random schema the keys for an API's habits. `remote.py` then has those habits.

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::support::generate::{Field, pick};

/// The provider's setting that defaults are taken from.
pub const SETTING: &str = "provider:attribute \"project\" {\nprovider:type = string\nprovider:default = \"a\"\nprovider:}\n";

/// The keys of a resource.
pub fn of_resource(rng: &mut Rng) -> BTreeMap<&'static str, &'static str> {
    // A read that finds nothing is followed by a pause, so that one is rare.
    let keys = [
        (4, "omits_empty", "true"),
        (20, "appears_within", "\"60s\""),
        (4, "lock", "\"group\""),
        (2, "import_id", "\"things/${self.id}\""),
    ];
    let drawn = keys.into_iter().filter(|(one_in, ..)| rng.u8(..*one_in) == 0);
    drawn.map(|(_, key, value)| (key, value)).collect()
}

/// A rule that reads all of `field`, and holds for any value.
pub fn validation(field: &Field) -> String {
    let condition = format!("self.{0} == self.{0}", field.name);
    format!(
        "validation {{\ncondition = {condition}\nerror_message = \"It differs from itself.\"\n}}\n"
    )
}

/// Gives some of `fields`, at every depth, the keys that suit them.
/// `can_clear` says that no list or set without a key, and nothing that replaces, is around them.
pub fn add_to(rng: &mut Rng, fields: &mut [Field], can_clear: bool) {
    let is_drawn = |field: &Field| field.name.starts_with('f');
    let settable = fields.iter().filter(|field| is_drawn(field) && field.mode != "computed");
    let settable: Vec<String> = settable.map(|field| field.name.clone()).collect();
    for field in fields.iter_mut().filter(|field| is_drawn(field)) {
        let can_clear = can_clear && !field.replace;
        let is_keyless = !field.keyed && field.fields.iter().any(|inner| inner.name == "name");
        add_to(rng, &mut field.fields, can_clear && !is_keyless);
        let others: Vec<&String> = settable.iter().filter(|name| **name != field.name).collect();
        let is_typed = field.syntax == "typed";
        let is_chosen = matches!(field.mode, "computed" | "both");
        let is_text = is_typed && field.leaf == "string" && field.custom.is_empty();
        let is_scalar = is_typed && field.nesting.is_empty();
        let has_names = (is_text && field.nesting.len() == 1)
            || (!is_typed && (field.keyed || field.nesting[0] == "map"));
        let is_ordered = is_scalar && !matches!(field.leaf, "string" | "bool" | "any");

        if is_typed && rng.u8(..8) == 0 {
            field.habits.insert("unreadable", "true".into());
        }
        if has_names && !is_chosen && rng.bool() {
            field.habits.insert("ignore_added", pick(rng, &["true", "[\"sys/*\"]"]).into());
        }
        if is_chosen && !others.is_empty() && !field.stable && rng.bool() {
            field.habits.insert("stable_unless", format!("[{:?}]", pick(rng, &others)));
        }
        if can_clear && field.mode == "both" && rng.bool() {
            field.habits.insert("server_default", "true".into());
        }
        if is_ordered && field.mode != "computed" && !field.replace && rng.u8(..3) == 0 {
            field.habits.insert("replace_if", "new < old".into());
        }
        if is_text && is_scalar && field.mode == "default" {
            field.default = "a".into();
            field.habits.insert("default", "provider.project".into());
        }
    }
}
