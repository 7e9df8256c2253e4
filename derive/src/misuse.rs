//! Compile errors for keys that don't suit a field.
//!
//! A macro sees only how a type is spelt, so the checks are constant assertions on its traits.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Error, LitStr, Result, Type, spanned::Spanned};

use crate::keys::{self, Argument, Key};

/// Pairs of keys that exclude each other.
const CONFLICTS: [(&str, &str); 11] = [
    ("block", "group"),
    ("block", "plain"),
    ("group", "plain"),
    ("block", "default"),
    ("group", "default"),
    ("block", "sensitive"),
    ("group", "sensitive"),
    ("identity", "sensitive"),
    ("variadic", "set"),
    ("default", "default_from"),
    ("replace", "replace_if"),
];

/// Refuses the combinations of keys that no type suits.
pub fn check_keys(keys: &[Key]) -> Result<()> {
    let has = |name: &str| keys::find(keys, name).is_some();
    for Key { name, .. } in keys {
        let conflict = CONFLICTS.iter().find(|pair| name == pair.1 && has(pair.0));
        let problem = match conflict {
            Some((other, _)) => format!("can't be used with `{other}`; remove one"),
            None if has("flatten") && name != "flatten" => {
                "can't be used with `flatten`; put it on the inner struct's fields".into()
            }
            None if (name == "min_items" || name == "max_items") && !has("block") => {
                "counts blocks; add `block`, or use `min_length` and `max_length`".into()
            }
            None => continue,
        };
        return Err(Error::new(name.span(), format!("`{name}` {problem}")));
    }
    Ok(())
}

/// Refuses a name in `keys` that is not one of `siblings`.
pub fn check_names(keys: &[Key], siblings: &[String]) -> Result<()> {
    // These name attributes of another struct, or of an earlier release.
    let names_siblings = |key: &&Key| key.name != "key" && key.name != "renamed_from";
    let lists = keys.iter().filter(names_siblings).filter_map(|key| match &key.argument {
        Argument::Names(names) => Some(names),
        _ => None,
    });
    let stranger = lists.flatten().find(|name| !siblings.contains(&name.value()));
    stranger.map_or(Ok(()), |name: &LitStr| {
        let remedy = keys::suggest(&name.value(), siblings.iter().map(String::as_str));
        Err(Error::new(name.span(), format!("there is no attribute `{}`; {remedy}", name.value())))
    })
}

/// What a key needs of a field's type: one of the traits before `!` and none of those after it.
fn needs(key: &Key) -> &'static [(&'static str, &'static str)] {
    const NOT_STORED: (&str, &str) =
        ("!WRITE_ONLY", "needs a stored value, which `WriteOnly` is not");
    const LIST: (&str, &str) = ("LIST", "needs a `Vec`");
    const OBJECTS: (&str, &str) = ("OBJECT !DEEP", "needs a model, or a collection of models");
    const NO_WRAPPER: (&str, &str) =
        ("!COMPUTED WRITE_ONLY", "can't be `Computed` or `WriteOnly`; wrap its fields instead");
    match key.name.to_string().as_str() {
        "stable" | "stable_unless" | "server_default" => {
            &[("COMPUTED", "describes a computed value; use `Computed<T>`")]
        }
        "optional" => &[(
            "COMPUTED COLLECTION OPTION",
            "is for `Computed` and for collections; use `Option<T>`",
        )],
        "default" | "default_from" => &[
            NOT_STORED,
            ("!OPTION COMPUTED", "always gives a value; remove `Option` or `Computed`"),
        ],
        "normalize" => &[("!OBJECT", "is for leaves; put it on the model's fields")],
        "replace" | "replace_if" | "unreadable" | "ignore_added" => &[NOT_STORED],
        "identity" => &[
            NOT_STORED,
            (
                "BOOL NUMBER STRING !SET MAP DEEP",
                "needs a string, a number, a bool or a `Vec` of them",
            ),
        ],
        "min" | "max" => &[("NUMBER", "needs a number")],
        "min_length" | "max_length" => &[("STRING COLLECTION", "needs a string or a collection")],
        "pattern" => &[("STRING", "needs a string")],
        "one_of" => &[("BOOL NUMBER STRING", "needs a string, a number or a bool")],
        "published_as" => &[("NUMBER STRING", "needs an integer or a string")],
        "custom_type" if matches!(&key.argument, Argument::Word(word) if word == "multiset") => {
            &[("LIST", "`multiset` needs a `Vec`")]
        }
        "custom_type" => &[("STRING", "needs a string")],
        "set" | "variadic" => &[LIST],
        "key" => &[OBJECTS, ("LIST SET", "needs a list or a set")],
        "block" => &[OBJECTS, NO_WRAPPER],
        "group" => {
            &[("OBJECT !COLLECTION OPTION", "needs one model, with no `Option`"), NO_WRAPPER]
        }
        "plain" => &[("OBJECT", "needs a model, or a collection of models")],
        _ => &[],
    }
}

/// Assertions that fail, pointing at the key, where `keys` don't suit the type `ty`.
pub fn assertions(ty: &Type, keys: &[Key]) -> TokenStream {
    let assertion = |span, condition: &str, message: &str| {
        let (wanted, refused) = condition.split_once('!').unwrap_or((condition, ""));
        let has_any = |names: &str| {
            let names = names.split_whitespace().map(|name| syn::Ident::new(name, span));
            let traits = quote_spanned!(ty.span()=> <#ty as ::terrashim::Field>::TRAITS);
            quote!(#traits.has(__tf::Traits::NONE #(.or(__tf::Traits::#names))*))
        };
        let is_wanted = if wanted.is_empty() { quote!(true) } else { has_any(wanted) };
        let is_refused = has_any(refused);
        quote_spanned! {span=>
            const _: () = ::core::assert!(::core::matches!((#is_wanted, #is_refused), (true, false)), #message);
        }
    };
    // `min = 1` on a string that is published as a number judges what users write.
    let is_retyped = keys::find(keys, "published_as").is_some();
    let is_validator = |key: &Key| {
        ["min", "max", "min_length", "max_length", "pattern", "custom_type"]
            .iter()
            .any(|name| key.name == name)
    };
    let of_keys = keys.iter().filter(|key| !(is_retyped && is_validator(key))).flat_map(|key| {
        needs(key).iter().map(|(condition, problem)| {
            assertion(key.name.span(), condition, &format!("`{}` {problem}", key.name))
        })
    });
    let misplaced = "`Computed` and `WriteOnly` go outermost, as in `Computed<Option<T>>`";
    of_keys.chain([assertion(ty.span(), "!MISPLACED", misplaced)]).collect()
}
