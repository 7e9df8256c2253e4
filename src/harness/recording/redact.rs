//! Puts placeholders where a call has secrets, so that a recording is safe to commit.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use anyhow::Result;
use base64::{Engine, prelude::BASE64_STANDARD};
use smol_str::{ToSmolStr, format_smolstr};

use super::{
    format::RecordedCall,
    replacer::Replacer,
    subject::{Part, Subject},
};
use crate::{
    backends::rest::names_a_credential,
    client::catalog::SETTINGS,
    harness::{
        conformance::Generator,
        cursor::MessageCursor,
        fields::{entries, field, split_path, text_of},
    },
    masking::Secrets,
    schema::{Attribute, CustomType, Shape},
    value::{Refinements, Text, Type, Value, json},
};

/// A shorter secret that turns up in an ordinary attribute is more likely a coincidence than a copy.
pub(super) const SHORTEST_COPY: usize = 5;
/// The fields of free text, which may quote a secret.
const PROSE: [&str; 6] = ["summary", "detail", "text", "message", "display_name", "Error"];

/// The secrets of one recording, each with its placeholder.
#[derive(Default)]
pub struct Redactor {
    /// Leaves values as they are. Private data is still left out.
    keeps_secrets: bool,
    pub(super) placeholders: HashMap<Value, Value>,
    taken: HashSet<Value>,
    /// How many strings, numbers and bools have placeholders.
    counts: [i64; 3],
    copies: Replacer,
    /// Secrets as an HTTP request may have them: in base64, or out of it.
    encoded: Replacer,
    /// The values and names that the calls show anyway.
    pub(super) shown: HashSet<Value>,
    secrets: Secrets,
    private: HashMap<Value, usize>,
}

impl Redactor {
    /// A redactor that has seen nothing yet.
    pub fn new(keeps_secrets: bool) -> Redactor {
        Redactor { keeps_secrets, ..Redactor::default() }
    }

    /// `calls` as a recording may show them.
    pub fn redact(&mut self, calls: &[&(Subject, RecordedCall)]) -> Result<Vec<RecordedCall>> {
        // The first passes learn the secrets, so that the last finds their copies in any field.
        for (subject, call) in calls {
            let hidden = self.pass(subject, call)?;
            let messages = hidden.replies.iter().chain([&hidden.request]);
            messages.for_each(|message| note_shown(message, &mut self.shown));
        }
        if self.keeps_secrets {
            return calls.iter().map(|(subject, call)| self.pass(subject, call)).collect();
        }
        calls.iter().for_each(|(_, call)| self.learn_traffic(&call.traffic));
        let hide = |(subject, call): &&(Subject, RecordedCall)| {
            let traffic = self.hide_traffic(&call.traffic);
            Ok(RecordedCall { traffic, ..self.pass(subject, call)? })
        };
        calls.iter().map(hide).collect()
    }

    /// `text` of an HTTP request or response, with a placeholder for each secret in it.
    pub(super) fn replace_copies(&self, text: &Text) -> Text {
        self.encoded.replace(&self.copies.replace(text))
    }

    /// Has the base64 of `secret` hidden too, and the text that it is the base64 of.
    pub(super) fn learn_encodings(&mut self, secret: &Text, placeholder: &Text) {
        let [from, to] =
            [secret, placeholder].map(|text| BASE64_STANDARD.encode(text.as_bytes()).into());
        self.encoded.insert(from, to);
        let decoded = BASE64_STANDARD
            .decode(secret.as_bytes())
            .ok()
            .and_then(|bytes| String::from_utf8(bytes).ok());
        if let Some(text) = decoded.filter(|text| text.len() >= SHORTEST_COPY) {
            self.encoded.insert(text.into(), placeholder.clone());
        }
    }

    /// Nobody wrote these settings down, so one that looks like a credential is hidden too.
    fn hide_environment(&mut self, settings: &Value, shape: &Shape) -> Value {
        settings.map_children(|index, value| {
            let mut cursor = MessageCursor::root(shape).child(settings, index);
            cursor.is_secret |=
                value.as_str().is_some() && names_a_credential(&cursor.schema.attribute.name);
            self.hide(value, cursor, false)
        })
    }

    fn pass(&mut self, subject: &Subject, call: &RecordedCall) -> Result<RecordedCall> {
        let opened =
            (call.method.name() == "OpenEphemeralResource").then(|| field(&call.request, "config"));
        let mut hide = |name: &str, part: Part, value: &Value| {
            Ok(match (part, opened) {
                (Part::Private, _) => self.private_name(value),
                _ if self.keeps_secrets => value.clone(),
                // All that an ephemeral resource adds to its configuration is secret.
                (Part::Value(shape), Some(config)) if name == "result" => {
                    value.map_children(|index, child| {
                        let mut cursor = MessageCursor::root(&shape).child(value, index);
                        cursor.is_secret |= config.child(index) != child;
                        self.hide(child, cursor, false)
                    })
                }
                (Part::Value(shape), _) => self.hide(value, MessageCursor::root(&shape), false),
                (Part::Stored(shape), _) => self.hide(value, MessageCursor::root(&shape), true),
                (Part::Other, _) => self.scrub(name, value),
            })
        };
        let hidden = subject.map_call(call, &mut hide)?;
        let error =
            call.error.clone().map(|(code, message)| (code, self.secrets.scrub(&message).into()));
        let environment = match &call.environment {
            Some(settings) if !self.keeps_secrets => {
                let shape = Shape::Object(subject.catalog.block(&SETTINGS)?);
                Some(self.hide_environment(settings, &shape))
            }
            other => other.clone(),
        };
        Ok(RecordedCall { error, environment, ..hidden })
    }

    fn private_name(&mut self, bytes: &Value) -> Value {
        let next = self.private.len() + 1;
        Value::String(format_smolstr!(
            "private-{}",
            self.private.entry(bytes.clone()).or_insert(next)
        ))
    }

    fn scrub(&self, name: &str, value: &Value) -> Value {
        match value {
            Value::String(text) if PROSE.contains(&name) => {
                Value::string(&self.secrets.scrub(text))
            }
            Value::String(id) if name == "id" => Value::String(self.copies.replace(id)),
            Value::String(path) if matches!(name, "attribute" | "requires_replace") => {
                let (attribute, keys) = split_path(path);
                Value::string(&format!("{attribute}{}", self.secrets.scrub(keys)))
            }
            _ => value.map_children(|index, child| {
                self.scrub(value.fields().map_or(name, |fields| &fields.names()[index]), child)
            }),
        }
    }

    fn hide(&mut self, value: &Value, cursor: MessageCursor, is_stored: bool) -> Value {
        match value {
            Value::Bool(_) | Value::Number(_) | Value::String(_) if cursor.is_secret => {
                self.placeholder(value, Some(cursor.schema.attribute))
            }
            Value::String(text) => Value::String(self.copies.replace(text)),
            Value::Number(number) if self.copies.has(&number.to_smolstr()) => {
                self.placeholder(value, None)
            }
            Value::Unknown(Some(refined)) => {
                Value::Unknown(Some(Arc::new(match cursor.is_secret {
                    true => Refinements { null: refined.null, ..Refinements::default() },
                    false => {
                        let prefix =
                            refined.prefix.as_ref().map(|prefix| self.copies.replace(prefix));
                        Refinements { prefix, ..(**refined).clone() }
                    }
                })))
            }
            Value::Dynamic(typed) => {
                let ty =
                    json::parse_stored(&typed.0.to_json()).map(|ty| self.hide_names(&ty, cursor));
                let ty = ty.and_then(|ty| Type::from_value(&ty)).unwrap_or(Type::Dynamic);
                Value::dynamic(ty, self.hide(&typed.1, cursor, false))
            }
            // The type beside a stored value of `any` must stay a type.
            Value::Object(_)
                if is_stored
                    && cursor.schema.shape.constraint().has_any()
                    && json::stored_dynamic(value).is_some() =>
            {
                let ty = self.hide_names(value.child(0), cursor);
                value.with_children([ty, self.hide(value.child(1), cursor, true)])
            }
            _ => {
                let hidden = value.map_children(|index, child| {
                    self.hide(child, cursor.child(value, index), is_stored)
                });
                let has_own_keys = matches!(cursor.schema.shape, Shape::Map(_) | Shape::Any);
                if has_own_keys { self.hide_keys(hidden, cursor) } else { hidden }
            }
        }
    }

    /// Hides keys that users chose, which may be secrets or hold one.
    fn hide_keys(&mut self, value: Value, cursor: MessageCursor) -> Value {
        let Some(fields) = value.fields() else { return value };
        let entries = fields.iter().map(|(key, child)| {
            let key = match cursor.is_secret {
                true => text_of(&self.placeholder(&Value::String(key.clone()), None))
                    .unwrap_or_default(),
                false => self.copies.replace(key),
            };
            (key, child.clone())
        });
        let entries = entries.collect();
        if matches!(value, Value::Map(_)) { Value::Map(entries) } else { Value::Object(entries) }
    }

    /// A dynamic value's type, as JSON, repeats the keys of its objects.
    fn hide_names(&mut self, ty: &Value, cursor: MessageCursor) -> Value {
        let inner = ty.map_children(|_, child| self.hide_names(child, cursor));
        self.hide_keys(inner, cursor)
    }

    pub(super) fn placeholder(&mut self, secret: &Value, attribute: Option<&Attribute>) -> Value {
        if let Some(known) = self.placeholders.get(secret) {
            return known.clone();
        }
        if secret.as_str() == Some("") {
            return secret.clone();
        }
        let plain = loop {
            let next = self.next_plain(secret);
            if !self.taken.contains(&next) || matches!(next, Value::Bool(_)) {
                break next;
            }
        };
        let plain = self.in_same_form(secret, attribute, plain);
        let placeholder = attribute.and_then(|a| self.to_suit(a, &plain)).unwrap_or(plain);
        self.taken.insert(placeholder.clone());
        self.placeholders.insert(secret.clone(), placeholder.clone());
        self.secrets.add_all(secret);
        if let (Some(from), Some(to)) = (text_of(secret), text_of(&placeholder))
            && from.len() >= SHORTEST_COPY
        {
            self.learn_encodings(&from, &to);
            self.copies.insert(from, to);
        }
        placeholder
    }

    /// A provider may take a JSON document apart, or send requests to a URL, in a replay too.
    fn in_same_form(
        &mut self,
        secret: &Value,
        attribute: Option<&Attribute>,
        plain: Value,
    ) -> Value {
        let (Some(text), Some(name)) = (secret.as_str(), plain.as_str()) else { return plain };
        let is_json = attribute.is_some_and(|own| own.custom_type() == Some(CustomType::Json));
        if let Some(document) = is_json.then(|| json::parse(text.as_bytes()).ok()).flatten() {
            let cursor = MessageCursor { is_secret: true, ..MessageCursor::root(&Shape::Any) };
            return Value::string(&json::to_string(&self.hide(&document, cursor, false)));
        }
        // Nothing can listen on port 0.
        let is_url = text.starts_with("http://") || text.starts_with("https://");
        if is_url { Value::string(&format!("http://127.0.0.1:0/{name}")) } else { plain }
    }

    fn next_plain(&mut self, like: &Value) -> Value {
        let mut count = |kind: usize| {
            self.counts[kind] += 1;
            self.counts[kind]
        };
        match like {
            // It is valid base64 too.
            Value::String(_) => Value::String(format_smolstr!("REDACTED{:08}", count(0))),
            Value::Number(_) => count(1).into(),
            _ => Value::Bool(count(2) > 1),
        }
    }

    /// Another placeholder, if the attribute's validators would refuse the plain one on replay.
    fn to_suit(&self, attribute: &Attribute, plain: &Value) -> Option<Value> {
        let shape = attribute.shape.innermost();
        let is_leaf = matches!(
            (shape, plain),
            (Shape::String, Value::String(_)) | (Shape::Number(_), Value::Number(_))
        );
        if !is_leaf || Generator::accepts(attribute, shape, plain) {
            return None;
        }
        let mut generator = Generator::new(self.taken.len() as u64);
        (0..100)
            .filter_map(|_| generator.leaf(attribute, shape))
            .find(|value| !self.taken.contains(value))
    }
}

fn note_shown(value: &Value, shown: &mut HashSet<Value>) {
    shown.extend(entries(value).map(|(name, _)| Value::String(name.clone())));
    // A query or a form has a number as text.
    shown.extend(
        text_of(value).into_iter().flat_map(|text| [value.bare().clone(), Value::String(text)]),
    );
    value.children().iter().for_each(|child| note_shown(child, shown));
}
