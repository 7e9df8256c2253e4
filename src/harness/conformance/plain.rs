//! Values that a real API is likely to take: from its document, or by an attribute's name.
//!
//! Hosts end in `.invalid`, and no ID or IP address is ever made up.

use std::{net::IpAddr, path::Path};

use anyhow::{Context, Result, ensure};

use super::{generate::Generator, references::names_an_id};
use crate::{
    coerce::{Rules, convert},
    schema::{Attribute, CustomType, Shape},
    value::{Text, Value, json, strip_bom_bytes},
};

/// What every name that is made up starts with.
pub const PREFIX: &str = "terrashim";
/// Stands where a text gets the six characters that make it unique.
pub const BLANK: char = '\u{e000}';
/// The file in which `new` and `sync` keep a document's defaults, examples and formats.
const VALUES_FILE: &str = "openapi.values.json";
const NAMING: &str = "name title slug key username login code label tag identifier alias path";

/// What a provider's document suggests, if it was generated from one.
#[derive(Default)]
pub struct Suggestions(Value);

impl Suggestions {
    /// Reads those of the manifest in `folder`.
    pub fn read(folder: &Path) -> Result<Suggestions> {
        let path = folder.join(VALUES_FILE);
        if !path.exists() {
            return Ok(Suggestions::default());
        }
        let failed = || format!("can't read {}; run terrashim sync to renew it", path.display());
        let all = json::parse(strip_bom_bytes(&std::fs::read(&path).with_context(failed)?));
        let all = all.ok().with_context(failed)?;
        ensure!(all.get("format") == Some(&1.into()), "{VALUES_FILE} needs a newer terrashim");
        Ok(Suggestions(all))
    }

    /// Those for one attribute: its `default`, `examples` and `format`.
    pub fn of(&self, type_name: &str, names: &[Text]) -> &Value {
        let of_type = self.0.get("types").and_then(|types| types.get(type_name));
        of_type.and_then(|all| all.get(&names.join("."))).unwrap_or(&Value::Null)
    }
}

/// Whether one of the `words` is a word of `name`, in the singular or the plural.
pub fn has_word(name: &str, words: &str) -> bool {
    let is_own =
        |word: &str| name.split('_').any(|own| own.strip_suffix('s') == Some(word) || own == word);
    words.split(' ').any(is_own)
}

/// Whether an attribute of this name may be what an API tells objects apart by.
pub fn is_naming(name: &str) -> bool {
    has_word(name.rsplit('_').next().unwrap_or_default(), NAMING)
}

/// A unique name, once its [`BLANK`] is filled. Those with higher numbers sort later.
pub fn mark(number: usize) -> String {
    format!("{PREFIX}{BLANK}{number}")
}

/// `value` with `token` in each blank.
pub fn fill(value: &Value, token: &str) -> Value {
    match value.as_str() {
        Some(text) => Value::string(&text.replace(BLANK, token)),
        None => value.map_children(|_, child| fill(child, token)),
    }
}

/// A token for the blanks of one place, which is the same in every run.
pub fn lasting_token(place: &str) -> String {
    let mix = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(16_777_619);
    format!("{:06x}", place.bytes().fold(2_166_136_261, mix) >> 8)
}

/// Texts in the form that a name, a description or a `format` asks for, if they ask for one.
pub fn formed_texts(name: &str, description: &str, format: &str) -> Option<Vec<String>> {
    let last = name.rsplit('_').next().unwrap_or_default();
    let is = |words: &str| has_word(last, words) || words.split(' ').any(|word| word == format);
    let says = |word: &str| description.to_lowercase().contains(word);
    let marked = |form: &str| Some((1..=3).map(|n| form.replace('*', &mark(n))).collect());
    let fixed = |texts: &[&str]| Some(texts.iter().map(|text| (*text).to_owned()).collect());
    match () {
        () if names_an_id(name) || is("uuid ip ipv4 ipv6 cidr subnet") => fixed(&[]),
        () if is("email mail") => marked("*@example.invalid"),
        () if is("url uri website homepage endpoint link") => marked("https://*.invalid/"),
        () if is("host hostname domain fqdn") => marked("*.invalid"),
        () if is("filename") || is("name") && (has_word(name, "file") || says("filename")) => {
            marked("*.txt")
        }
        () if is("password passphrase") => marked("*-Aa"),
        () if is("color colour") => fixed(&["#00AABB", "#aa00bb", "00aabb", "aa00bb"]),
        () if is("date-time") => fixed(&["2040-01-30T23:59:59Z", "2041-02-27T23:59:59Z"]),
        () if is("date") => fixed(&["2040-01-30", "2041-02-27"]),
        () if is("duration interval ttl time-delta") => {
            fixed(&["3600", "7200", "1h", "2h", "PT1H"])
        }
        () if is("cron") => fixed(&["0 0 1 1 *", "0 0 2 1 *"]),
        () if is("timezone") => fixed(&["Europe/Paris", "UTC"]),
        () if name.ends_with("content_type") => fixed(&["json", "application/json", "text/plain"]),
        // Any 32 bytes are such a key, and nobody has its private half.
        () if is("key") && (says("ssh") || has_word(name, "ssh")) => {
            marked("ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIA*AAAAAAAAAAAAAAAAAAAAAAAAAA")
        }
        () if is("byte") || says("base64") => fixed(&["dGVycmFzaGlt", "dGVycmFzaGltMg=="]),
        () => None,
    }
}

/// Whether `value` could make an API call a host that exists.
pub fn names_a_host(value: &Value) -> bool {
    value.contains(&|part| {
        part.as_str().is_some_and(|text| {
            let host = text.split(['/', ':']).next().unwrap_or_default();
            let ending = host.rsplit_once('.').map_or("", |(_, ending)| ending);
            text.contains("://")
                || text.contains('@')
                || [text, host].iter().any(|text| text.parse::<IpAddr>().is_ok())
                || ["com", "org", "net", "io", "dev", "local", "internal"].contains(&ending)
        })
    })
}

/// Values for `attribute`, which holds no objects, the likeliest first. Their texts may have blanks.
pub fn plain_values(attribute: &Attribute, suggested: &Value) -> Vec<Value> {
    let examples = suggested.get("examples").map_or(&[][..], Value::children);
    // An example's name may be that of an object which a create would then overwrite.
    let is_safe = |value: &&Value| {
        !is_naming(&attribute.name) && !names_an_id(&attribute.name) && !names_a_host(value)
    };
    let given = suggested.get("default").into_iter().chain(examples).filter(is_safe);
    let is_json = attribute.custom_type() == Some(CustomType::Json);
    let given = given
        .filter(|value| !(value.is_absent() || is_json && value.children().is_empty()))
        .filter_map(|value| match is_json {
            true => Some(Value::string(&json::to_string(value))),
            false => convert(value, &attribute.shape.constraint(), Rules::Engine).ok(),
        });
    let format = suggested.get("format").and_then(Value::as_str).unwrap_or_default();
    let (mut given, mut leaves) = (given.collect::<Vec<_>>(), leaves(attribute, format));
    // An example of a list shows what may be in one, and often has more than go together.
    if let Some(example) = given.iter().find(|own| own.items().is_some()).cloned() {
        given.clear();
        leaves = example.children().to_vec();
    }
    let nth = |index: usize| leaves.get(index).cloned();
    let made_up: Vec<Value> = match &attribute.shape {
        _ if leaves.is_empty() => return Vec::new(),
        Shape::List(element) | Shape::Set(element) if element.element().is_none() => {
            // An API that keeps no order could keep that of a short list by chance.
            let are_marks = leaves[0] == Value::string(&mark(1));
            let long =
                [2, 5, 3, 7, 1, 6, 4].map(|own| are_marks.then(|| Value::string(&mark(own))));
            let lists =
                [vec![nth(0)], long.into(), vec![nth(1), nth(2), nth(0)], vec![nth(1)]].into_iter();
            lists.map(|items| Value::list(items.into_iter().flatten())).collect()
        }
        // Maps often have to agree with each other, so these have nothing unique.
        Shape::Map(element) if element.element().is_none() => {
            let entries = [PREFIX.to_owned(), format!("{PREFIX}b")].into_iter().zip(&leaves);
            entries.map(|(key, leaf)| Value::object([(key, fill(leaf, ""))])).collect()
        }
        Shape::List(_) | Shape::Set(_) | Shape::Map(_) => Vec::new(),
        _ => leaves,
    };
    // Only a text with a mark shows whose object it is, so that goes before any example.
    let is_text = matches!(attribute.shape, Shape::String) && !is_json;
    let all: Vec<Value> = match is_text {
        true => made_up.iter().take(2).cloned().chain(given).chain(made_up.clone()).collect(),
        false => given.into_iter().take(2).chain(made_up).collect(),
    };
    let mut distinct = Vec::new();
    for value in all.into_iter().filter(|value| !value.is_absent()) {
        distinct.extend((!distinct.contains(&value)).then_some(value));
    }
    distinct
}

fn leaves(attribute: &Attribute, format: &str) -> Vec<Value> {
    let (shape, name) = (attribute.shape.innermost(), attribute.name.as_str());
    let validators = &attribute.options().validators;
    let texts = |texts: &[&str]| texts.iter().map(|text| Value::string(text)).collect();
    let formed = |format| {
        let texts = formed_texts(name, &attribute.description, format);
        let texts = texts.unwrap_or_else(|| (1..=3).map(mark).collect());
        texts.iter().map(|text| Value::string(text)).collect()
    };
    let mut values: Vec<Value> = match (shape, attribute.custom_type()) {
        _ if !validators.one_of.is_empty() => return validators.one_of.clone(),
        (Shape::Bool, _) => vec![Value::Bool(true), Value::Bool(false)],
        (Shape::Number(_), _) if names_an_id(name) => Vec::new(),
        (Shape::Number(_), _) if has_word(name, "port") => vec![8080.into(), 8081.into()],
        (Shape::Number(_), _) => [7, 11, 1, 2].map(Value::from).into(),
        (Shape::String, Some(CustomType::Json)) => texts(&[
            r#"{"terrashim":"a"}"#,
            r#"{"terrashim":"b"}"#,
            r#"[{"terrashim":"a"}]"#,
            r#"[{"terrashim":"b"}]"#,
        ]),
        (Shape::String, Some(CustomType::Rfc3339)) => formed("date-time"),
        (Shape::String, Some(CustomType::Duration)) => texts(&["1h", "2h"]),
        (Shape::String, Some(CustomType::Cidr)) => Vec::new(),
        (Shape::String | Shape::Any, _) => formed(format),
        _ => Vec::new(),
    };
    let had_any = !values.is_empty();
    values.retain(|value| Generator::accepts(attribute, shape, &fill(value, "0a1b2c")));
    if had_any && values.is_empty() {
        let mut generator = Generator::new(1);
        generator.is_plain = true;
        values.extend((0..3).filter_map(|_| generator.leaf(attribute, shape)));
        values.retain(|value| !names_a_host(value));
    }
    values
}
