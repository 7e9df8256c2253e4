//! `attribute`, `block` and `parameter` blocks.

use super::{
    keys::Context,
    mask::TOO_DEEP,
    reader::{Grammar, Reader},
    rest,
    syntax::{Expr, Form, Node},
};
use crate::{
    coerce::Constraint,
    schema::{
        Attribute, Block, Nesting, Parameter, Shape, Syntax,
        keys::{self, ATTRIBUTE_KEYS, Places},
    },
    value::{MAX_DEPTH, Text},
};

const PROSE: &[&str] = &["description", "description_kind"];
pub const GROUPS: &[&str] = &["exactly_one_of", "at_least_one_of"];
pub const MEMBERS: &[&str] = &["attribute", "block"];
/// The blocks inside what has attributes that users write.
pub const INSIDE: &[&str] = &["attribute", "block", "validation"];

const ATTRIBUTE: Grammar = Grammar {
    is_named: true,
    keys: &[&["type", "nesting"], PROSE, GROUPS, rest::ATTRIBUTE_KEYS],
    blocks: INSIDE,
};
const BLOCK: Grammar = Grammar {
    is_named: true,
    keys: &[&["nesting"], PROSE, GROUPS, rest::ATTRIBUTE_KEYS],
    blocks: INSIDE,
};
const PARAMETER: Grammar = Grammar {
    is_named: true,
    keys: &[&["type", "nullable", "variadic", "description"]],
    blocks: &[],
};

impl Reader {
    /// The attributes and blocks inside `node`.
    pub fn members(&mut self, node: &Node, depth: usize) -> Block {
        if depth > MAX_DEPTH {
            self.refuse(node.at, TOO_DEEP);
            return Block::default();
        }
        let members = node.blocks.iter().filter(|inner| MEMBERS.contains(&inner.keyword.as_str()));
        let mut attributes: Vec<_> = members.map(|inner| self.attribute(inner, depth)).collect();
        attributes.extend(self.short_id(node));
        let mut block = Block::new(attributes);
        block.validations = self.validations(node, &block);
        block.exactly_one_of = self.or_default(node, "exactly_one_of", Expr::groups);
        block.at_least_one_of = self.or_default(node, "at_least_one_of", Expr::groups);
        block
    }

    /// The attribute that the key `id` is short for.
    fn short_id(&mut self, node: &Node) -> Option<Attribute> {
        let shape = Shape::from(&self.get(node, "id", Expr::constraint)?);
        let id = Attribute::new("id", shape, Syntax::Typed);
        Some(Attribute { computed: true, stable: true, not_null: true, ..id })
    }

    pub fn parameter(&mut self, node: &Node) -> Parameter {
        let name = self.open_with(node, &PARAMETER, keys::names(ATTRIBUTE_KEYS, Places::PARAMETER));
        let typed = self.typed(node, name.clone());
        let mut attribute = self.with_traits(node, name, typed);
        attribute.optional = self.or_default(node, "nullable", Expr::flag);
        Parameter::new(attribute, self.or_default(node, "variadic", Expr::flag))
    }

    fn attribute(&mut self, node: &Node, depth: usize) -> Attribute {
        let is_block = node.keyword == "block";
        let (grammar, place) =
            if is_block { (&BLOCK, Places::BLOCK) } else { (&ATTRIBUTE, Places::ATTRIBUTE) };
        let name = self.open_with(node, grammar, keys::names(ATTRIBUTE_KEYS, place));
        let has_members = node.blocks.iter().any(|inner| inner.keyword != "validation");
        let shaped = match is_block || node.entry("nesting").is_some() || has_members {
            true => self.nested(node, name.clone(), depth),
            false => self.typed(node, name.clone()),
        };
        self.with_traits(node, name, shaped)
    }

    fn typed(&mut self, node: &Node, name: Text) -> Option<Attribute> {
        let message = "belongs beside the attributes that it names; move it there";
        self.refuse_keys(node, GROUPS, |key| format!("{key} {message}"));
        for inner in node.blocks.iter().filter(|inner| inner.keyword == "validation") {
            let message = "a validation judges a whole object; move it out beside this attribute";
            self.refuse(inner.at, message);
        }
        let named = multiset_type(node);
        if node.entry("type").is_none() {
            let remedy = match node.entry("custom_type").map(|entry| &entry.value.form) {
                _ if named.is_some() => return Some(Attribute::typed(name, &named?)),
                Some(Form::Name(custom)) if custom == "multiset" => {
                    "no element type; write custom_type = multiset(string), or add a list type"
                }
                _ => "no type; add one, such as type = string",
            };
            self.refuse(node.at, format!("{name} has {remedy}"));
        }
        let declared = self.get(node, "type", Expr::constraint)?;
        if let Some(named) = named.filter(|named| *named != declared) {
            self.refuse_conflict(node, &named, &declared);
        }
        Some(Attribute::typed(name, &declared))
    }

    fn nested(&mut self, node: &Node, name: Text, depth: usize) -> Option<Attribute> {
        let is_block = node.keyword == "block";
        let block = self.members(node, depth + 1);
        if let Some(entry) = node.entry("type").filter(|_| !is_block) {
            let message = "an attribute has a type, or nesting with attributes inside; remove one";
            self.refuse(entry.at, message);
            return None;
        }
        let example = ("nesting", "\"single\", \"list\", \"set\" or \"map\"");
        let nesting =
            self.require(node, example, |expr| expr.choice("nesting", &Nesting::NAMES))?;
        let make = if is_block { Attribute::block } else { Attribute::nested };
        let attribute = make(name, nesting, block);
        if let Some(named) = multiset_type(node) {
            let declared = attribute.shape.constraint();
            if named.implied_type() != declared.implied_type() {
                self.refuse_conflict(node, &named, &declared);
            }
        }
        Some(attribute)
    }

    fn refuse_conflict(&mut self, node: &Node, named: &Constraint, declared: &Constraint) {
        let at = node.entry("custom_type").map_or(node.at, |entry| entry.at);
        let remedy = "make them agree, or write custom_type = multiset";
        self.refuse(
            at,
            format!("this multiset is a {named}, but the type is {declared}; {remedy}"),
        );
    }

    /// The attribute that has been `shaped`, with every other key of `node`.
    fn with_traits(&mut self, node: &Node, name: Text, shaped: Option<Attribute>) -> Attribute {
        let is_sound = shaped.is_some();
        let stand_in = || Attribute::new(name.clone(), Shape::String, Syntax::Typed);
        let mut attribute = shaped.unwrap_or_else(stand_in);
        self.amend(node, &mut attribute);
        // Without a type, its traits would only give faults that aren't there.
        if is_sound { attribute } else { stand_in() }
    }

    /// Gives `attribute` the keys of `node`.
    pub fn amend(&mut self, node: &Node, attribute: &mut Attribute) {
        if let Some(text) = self.get(node, "description", Expr::text) {
            attribute.description = text.into();
        }
        attribute.plain_description |= self.or_default(node, "description_kind", Expr::is_plain);
        let block = match &attribute.shape {
            Shape::Object(block) => Some(block.clone()),
            _ => None,
        };
        self.read_keys(ATTRIBUTE_KEYS, Context { node, block: block.as_ref() }, attribute);
    }
}

/// The type that `custom_type = multiset(T)` names. A fault in that key is reported with the others.
fn multiset_type(node: &Node) -> Option<Constraint> {
    let (_, element) = node.entry("custom_type")?.value.custom_type().ok()?;
    Some(Constraint::List(element?.into()))
}
