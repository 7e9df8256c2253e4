//! Holds the builder and the derive to every key that an attribute has.

use super::{Attribute, Dynamic, Partial, Type};
use crate::schema::{self, CustomType, Options, Validators};

#[test]
fn the_builder_has_a_method_for_every_key() {
    let built = Attribute::new("a", Type::of::<u8>())
        .description("d")
        .plain_description()
        .optional()
        .computed()
        .stable()
        .not_null()
        .replace()
        .sensitive()
        .write_only()
        .identity()
        .null_elements()
        .default(1)
        .default_from(|_: &Partial<Dynamic>| Ok(1))
        .server_default()
        .env("A")
        .key(["k"])
        .custom_type(CustomType::Json)
        .normalize(|value: &u8| *value)
        .unreadable()
        .ignore_added()
        .stable_unless(["b"])
        .replace_if(|old: &u8, new: &u8| new < old)
        .published_as(Type::of::<String>())
        .min_items(1)
        .max_items(1)
        .deprecated("d")
        .one_of([1])
        .min(1)
        .max(1)
        .min_length(1)
        .max_length(1)
        .pattern("p")
        .conflicts_with(["b"])
        .requires(["b"]);
    let built = &built.ty.attribute;

    let schema::Attribute {
        name: _,
        shape: _,
        syntax: _,
        description,
        plain_description,
        optional,
        computed,
        stable,
        not_null,
        replace,
        sensitive,
        write_only,
        identity,
        null_elements,
        internal: _,
        rust_location,
        contents: _,
        options: _,
    } = built;
    let flags = [
        plain_description,
        optional,
        computed,
        stable,
        not_null,
        replace,
        sensitive,
        write_only,
        identity,
        null_elements,
    ];
    assert!(
        flags.into_iter().all(|flag| *flag) && !description.is_empty() && rust_location.is_some()
    );

    let Options {
        default,
        default_from,
        server_default,
        env,
        key,
        custom_type,
        normalize,
        unreadable,
        ignore_added,
        inherits_ignore_added: _,
        stable_unless,
        replace_if,
        handler_type,
        validators,
        min_items,
        max_items,
        deprecated,
    } = built.options();
    assert!([default_from, normalize, replace_if].iter().all(|formula| formula.is_some()));
    assert!(
        default.is_some()
            && env.is_some()
            && deprecated.is_some()
            && *unreadable
            && *server_default
    );
    assert!(custom_type.is_some() && ignore_added.is_some() && handler_type.is_some());
    assert_eq!((key.len(), stable_unless.len(), *min_items, *max_items), (1, 1, 1, 1));

    let Validators { one_of, min, max, min_length, max_length, pattern, conflicts_with, requires } =
        validators;
    assert!(min.is_some() && max.is_some() && pattern.is_some());
    assert_eq!([*min_length, *max_length], [Some(1); 2]);
    assert_eq!([one_of.len(), conflicts_with.len(), requires.len()], [1; 3]);
}

/// The derive is a crate of its own, where the compiler can't miss a key for us.
#[test]
fn the_derive_has_a_key_for_every_method() {
    let keys = include_str!("../../../derive/src/keys.rs");
    let builders = concat!(include_str!("attribute.rs"), include_str!("habits.rs"));
    let methods =
        builders.split("\n    pub fn ").skip(1).filter_map(|rest| rest.split(['(', '<']).next());
    let missing =
        Vec::from_iter(methods.filter(|method| !keys.contains(&format!("(\"{method}\", "))));
    assert_eq!(missing, ["new", "ignore_added_named"]);
}
