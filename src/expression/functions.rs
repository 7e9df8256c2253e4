//! The functions, with the engines' names and meanings.

use std::collections::BTreeSet;

use base64::{
    Engine, alphabet,
    engine::{GeneralPurpose, general_purpose::PAD},
    prelude::BASE64_STANDARD,
};
use unicode_segmentation::UnicodeSegmentation;

use super::{
    limits::MAX_BYTES,
    operators::{canonical, equal, to_number},
    regexp,
};
use crate::{
    coerce::to_text,
    value::{Fields, Text, Value, json},
};

#[derive(Debug)]
pub struct Function {
    pub name: &'static str,
    /// As its usage shows them. A last one of `…` repeats the one before.
    parameters: &'static [&'static str],
    pub reads: Reads,
    /// It takes null for no value or no elements. Otherwise a null argument gives null.
    pub takes_null: bool,
    pub run: fn(Arguments) -> Result<Value>,
}

/// How much of its arguments a function looks at, which decides what is unknown and sensitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reads {
    /// All, and it makes new values from them.
    Everything,
    /// Only their lengths and keys.
    Outline,
    /// It hands on their elements as they are.
    Elements,
    /// It hands on one of them, and is the only kind to be given unknowns.
    Choice,
}

/// Why a function has no result.
pub enum CallError {
    /// The argument at this index is not what the words say is due.
    Argument(usize, &'static str),
    TooLarge,
}

type Result<T> = std::result::Result<T, CallError>;

impl Function {
    pub fn takes(&self, count: usize) -> bool {
        match self.parameters {
            [required @ .., "…"] => count >= required.len(),
            all => count == all.len(),
        }
    }

    pub fn usage(&self) -> String {
        let (name, parameters) = (self.name, self.parameters.join(", "));
        format!("{name} has the wrong number of arguments; write {name}({parameters})")
    }
}

const fn function(
    name: &'static str,
    parameters: &'static [&'static str],
    run: fn(Arguments) -> Result<Value>,
) -> Function {
    Function { name, parameters, reads: Reads::Everything, takes_null: false, run }
}

pub static FUNCTIONS: [Function; 25] = [
    function("base64decode", &["string"], base64decode),
    function("base64encode", &["string"], |a| string(&BASE64_STANDARD.encode(&*a.text(0)?))),
    function("basename", &["path"], basename),
    Function {
        reads: Reads::Choice,
        takes_null: true,
        ..function("coalesce", &["value", "…"], coalesce)
    },
    Function { reads: Reads::Elements, ..function("concat", &["list", "…"], concat) },
    function("contains", &["list", "value"], |a| {
        Ok(Value::Bool(a.items(0)?.iter().any(|item| equal(item, &a.0[1]))))
    }),
    function("endswith", &["string", "suffix"], |a| {
        Ok(Value::Bool(a.text(0)?.ends_with(&*a.text(1)?)))
    }),
    function("join", &["separator", "list", "…"], join),
    function("jsondecode", &["string"], |a| {
        json::parse(a.text(0)?.as_bytes()).or(Err(CallError::Argument(0, "valid JSON")))
    }),
    function("jsonencode", &["value"], jsonencode),
    Function { reads: Reads::Outline, ..function("keys", &["map"], keys) },
    Function { reads: Reads::Outline, ..function("length", &["value"], length) },
    function("lower", &["string"], lower),
    Function { reads: Reads::Elements, takes_null: true, ..function("merge", &["…"], merge) },
    function("replace", &["string", "search", "replacement"], replace),
    Function { takes_null: true, ..function("setsubtract", &["a", "b"], setsubtract) },
    function("split", &["separator", "string"], split),
    function("startswith", &["string", "prefix"], |a| {
        Ok(Value::Bool(a.text(0)?.starts_with(&*a.text(1)?)))
    }),
    function("tonumber", &["value"], |a| {
        let due = CallError::Argument(0, "a number, or a string that holds one");
        to_number(&a.0[0]).map(Value::Number).ok_or(due)
    }),
    function("tostring", &["value"], |a| a.text(0).map(Value::String)),
    function("trimprefix", &["string", "prefix"], |a| {
        let text = a.text(0)?;
        string(text.strip_prefix(&*a.text(1)?).unwrap_or(&text))
    }),
    function("trimspace", &["string"], |a| string(a.text(0)?.trim())),
    function("trimsuffix", &["string", "suffix"], |a| {
        let text = a.text(0)?;
        string(text.strip_suffix(&*a.text(1)?).unwrap_or(&text))
    }),
    function("upper", &["string"], upper),
    Function { reads: Reads::Elements, ..function("values", &["map"], values) },
];

/// As many values as the function [takes](Function::takes).
#[derive(Clone, Copy)]
pub struct Arguments<'a>(pub &'a [Value]);

impl<'a> Arguments<'a> {
    fn text(self, index: usize) -> Result<Text> {
        to_text(&self.0[index]).ok_or(CallError::Argument(index, "a string"))
    }

    fn items(self, index: usize) -> Result<&'a [Value]> {
        self.0[index].items().ok_or(CallError::Argument(index, "a list or a set"))
    }

    fn fields(self, index: usize) -> Result<&'a Fields> {
        self.0[index].fields().ok_or(CallError::Argument(index, "a map or an object"))
    }
}

fn string(text: &str) -> Result<Value> {
    Ok(Value::string(text))
}

/// The engines give values that must share a type the type string, if one of them has it.
fn unify(value: &Value, any_is_string: bool) -> Value {
    to_text(value).filter(|_| any_is_string).map_or_else(|| value.clone(), Value::String)
}

fn is_string(value: &Value) -> bool {
    value.as_str().is_some()
}

fn base64decode(arguments: Arguments) -> Result<Value> {
    const AS_GO_READS: GeneralPurpose =
        GeneralPurpose::new(&alphabet::STANDARD, PAD.with_decode_allow_trailing_bits(true));
    let bytes = AS_GO_READS.decode(arguments.text(0)?.replace(['\r', '\n'], "")).ok();
    let text = bytes.and_then(|bytes| String::from_utf8(bytes).ok());
    string(&text.ok_or(CallError::Argument(0, "the base64 of UTF-8 text"))?)
}

fn basename(arguments: Arguments) -> Result<Value> {
    let path = arguments.text(0)?;
    let nameless = if path.is_empty() { "." } else { "/" };
    string(path.rsplit('/').find(|name| !name.is_empty()).unwrap_or(nameless))
}

fn coalesce(Arguments(all): Arguments) -> Result<Value> {
    let first = all.iter().find(|value| !value.is_null() && value.as_str() != Some(""));
    Ok(unify(first.or(all.last()).unwrap_or(&Value::Null), all.iter().any(is_string)))
}

fn concat(arguments: Arguments) -> Result<Value> {
    let lists = (0..arguments.0.len()).map(|index| arguments.items(index));
    Ok(Value::list(lists.collect::<Result<Vec<_>>>()?.concat()))
}

fn join(arguments: Arguments) -> Result<Value> {
    let separator = arguments.text(0)?;
    let mut texts = Vec::new();
    for index in 1..arguments.0.len() {
        for item in arguments.items(index)? {
            let due = CallError::Argument(index, "a list of strings, none of them null");
            texts.push(to_text(item).ok_or(due)?);
        }
    }
    if separator.len().saturating_mul(texts.len()) > MAX_BYTES {
        return Err(CallError::TooLarge);
    }
    string(&texts.join(&separator))
}

/// The engines escape what would be unsafe in a web page.
fn jsonencode(Arguments(all): Arguments) -> Result<Value> {
    let escape = |text: String, c| text.replace(c, &format!("\\u{:04x}", u32::from(c)));
    let escaped = ['<', '>', '&', '\u{2028}', '\u{2029}'];
    string(&escaped.into_iter().fold(json::to_string(&all[0]), escape))
}

fn keys(arguments: Arguments) -> Result<Value> {
    Ok(Value::list(arguments.fields(0)?.names().iter().cloned().map(Value::String)))
}

fn length(Arguments(all): Arguments) -> Result<Value> {
    let length = match all[0].bare() {
        Value::String(text) => text.graphemes(true).count(),
        Value::Bool(_) | Value::Number(_) => {
            return Err(CallError::Argument(0, "a string or a collection"));
        }
        collection => collection.children().len(),
    };
    Ok(Value::Number((length as u64).into()))
}

/// The engines change case one character at a time, so `İ` becomes `i`.
fn lower(arguments: Arguments) -> Result<Value> {
    let text = arguments.text(0)?;
    string(&text.chars().filter_map(|c| c.to_lowercase().next()).collect::<String>())
}

/// The engines never make two characters of one, so `ß` stays.
fn upper(arguments: Arguments) -> Result<Value> {
    let single = |c: char| Some(c.to_uppercase()).filter(|upper| upper.len() == 1)?.next();
    string(&arguments.text(0)?.chars().map(|c| single(c).unwrap_or(c)).collect::<String>())
}

fn merge(arguments: Arguments) -> Result<Value> {
    let mut entries = Vec::new();
    for index in (0..arguments.0.len()).filter(|index| !arguments.0[*index].is_null()) {
        entries.extend(arguments.fields(index)?.iter().map(|(k, v)| (k.clone(), v.clone())));
    }
    Ok(Value::object(entries))
}

fn replace(arguments: Arguments) -> Result<Value> {
    let (text, search, with) = (arguments.text(0)?, arguments.text(1)?, arguments.text(2)?);
    let Some(pattern) = search.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) else {
        if text.matches(&*search).count().saturating_mul(with.len()) > MAX_BYTES {
            return Err(CallError::TooLarge);
        }
        return string(&text.replace(&*search, &with));
    };
    let due = CallError::Argument(1, "a valid regular expression between the slashes");
    let pattern = regexp::compiled(pattern).ok_or(due)?;
    // Each `$` may stand for all that was matched.
    let groups = with.matches('$').count();
    let grown = |found: regex::Match| found.len().saturating_mul(groups).saturating_add(with.len());
    let add = |total: usize, more| total.checked_add(more).filter(|total| *total <= MAX_BYTES);
    let is_short = (text.len() + 1).saturating_mul(with.len()) <= MAX_BYTES / 2;
    if !is_short && pattern.find_iter(&text).map(grown).try_fold(0, add).is_none() {
        return Err(CallError::TooLarge);
    }
    string(&pattern.replace_all(&text, &*with))
}

fn setsubtract(arguments: Arguments) -> Result<Value> {
    let items =
        |at: usize| if arguments.0[at].is_null() { Ok(&[][..]) } else { arguments.items(at) };
    let (kept, removed) = (items(0)?, items(1)?);
    let any_is_string = kept.iter().chain(removed).any(is_string);
    let element = |value: &Value| canonical(&unify(value, any_is_string));
    let removed: BTreeSet<Value> = removed.iter().map(element).collect();
    Ok(Value::set(kept.iter().map(element).filter(|value| !removed.contains(value))))
}

fn split(arguments: Arguments) -> Result<Value> {
    let (separator, text) = (arguments.text(0)?, arguments.text(1)?);
    if text.matches(&*separator).count().saturating_mul(size_of::<Value>()) > MAX_BYTES {
        return Err(CallError::TooLarge);
    }
    // An empty separator gives the characters, and nothing before or after them.
    let parts = text.split(&*separator).filter(|part| !(separator.is_empty() && part.is_empty()));
    Ok(Value::list(parts.map(Value::string)))
}

fn values(arguments: Arguments) -> Result<Value> {
    Ok(Value::list(arguments.fields(0)?.values().iter().cloned()))
}
