//! The parts of an object that its schema says are secret.

use super::{Block, Contains, Shape};
use crate::{
    masking::Secrets,
    value::{Value, json},
};

impl Secrets {
    /// Adds the secret parts of an object of `block`. It may be an answer, not yet converted.
    pub fn add(&mut self, block: &Block, object: &Value) {
        if !block.contains(Contains::SECRET) {
            return;
        }
        let wrapped = object.items().unwrap_or_default();
        wrapped.iter().for_each(|object| self.add(block, object));
        for attribute in block.attributes().iter().filter(|a| a.contains(Contains::SECRET)) {
            let Some(value) = object.get(&attribute.name) else { continue };
            match (attribute.shape.block(), &attribute.shape) {
                _ if attribute.is_secret() => {
                    self.add_all(value);
                    self.add_keys(&attribute.shape, value);
                    self.add_json_strings(value);
                }
                (Some(inner), Shape::Map(_)) => {
                    value.children().iter().for_each(|v| self.add(inner, v))
                }
                (Some(inner), _) => self.add(inner, value),
                (None, _) => {}
            }
        }
    }

    /// Adds the strings inside each JSON document in `value`, since a remote may quote just one.
    fn add_json_strings(&mut self, value: &Value) {
        let document = value.as_str().filter(|text| text.trim_start().starts_with(['{', '[', '"']));
        let parsed = document.and_then(|text| json::parse(text.as_bytes()).ok());
        for inner in parsed.iter().chain(value.children()) {
            inner.as_str().inspect(|text| self.add_text((*text).into()));
            self.add_json_strings(inner);
        }
    }

    /// Adds the keys of every map in `value`. Users choose those, unlike the names of attributes.
    fn add_keys(&mut self, shape: &Shape, value: &Value) {
        match shape {
            Shape::Object(block) => {
                for attribute in block.attributes() {
                    let Some(part) = value.get(&attribute.name) else { continue };
                    self.add_keys(&attribute.shape, part);
                }
            }
            Shape::Map(element) => {
                for (key, part) in value.entries() {
                    self.add_text(key.clone());
                    self.add_keys(element, part);
                }
            }
            Shape::List(element) | Shape::Set(element) => {
                value.children().iter().for_each(|part| self.add_keys(element, part));
            }
            _ => {}
        }
    }
}
