//! Puts placeholders where a call's HTTP requests and responses have secrets.
//!
//! No schema marks those. A secret is known by its value, or by the name of its member.

use smol_str::ToSmolStr;

use super::redact::{Redactor, SHORTEST_COPY};
use crate::{
    backends::rest::{RoundTrip, Traffic, names_a_credential},
    harness::fields::text_of,
    value::{Text, Value},
};

/// A shorter value is more likely a word, such as `none`, even if its name is a credential's.
const SHORTEST_CREDENTIAL: usize = 8;
/// A login's response may hold further tokens under any name.
const SHORTEST_UNUSED_TOKEN: usize = 16;

/// What the members around a value say of it.
#[derive(Clone, Copy, Default)]
struct Place {
    /// It is a sensitive attribute's member, or lies inside one.
    is_sensitive: bool,
    is_credential: bool,
    is_in_login_response: bool,
}

impl Redactor {
    /// Learns the secrets that only the provider knows: tokens, and what it derives.
    pub(super) fn learn_traffic(&mut self, traffic: &Traffic) {
        let mut secrets: Vec<&Text> = traffic.secrets.iter().collect();
        // The parts come first, so that `Bearer TOKEN` keeps its first word.
        secrets.sort_by_key(|secret| secret.len());
        for secret in secrets.into_iter().filter(|secret| secret.len() >= SHORTEST_COPY) {
            let (value, replaced) = (Value::String(secret.clone()), self.replace_copies(secret));
            if replaced != *secret {
                self.learn_encodings(secret, &replaced);
            } else if !self.shown.contains(&value) {
                self.placeholder(&value, None);
            }
        }
        self.hide_traffic(traffic);
    }

    /// `traffic` as a recording may show it.
    pub(super) fn hide_traffic(&mut self, traffic: &Traffic) -> Traffic {
        let exchanges = traffic.exchanges.iter().map(|exchange| {
            let segments = exchange.line.split('/').map(|segment| {
                let hidden = self.hide_part(&Value::string(segment), Place::default(), traffic);
                text_of(&hidden).unwrap_or_default()
            });
            let line = segments.collect::<Vec<_>>().join("/");
            let request = self.hide_part(&exchange.request, Place::default(), traffic);
            let response = exchange.response.fields().map(|members| {
                Value::object(members.iter().map(|(name, value)| {
                    let is_in_login_response = exchange.is_login && name == "json";
                    let place = Place { is_in_login_response, ..Place::default() };
                    let is_ours = matches!(name.as_str(), "status" | "error");
                    (
                        name.clone(),
                        if is_ours { value.clone() } else { self.hide_part(value, place, traffic) },
                    )
                }))
            });
            let line = self.replace_copies(&line.into());
            RoundTrip {
                line,
                request,
                response: response.unwrap_or_default(),
                is_login: exchange.is_login,
            }
        });
        Traffic { exchanges: exchanges.collect(), ..Traffic::default() }
    }

    fn hide_part(&mut self, value: &Value, place: Place, traffic: &Traffic) -> Value {
        let Some(fields) = value.fields() else {
            return match value {
                Value::Bool(_) | Value::Number(_) | Value::String(_) => {
                    self.hide_leaf(value, place, traffic)
                }
                _ => value.map_children(|_, item| self.hide_part(item, place, traffic)),
            };
        };
        let members = fields.iter().map(|(name, member)| {
            let is_named = traffic.secret_names.contains(name);
            let inner = Place {
                // A bool is too common to be taken for a secret that is merely near.
                is_sensitive: is_named || (place.is_sensitive && !matches!(member, Value::Bool(_))),
                is_credential: names_a_credential(name),
                ..place
            };
            let key = Value::String(name.clone());
            let is_secret_key = place.is_sensitive
                || (traffic.secrets.contains(name) && !self.shown.contains(&key));
            let hidden_key =
                self.placeholders.get(&key).filter(|_| is_secret_key).and_then(text_of);
            (hidden_key.unwrap_or(name.clone()), self.hide_part(member, inner, traffic))
        });
        Value::object(members.collect::<Vec<_>>())
    }

    fn hide_leaf(&mut self, value: &Value, place: Place, traffic: &Traffic) -> Value {
        let text = text_of(value).unwrap_or_default();
        // An API's own mask must still look like one.
        let is_plain = self.shown.contains(value)
            || (!text.is_empty() && text.bytes().all(|byte| byte == b'*'));
        if self.placeholders.contains_key(value)
            && (place.is_sensitive || text.len() >= SHORTEST_COPY)
        {
            return self.placeholder(value, None);
        }
        let replaced = self.replace_copies(&text);
        if replaced != text && value.as_str().is_some() {
            return Value::String(replaced);
        }
        let is_credential = place.is_credential && text.len() >= SHORTEST_CREDENTIAL;
        // A header, a query or a form has a number as text.
        let is_text = value.as_str().is_some() && !is_plain && traffic.secrets.contains(&text);
        let number = text.parse().ok().filter(|_| is_text).map(Value::Number);
        if let Some(placeholder) = number.and_then(|number| self.placeholders.get(&number)) {
            return Value::String(placeholder.to_smolstr());
        }
        match value {
            _ if is_plain => value.clone(),
            Value::String(_) if is_credential => self.placeholder(value, None),
            Value::String(_) | Value::Number(_)
                if place.is_sensitive || traffic.secrets.contains(&text) =>
            {
                self.placeholder(value, None)
            }
            Value::String(_)
                if place.is_in_login_response && text.len() >= SHORTEST_UNUSED_TOKEN =>
            {
                Value::string("(left out)")
            }
            _ => value.clone(),
        }
    }
}
