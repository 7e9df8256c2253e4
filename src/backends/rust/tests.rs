//! Holds the builders and the derive to the tables of keys.

use crate::schema::keys::{ATTRIBUTE_KEYS, TYPE_KEYS};

/// The derive is a crate of its own, where the compiler can't miss a key for us.
#[test]
fn rust_has_every_key_of_the_manifest() {
    let derive = include_str!("../../../derive/src/keys.rs");
    let builders =
        concat!(include_str!("attribute.rs"), include_str!("habits.rs"), include_str!("schema.rs"));
    let names =
        ATTRIBUTE_KEYS.iter().map(|key| key.name).chain(TYPE_KEYS.iter().map(|key| key.name));
    let (mut without_method, mut without_key) = (Vec::new(), Vec::new());
    for name in names {
        let spellings =
            [format!("fn {name}("), format!("fn {name}<"), format!("        {name},\n")];
        without_method
            .extend((!spellings.iter().any(|text| builders.contains(text))).then_some(name));
        without_key.extend((!derive.contains(&format!("(\"{name}\", "))).then_some(name));
    }
    // `published_as` says the one, and an `Option` in a collection the other.
    assert_eq!(without_method, ["handler_type"]);
    assert_eq!(without_key, ["null_elements"]);
}
