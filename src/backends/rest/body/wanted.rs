//! The parts of a response that anything reads. Of a large one, the rest is never built.

use std::collections::BTreeMap;

use crate::{
    backends::rest::{AttributeKeys, Mapping, Request, RestType, declared::parts_read},
    expression::Expression,
    schema::{Block, Shape},
    value::Text,
};

/// What is wanted of a value, or of each element if it is a list.
#[derive(Default, PartialEq, Eq, Hash)]
pub struct Wanted {
    is_whole: bool,
    members: BTreeMap<Text, Wanted>,
}

impl Wanted {
    pub fn whole() -> Wanted {
        Wanted { is_whole: true, ..Wanted::default() }
    }

    /// What the keys of `request` read of its response, which holds objects of `declared`.
    pub fn by(request: &Request, declared: &RestType) -> Wanted {
        let RestType { schema, mapping, .. } = declared;
        let mut body = Wanted::default();
        let Request { next, gone, retry, error, matching, .. } = request;
        let mut keys: Vec<&Expression> =
            [next, gone, retry, error, matching].into_iter().flatten().collect();
        add_sources(&mapping.keys, &mut keys);
        let place = match &request.result {
            None => Some(Vec::new()),
            Some(result) => {
                let plain = result.as_reference().filter(|read| read.variable == "response");
                let plain =
                    plain.and_then(|read| Some(read.path.strip_prefix(&["body".into()])?.to_vec()));
                keys.extend(plain.is_none().then_some(result));
                plain
            }
        };
        for names in keys.iter().flat_map(|key| parts_read(key, &["response"])) {
            match &names[..] {
                [] => body.is_whole = true,
                [member, inner @ ..] if member == "body" => body.at(inner).is_whole = true,
                _ => {}
            }
        }
        if let Some(place) = place {
            let result = body.at(&place);
            result.add_reads(matching.as_ref());
            result.add_attributes(mapping, &schema.block, &mapping.keys);
            // A data source's `items` takes a result that is a list.
            if let Some(items) = schema.block.attribute("items") {
                result.add_value(mapping, &items.shape, mapping.keys.of("items"));
                result.is_whole |= mapping.keys.of("items").from.is_some();
            }
        }
        body
    }

    /// What is wanted of the member `name`, if anything is.
    pub fn member(&self, name: &str) -> Option<&Wanted> {
        if self.is_whole { Some(self) } else { self.members.get(name) }
    }

    fn at(&mut self, names: &[Text]) -> &mut Wanted {
        names.iter().fold(self, |outer, name| outer.members.entry(name.clone()).or_default())
    }

    /// Adds what `key` reads of the variable `object`.
    fn add_reads(&mut self, key: Option<&Expression>) {
        for names in key.into_iter().flat_map(|key| parts_read(key, &["object"])) {
            self.at(&names).is_whole = true;
        }
    }

    fn add_attributes(&mut self, mapping: &Mapping, block: &Block, keys: &AttributeKeys) {
        for attribute in block.attributes() {
            let keys = keys.of(&attribute.name);
            self.add_reads(keys.from.as_ref());
            if let Some(name) = mapping.name(attribute, keys).filter(|_| keys.from.is_none()) {
                self.at(&[name]).add_value(mapping, &attribute.shape, keys);
            }
        }
    }

    fn add_value(&mut self, mapping: &Mapping, shape: &Shape, keys: &AttributeKeys) {
        match shape {
            Shape::Object(block) => self.add_attributes(mapping, block, keys),
            Shape::List(element) | Shape::Set(element) => self.add_value(mapping, element, keys),
            _ => self.is_whole = true,
        }
    }
}

/// Adds each `from` in `keys`, at any depth.
fn add_sources<'k>(keys: &'k AttributeKeys, sources: &mut Vec<&'k Expression>) {
    sources.extend(&keys.from);
    keys.inner.values().for_each(|inner| add_sources(inner, sources));
}
