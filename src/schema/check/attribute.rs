//! The checks on attributes and blocks.

use super::{SchemaChecker, SchemaPlace, Within};
use crate::{
    coerce::{Constraint, Rules, convert},
    schema::{Attribute, Block, Contains, CustomType, Kind, Nesting, Shape, Syntax, Validators},
    value::{MAX_DEPTH, Text, Value},
};

#[cfg(feature = "cli")]
impl Attribute {
    /// The faults in the keys that say when two of its values mean the same.
    pub fn check_equality(&self) -> Vec<super::SchemaError> {
        let mut checker = SchemaChecker::at(SchemaPlace::Provider);
        checker.custom_type(self);
        checker.equality(self);
        checker.key(self);
        checker.faults
    }
}

impl SchemaChecker {
    pub(super) fn block(&mut self, block: &Block, within: Within) {
        for (key, groups) in
            [("exactly_one_of", &block.exactly_one_of), ("at_least_one_of", &block.at_least_one_of)]
        {
            for group in groups {
                self.refuse_if(group.is_empty(), key, "a group is empty; name its attributes");
                self.settable_names(key, group, block);
            }
        }
        let mut previous: Option<&Text> = None;
        for attribute in block.attributes() {
            self.path.push(attribute.name.clone());
            self.refuse_if(
                previous == Some(&attribute.name),
                "",
                "this name is declared twice; rename one",
            );
            previous = Some(&attribute.name);
            if !within.plain_type {
                self.name(&attribute.name);
            }
            self.flags(attribute, within);
            self.placement(attribute, within);
            self.nesting(attribute, within);
            if attribute.options.is_some() {
                self.options(attribute, block);
                self.server_default(attribute, within);
                self.renamed(attribute, block, within);
            }
            let is_typed = attribute.syntax == Syntax::Typed;
            let inner = Within {
                set: within.set || (!is_typed && matches!(attribute.shape, Shape::Set(_))),
                multiset: within.multiset || attribute.custom_type() == Some(CustomType::Multiset),
                keyless: within.keyless
                    || (matches!(attribute.shape, Shape::List(_) | Shape::Set(_))
                        && attribute.options().key.is_empty()),
                replace: within.replace || attribute.replace,
                nested_attribute: within.nested_attribute || !attribute.is_block(),
                plain_type: within.plain_type || is_typed,
                ..within
            };
            self.shape(&attribute.shape, inner);
            self.path.pop();
        }
    }

    fn shape(&mut self, shape: &Shape, within: Within) {
        let inner = Within { depth: within.depth + 1, ..within };
        match shape {
            _ if inner.depth > MAX_DEPTH => {
                self.refuse("", "the nesting is past the limit of 128 levels; flatten the schema");
            }
            Shape::Object(block) => self.block(block, inner),
            Shape::Tuple(members) => members.iter().for_each(|member| self.shape(member, inner)),
            other => other.element().into_iter().for_each(|element| self.shape(element, inner)),
        }
    }

    fn options(&mut self, attribute: &Attribute, siblings: &Block) {
        self.custom_type(attribute);
        self.equality(attribute);
        self.key(attribute);
        self.habits(attribute, siblings);
        self.types(attribute);
        self.validators(attribute);
        let validators = &attribute.options().validators;
        self.settable_names("conflicts_with", &validators.conflicts_with, siblings);
        self.settable_names("requires", &validators.requires, siblings);
    }

    fn renamed(&mut self, attribute: &Attribute, siblings: &Block, within: Within) {
        let names = &attribute.options().renamed_from;
        for name in names.iter().filter(|name| siblings.attribute(name).is_some()) {
            self.refuse(
                "renamed_from",
                format!("{name} is still declared; remove it there or here"),
            );
        }
        for (is_due, key) in [
            (within.first_version, "version"),
            (within.first_identity_version && attribute.identity, "identity_version"),
        ] {
            if is_due && !names.is_empty() {
                let message = format!(
                    "engines lose the old name unless {key} rises; add {key} = 1 to the resource"
                );
                self.refuse("renamed_from", message);
            }
        }
    }

    fn settable_names(&mut self, key: &'static str, names: &[Text], block: &Block) {
        for name in names {
            match block.attribute(name) {
                Some(attribute) if attribute.is_settable() => {}
                Some(_) => {
                    self.refuse(key, format!("users can't set {name}; name one that they can"))
                }
                None => self.no_attribute(key, name, block),
            }
        }
    }

    fn flags(&mut self, attribute: &Attribute, within: Within) {
        let has_default = attribute.has_default();
        for (key, flag) in [("stable", attribute.stable), ("not_null", attribute.not_null)] {
            if flag && !attribute.computed {
                self.refuse(key, format!("{key} describes a computed value; add computed = true"));
            }
        }
        if attribute.write_only {
            let options = attribute.options();
            for (key, flag) in [
                ("default", has_default),
                ("computed", attribute.computed && !has_default && !options.server_default),
                ("replace", attribute.replace),
                ("identity", attribute.identity),
                ("unreadable", options.unreadable || options.unreadable_members.is_some()),
                ("ignore_added", options.ignore_added.is_some() && !options.inherits_ignore_added),
                ("replace_if", options.replace_if.is_some()),
                ("server_default", options.server_default),
            ] {
                if flag {
                    self.refuse(key, format!("a write-only value is never stored; remove {key}"));
                }
            }
            let message =
                "a write-only attribute can't be in a set or a multiset; use a list or a map";
            self.refuse_if(within.set || within.multiset, "write_only", message);
        }
        let message = "engines can't give a default inside this type; use nested attributes, or \
            remove the default";
        self.refuse_if(within.plain_type && has_default, "default", message);
        let message = "engines forbid the type any inside a set; name a type, or use a list";
        let is_dynamic = !within.plain_type
            && attribute.syntax == Syntax::Typed
            && attribute.contains(Contains::DYNAMIC);
        self.refuse_if(within.set && is_dynamic, "type", message);
    }

    fn placement(&mut self, attribute: &Attribute, within: Within) {
        let in_resource = matches!(self.place, SchemaPlace::Type(Kind::Resource, _));
        let in_action = matches!(self.place, SchemaPlace::Type(Kind::Action, _));
        let message = "only resources and actions have write-only attributes; use sensitive = true";
        self.refuse_if(attribute.write_only && !in_resource && !in_action, "write_only", message);
        if attribute.options().env.is_some() {
            let message = "only a provider's own attributes read the environment; remove env";
            self.refuse_if(
                self.place != SchemaPlace::Provider || attribute.is_block(),
                "env",
                message,
            );
        }
        if attribute.identity {
            let message =
                "only a resource's top-level attributes can be its identity; remove identity";
            self.refuse_if(!in_resource || within.depth > 0, "identity", message);
            let is_simple = attribute.shape.is_primitive()
                || matches!(&attribute.shape, Shape::List(element) if element.is_primitive());
            let message = "an identity is made of strings, numbers, bools and lists of them; choose another attribute";
            self.refuse_if(!is_simple, "identity", message);
            let message = "engines show an identity to everyone; remove sensitive or identity";
            self.refuse_if(attribute.sensitive, "identity", message);
        }
    }

    fn nesting(&mut self, attribute: &Attribute, within: Within) {
        let options = attribute.options();
        let (min, max) = (options.min_items, options.max_items);
        let bound = if min > 0 { "min_items" } else { "max_items" };
        match attribute.syntax {
            Syntax::Block(nesting) => {
                let message = "a block can't be inside an attribute; use an attribute with nesting";
                self.refuse_if(within.nested_attribute, "", message);
                let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
                let message = "engines want a block's name in a-z, 0-9 and _; rename it";
                self.refuse_if(!attribute.name.chars().all(is_plain), "", message);
                let message = "a block can't be computed, sensitive or write-only; say so on its \
                    attributes, or use an attribute with nesting";
                self.refuse_if(attribute.computed || attribute.is_secret(), "", message);
                let (broken, message) = match nesting {
                    Nesting::Single => (
                        min != max || max > 1,
                        "on a single block, set min_items and max_items both to 1, or neither",
                    ),
                    Nesting::Group | Nesting::Map => (
                        min + max > 0,
                        "group and map blocks have no min_items or max_items; remove them",
                    ),
                    _ => (max > 0 && min > max, "min_items is above max_items; swap them"),
                };
                self.refuse_if(broken, bound, message);
            }
            other => {
                let message = "only a block has the nesting \"group\"; use \"single\"";
                self.refuse_if(other == Syntax::Nested(Nesting::Group), "nesting", message);
                let message =
                    "only a block has min_items and max_items; use min_length and max_length";
                self.refuse_if(min > 0 || max > 0, bound, message);
            }
        }
    }

    fn key(&mut self, attribute: &Attribute) {
        let options = attribute.options();
        match (&attribute.shape, attribute.shape.block()) {
            _ if options.key.is_empty() => {}
            (Shape::List(_) | Shape::Set(_), Some(block)) => {
                for name in &options.key {
                    match block.attribute(name) {
                        Some(part) if part.write_only => self
                            .refuse("key", format!("{name} is never stored; choose another key")),
                        Some(_) if !attribute.is_settable() => {}
                        _ => self.settable_names("key", std::slice::from_ref(name), block),
                    }
                }
            }
            _ => self.refuse("key", "only a list or a set of objects has a key; remove it"),
        }
    }

    fn custom_type(&mut self, attribute: &Attribute) {
        let (shape, leaf) = (&attribute.shape, attribute.shape.innermost());
        let message = match attribute.custom_type() {
            Some(CustomType::Multiset) if attribute.is_block() => {
                "engines check list blocks in order; remove this key, or in a schema of your own \
                    use nesting = \"set\", or an attribute with nesting = \"list\""
                    .into()
            }
            Some(CustomType::Multiset) if matches!(shape, Shape::List(_)) => return,
            Some(CustomType::Multiset) => format!(
                "a multiset is a list, but the type is {}; make it a list",
                shape.constraint()
            ),
            Some(_) if !matches!(leaf, Shape::String) => format!(
                "this custom type is for strings, but the type is {}; change one",
                shape.constraint()
            ),
            _ => return,
        };
        self.refuse("custom_type", message);
    }

    fn types(&mut self, attribute: &Attribute) {
        let (shape, leaf) = (&attribute.shape, attribute.shape.innermost());
        match (leaf, &attribute.options().handler_type) {
            (_, None) | (Shape::Number(_), Some(Constraint::String)) => {}
            (Shape::String, Some(Constraint::Number(width))) if !width.is_float() => {}
            (_, Some(other)) => {
                let message = format!(
                    "{} can't be exchanged for {other}; use an integer width on a string, or string on a number",
                    shape.constraint()
                );
                self.refuse("handler_type", message);
            }
        }
        let Some(default) = attribute.default() else { return };
        if let Err(mut fault) = attribute.check_default(default) {
            if attribute.is_secret() {
                fault.values.fill(Value::string("(sensitive)"));
            }
            self.refuse("default", format!("the default is not valid: {fault}"));
        }
    }

    pub(super) fn validators(&mut self, attribute: &Attribute) {
        // The last two name other attributes, and are judged with those.
        let Validators {
            one_of,
            min,
            max,
            min_length,
            max_length,
            pattern,
            conflicts_with: _,
            requires: _,
        } = &attribute.options().validators;
        let leaf = attribute.shape.innermost();
        let is_primitive = leaf.is_primitive();
        let has_length = matches!(leaf, Shape::String) || attribute.shape.element().is_some();
        let is_number = matches!(leaf, Shape::Number(_))
            || matches!(attribute.options().handler_type, Some(Constraint::Number(_)));
        for (key, used, suits, what) in [
            ("one_of", !one_of.is_empty(), is_primitive, "strings, numbers and bools"),
            ("min", min.is_some(), is_number, "numbers"),
            ("max", max.is_some(), is_number, "numbers"),
            ("min_length", min_length.is_some(), has_length, "strings and collections"),
            ("max_length", max_length.is_some(), has_length, "strings and collections"),
            ("pattern", pattern.is_some(), matches!(leaf, Shape::String), "strings"),
        ] {
            if used && !suits {
                let ty = attribute.shape.constraint();
                self.refuse(key, format!("{key} is for {what}, but the type is {ty}; remove it"));
            }
        }
        for choice in one_of.iter().filter(|_| is_primitive) {
            if let Err(fault) = convert(choice, &leaf.constraint(), Rules::Engine) {
                self.refuse("one_of", fault.to_string());
            }
        }
        let crossed = max.is_some() && min > max;
        self.refuse_if(crossed, "min", "min is above max; swap them");
        let crossed = max_length.is_some() && min_length > max_length;
        self.refuse_if(crossed, "min_length", "min_length is above max_length; swap them");
        if let Some(Err(error)) = pattern.as_ref().map(|pattern| pattern.regex()) {
            self.refuse("pattern", format!("this is not a regular expression; fix it: {error}"));
        }
    }
}
