//! Reads `#[tf(…)]` and doc comments.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{
    Attribute, Error, Expr, ExprLit, Ident, Lit, LitStr, Meta, Result, Token, Type, bracketed,
    ext::IdentExt,
    parenthesized,
    parse::{Parse, ParseStream},
    punctuated::Punctuated,
};

/// What follows a key.
#[derive(Clone, Copy)]
pub enum Form {
    Flag,
    Expr,
    /// An expression, or nothing.
    Default,
    Text,
    Word,
    Type,
    /// `["a", "b"]`
    Names,
    /// `["sys/*"]`, or nothing.
    Globs,
    /// `[1, 2]`
    Values,
    /// `(create = "1h")`
    Pairs,
    /// `(condition = FUNCTION, error_message = "…")`
    Validation,
}

pub enum Argument {
    None,
    Expr(Box<Expr>),
    Text(LitStr),
    Word(Ident),
    Type(Box<Type>),
    Names(Vec<LitStr>),
    Globs(Vec<LitStr>),
    Values(Vec<Expr>),
    Validation { condition: Box<Expr>, error_message: Box<Expr> },
    Pairs(Vec<(Ident, LitStr)>),
}

pub struct Key {
    pub name: Ident,
    pub argument: Argument,
}

/// The keys that one place takes.
pub struct Vocabulary {
    pub place: &'static str,
    pub keys: &'static [(&'static str, Form)],
}

pub const FIELD: Vocabulary = Vocabulary {
    place: "a field",
    keys: &[
        ("block", Form::Flag),
        ("conflicts_with", Form::Names),
        ("custom_type", Form::Word),
        ("default", Form::Default),
        ("default_from", Form::Expr),
        ("deprecated", Form::Expr),
        ("env", Form::Expr),
        ("flatten", Form::Flag),
        ("group", Form::Flag),
        ("identity", Form::Flag),
        ("ignore_added", Form::Globs),
        ("key", Form::Names),
        ("max", Form::Expr),
        ("max_items", Form::Expr),
        ("max_length", Form::Expr),
        ("min", Form::Expr),
        ("min_items", Form::Expr),
        ("min_length", Form::Expr),
        ("normalize", Form::Expr),
        ("one_of", Form::Values),
        ("optional", Form::Flag),
        ("pattern", Form::Expr),
        ("plain", Form::Flag),
        ("plain_description", Form::Flag),
        ("published_as", Form::Type),
        ("rename", Form::Text),
        ("renamed_from", Form::Names),
        ("replace", Form::Flag),
        ("replace_if", Form::Expr),
        ("requires", Form::Names),
        ("sensitive", Form::Flag),
        ("server_default", Form::Flag),
        ("set", Form::Flag),
        ("stable", Form::Flag),
        ("stable_unless", Form::Names),
        ("unreadable", Form::Globs),
        ("variadic", Form::Flag),
    ],
};

pub const STRUCT: Vocabulary = Vocabulary {
    place: "a struct",
    keys: &[
        ("appears_within", Form::Expr),
        ("at_least_one_of", Form::Names),
        ("deprecated", Form::Expr),
        ("exactly_one_of", Form::Names),
        ("identity_version", Form::Expr),
        ("import_id", Form::Expr),
        ("lock", Form::Expr),
        ("omits_empty", Form::Flag),
        ("plain_description", Form::Flag),
        ("renamed_from", Form::Names),
        ("timeouts", Form::Pairs),
        ("validation", Form::Validation),
        ("version", Form::Expr),
    ],
};

pub const VARIANT: Vocabulary = Vocabulary { place: "a variant", keys: &[("rename", Form::Text)] };

/// Keys of the manifest that Rust says in another way.
const SAID_OTHERWISE: [(&str, &str); 9] = [
    ("id", "declare the field `#[tf(stable)] id: Computed<T>`"),
    ("computed", "give the field the type `Computed<T>`"),
    ("not_null", "`Computed<T>` is never null unless `T` is an `Option`"),
    ("write_only", "give the field the type `WriteOnly<T>`"),
    ("required", "a field is required unless it is an `Option` or has a default"),
    ("nullable", "give the field the type `Option<T>`"),
    ("description", "write a doc comment"),
    ("handler_type", "the field has the handler's type, and `published_as` names the user's"),
    ("hooks", "implement the method"),
];

/// `did you mean …?` if one of `known` is close to `name`, or else all of them.
pub fn suggest<'a>(name: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    let distance = |candidate: &&str| strsim::damerau_levenshtein(name, candidate);
    match known.clone().min_by_key(distance) {
        Some(nearest) if distance(&nearest) <= 2 => format!("did you mean `{nearest}`?"),
        Some(_) => format!("use one of {}", known.collect::<Vec<_>>().join(", ")),
        None => "remove it".into(),
    }
}

impl Vocabulary {
    /// The keys of every `#[tf(…)]` in `attributes`.
    pub fn read(&self, attributes: &[Attribute]) -> Result<Vec<Key>> {
        let mut keys: Vec<Key> = Vec::new();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("tf")) {
            attribute.parse_nested_meta(|meta| {
                let name = meta.path.require_ident()?.clone();
                let may_repeat = ["exactly_one_of", "at_least_one_of", "validation"]
                    .iter()
                    .any(|key| name == key);
                if !may_repeat && find(&keys, &name.to_string()).is_some() {
                    return Err(meta.error(format!("`{name}` is given twice; remove one")));
                }
                let argument = read_argument(&name, self.form(&name)?, meta.input)?;
                keys.push(Key { name, argument });
                Ok(())
            })?;
        }
        Ok(keys)
    }

    fn form(&self, name: &Ident) -> Result<Form> {
        self.keys.iter().find(|key| name == key.0).map(|key| key.1).ok_or_else(|| {
            let remedy = match SAID_OTHERWISE.iter().find(|entry| name == entry.0) {
                Some(entry) => entry.1.into(),
                None => suggest(&name.to_string(), self.keys.iter().map(|key| key.0)),
            };
            Error::new(name.span(), format!("{} has no key `{name}`; {remedy}", self.place))
        })
    }
}

fn read_argument(name: &Ident, form: Form, input: ParseStream) -> Result<Argument> {
    fn list<T: Parse>(input: ParseStream) -> Result<Vec<T>> {
        let content;
        bracketed!(content in input);
        Ok(Punctuated::<T, Token![,]>::parse_terminated(&content)?.into_iter().collect())
    }
    fn pair<T: Parse>(input: ParseStream) -> Result<(Ident, T)> {
        let name = input.parse()?;
        input.parse::<Token![=]>()?;
        Ok((name, input.parse()?))
    }
    let has_value = input.parse::<Option<Token![=]>>()?.is_some();
    let refuse = |problem: &str| Err(Error::new(name.span(), format!("`{name}` {problem}")));
    Ok(match (form, has_value) {
        (Form::Flag | Form::Default | Form::Globs, false) => Argument::None,
        (Form::Flag, true) => return refuse("takes no value; write it alone"),
        (Form::Pairs, false) => {
            let content;
            parenthesized!(content in input);
            Argument::Pairs(content.parse_terminated(pair, Token![,])?.into_iter().collect())
        }
        (Form::Pairs, true) => return refuse("is written like `timeouts(create = \"1h\")`"),
        (Form::Validation, _) => {
            let content;
            parenthesized!(content in input);
            let pairs: Vec<(Ident, Expr)> =
                content.parse_terminated(pair, Token![,])?.into_iter().collect();
            let given = |key: &str| {
                pairs.iter().find(|pair| pair.0 == key).map(|pair| Box::new(pair.1.clone()))
            };
            match (given("condition"), given("error_message"), pairs.len()) {
                (Some(condition), Some(error_message), 2) => {
                    Argument::Validation { condition, error_message }
                }
                _ => {
                    return refuse(
                        "is written like `validation(condition = FUNCTION, error_message = \"…\")`",
                    );
                }
            }
        }
        (_, false) => return refuse("needs a value; add `= …`"),
        (Form::Expr | Form::Default, _) => Argument::Expr(input.parse()?),
        (Form::Text, _) => Argument::Text(input.parse()?),
        (Form::Word, _) => Argument::Word(input.parse()?),
        (Form::Type, _) => Argument::Type(input.parse()?),
        (Form::Names, _) => Argument::Names(list(input)?),
        (Form::Globs, _) => Argument::Globs(list(input)?),
        (Form::Values, _) => Argument::Values(list(input)?),
    })
}

pub fn find<'a>(keys: &'a [Key], name: &str) -> Option<&'a Key> {
    keys.iter().find(|key| key.name == name)
}

/// The name that users write: that of `rename`, or else `derived` from the Rust name.
pub fn public_name(keys: &[Key], ident: &Ident, derived: fn(String) -> String) -> LitStr {
    match find(keys, "rename") {
        Some(Key { argument: Argument::Text(name), .. }) => name.clone(),
        _ => LitStr::new(&derived(ident.unraw().to_string()), ident.span()),
    }
}

/// Refuses the second of two equal names.
pub fn refuse_repeats<'a>(names: impl Iterator<Item = &'a LitStr>) -> Result<()> {
    let mut seen = std::collections::HashSet::new();
    match names.into_iter().find(|name| !seen.insert(name.value())) {
        Some(name) => {
            Err(Error::new(name.span(), format!("`{}` is used twice; rename one", name.value())))
        }
        None => Ok(()),
    }
}

/// The call of `description` that the doc comments in `attributes` stand for, if there are any.
pub fn description(attributes: &[Attribute]) -> TokenStream {
    let docs = attributes.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(doc) if doc.path.is_ident("doc") => Some(&doc.value),
        _ => None,
    });
    let lines = docs.map(|doc| match doc {
        Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) => {
            let line = line.value();
            let line = line.strip_prefix(' ').unwrap_or(&line);
            quote!(#line)
        }
        // Such as `#[doc = include_str!("…")]`.
        other => quote!(#other),
    });
    let lines: Vec<_> = lines.collect();
    if lines.is_empty() {
        return TokenStream::new();
    }
    quote!(.description(::core::concat!(#(#lines, "\n"),*).trim()))
}
