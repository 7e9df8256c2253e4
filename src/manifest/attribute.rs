//! `attribute`, `block` and `parameter` blocks.

use super::{
    habits,
    mask::TOO_DEEP,
    reader::{Grammar, Reader},
    rest::ATTRIBUTE_KEYS,
    source::ManifestError,
    syntax::{Expr, Form, Node},
};
use crate::{
    coerce::Constraint,
    schema::{
        Attribute, Block, CustomType, Nesting, Options, Parameter, Shape, Syntax, Validators,
    },
    value::{MAX_DEPTH, Text},
};

pub const PROSE: &[&str] = &["description", "description_kind", "deprecated"];
pub const GROUPS: &[&str] = &["exactly_one_of", "at_least_one_of"];
pub const MEMBERS: &[&str] = &["attribute", "block"];
/// The blocks inside what has attributes that users write.
pub const INSIDE: &[&str] = &["attribute", "block", "validation"];
const VALIDATORS: &[&str] = &["one_of", "min", "max", "min_length", "max_length", "pattern"];
/// A block takes some of these only so that the schema's check can say what to do in their place.
const SHARED: &[&str] = &[
    "nesting",
    "computed",
    "replace",
    "sensitive",
    "write_only",
    "key",
    "custom_type",
    "normalize",
    "unreadable",
    "ignore_added",
    "replace_if",
    "conflicts_with",
    "requires",
    "min_items",
    "max_items",
];
const UNSHARED: &[&str] = &[
    "type",
    "optional",
    "default",
    "server_default",
    "stable",
    "stable_unless",
    "not_null",
    "identity",
    "env",
    "handler_type",
    "null_elements",
];

const ATTRIBUTE: Grammar = Grammar {
    is_named: true,
    keys: &[UNSHARED, PROSE, SHARED, VALIDATORS, GROUPS, ATTRIBUTE_KEYS],
    blocks: INSIDE,
};
const BLOCK: Grammar =
    Grammar { is_named: true, keys: &[SHARED, PROSE, GROUPS, ATTRIBUTE_KEYS], blocks: INSIDE };
const PARAMETER: Grammar = Grammar {
    is_named: true,
    keys: &[
        &[
            "type",
            "nullable",
            "variadic",
            "description",
            "sensitive",
            "custom_type",
            "null_elements",
        ],
        VALIDATORS,
    ],
    blocks: &[],
};

/// A custom type, and the element type that `multiset(T)` names.
fn custom_type(expr: &Expr) -> Result<(CustomType, Option<Constraint>), ManifestError> {
    match &expr.form {
        Form::Name(name) => Ok((expr.choose("custom type", name, &CustomType::NAMES)?, None)),
        Form::Call(name, arguments) if name == "multiset" && arguments.len() == 1 => {
            Ok((CustomType::Multiset, Some(arguments[0].constraint()?)))
        }
        Form::String(name) => Err(expr.problem(format!("this takes no quotes; write {name}"))),
        _ => Err(expr.problem("this must be a name such as json, or multiset(TYPE)")),
    }
}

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

    pub fn parameter(&mut self, node: &Node) -> Parameter {
        let name = self.open(node, &PARAMETER);
        let mut attribute = self.with_traits(node, name, Reader::typed);
        attribute.optional = self.or_default(node, "nullable", Expr::flag);
        Parameter::new(attribute, self.or_default(node, "variadic", Expr::flag))
    }

    fn attribute(&mut self, node: &Node, depth: usize) -> Attribute {
        let is_block = node.keyword == "block";
        let name = self.open(node, if is_block { &BLOCK } else { &ATTRIBUTE });
        let has_members = node.blocks.iter().any(|inner| inner.keyword != "validation");
        if is_block || node.entry("nesting").is_some() || has_members {
            self.with_traits(node, name, |reader, node, name, element| {
                reader.nested(node, name, element, depth)
            })
        } else {
            self.with_traits(node, name, Reader::typed)
        }
    }

    fn typed(&mut self, node: &Node, name: Text, element: Option<Constraint>) -> Option<Attribute> {
        for entry in GROUPS.iter().filter_map(|key| node.entry(key)) {
            let message = "belongs beside the attributes that it names; move it there";
            self.refuse(entry.at, format!("{} {message}", entry.key));
        }
        for inner in node.blocks.iter().filter(|inner| inner.keyword == "validation") {
            let message = "a validation judges a whole object; move it out beside this attribute";
            self.refuse(inner.at, message);
        }
        let named = element.map(|element| Constraint::List(element.into()));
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

    fn nested(
        &mut self,
        node: &Node,
        name: Text,
        element: Option<Constraint>,
        depth: usize,
    ) -> Option<Attribute> {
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
        if let Some(named) = element.map(|element| Constraint::List(element.into())) {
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

    /// The attribute whose structure `shape` reads, with every other key of `node`.
    fn with_traits(
        &mut self,
        node: &Node,
        name: Text,
        shape: impl FnOnce(&mut Reader, &Node, Text, Option<Constraint>) -> Option<Attribute>,
    ) -> Attribute {
        let (custom, element) = self.get(node, "custom_type", custom_type).unzip();
        let shaped = shape(self, node, name.clone(), element.flatten());
        let is_sound = shaped.is_some();
        let stand_in = || Attribute::new(name.clone(), Shape::String, Syntax::Typed);
        let mut attribute = shaped.unwrap_or_else(stand_in);
        self.set_keys(node, &mut attribute, custom);
        // Without a type, its traits would only give faults that aren't there.
        if is_sound { attribute } else { stand_in() }
    }

    /// Gives an attribute that is declared elsewhere the keys of `node`.
    pub fn amend(&mut self, node: &Node, attribute: &mut Attribute) {
        let custom = self.get(node, "custom_type", custom_type).map(|(custom, _)| custom);
        self.set_keys(node, attribute, custom);
    }

    fn set_keys(&mut self, node: &Node, attribute: &mut Attribute, custom: Option<CustomType>) {
        if custom.is_some() {
            attribute.options_mut().custom_type = custom;
        }
        for entry in &node.entries {
            if let Err(problem) = set(attribute, &entry.key, &entry.value) {
                self.refuse(problem.at, format!("{}: {}", entry.key, problem.message));
            }
        }
        // Any key that computes has made room for the options by now.
        if attribute.options.is_some() {
            self.formulas(node, attribute);
        }
    }
}

fn set(attribute: &mut Attribute, key: &str, expr: &Expr) -> Result<(), ManifestError> {
    let Attribute {
        name: _,
        shape: _,
        syntax: _,
        description,
        plain_description,
        optional,
        computed,
        stable,
        not_null,
        replace,
        sensitive,
        write_only,
        identity,
        null_elements,
        internal: _,
        rust_location: _,
        contents: _,
        options,
    } = attribute;
    match key {
        "type" | "nesting" => {}
        "description" => *description = expr.text()?.into(),
        "description_kind" => *plain_description = expr.is_plain()?,
        "optional" => *optional = expr.flag()?,
        "null_elements" => *null_elements = expr.flag()?,
        "computed" => *computed = expr.flag()?,
        "stable" => *stable = expr.flag()?,
        "not_null" => *not_null = expr.flag()?,
        "replace" => *replace = expr.flag()?,
        "sensitive" => *sensitive = expr.flag()?,
        "write_only" => *write_only = expr.flag()?,
        "identity" => *identity = expr.flag()?,
        _ => set_option(options.get_or_insert_default(), key, expr)?,
    }
    Ok(())
}

fn set_option(options: &mut Options, name: &str, expr: &Expr) -> Result<(), ManifestError> {
    let Options {
        // These three are read by `Reader::formulas`.
        default_from: _,
        normalize: _,
        replace_if: _,
        // This is read with the type, which it may name.
        custom_type: _,
        inherits_ignore_added: _,
        default,
        server_default,
        env,
        key,
        unreadable,
        ignore_added,
        stable_unless,
        handler_type,
        validators,
        min_items,
        max_items,
        deprecated,
    } = options;
    let Validators { one_of, min, max, min_length, max_length, pattern, conflicts_with, requires } =
        validators;
    match name {
        "default" if !habits::is_computed(expr) => *default = Some(expr.value()?),
        "server_default" => *server_default = expr.flag()?,
        "deprecated" => *deprecated = Some(expr.string()?),
        "env" => *env = Some(expr.string()?),
        "key" => *key = expr.names()?,
        "unreadable" => *unreadable = expr.flag()?,
        "ignore_added" => *ignore_added = habits::ignore_added(expr)?,
        "stable_unless" => *stable_unless = expr.names()?,
        "handler_type" => *handler_type = Some(expr.constraint()?),
        "min_items" => *min_items = expr.count()?,
        "max_items" => *max_items = expr.count()?,
        "one_of" => {
            *one_of = expr.list(Expr::value)?;
            if one_of.is_empty() {
                return Err(expr.problem("no value would be allowed; list at least one"));
            }
        }
        "min" => *min = Some(expr.number()?),
        "max" => *max = Some(expr.number()?),
        "min_length" => *min_length = Some(expr.count()?),
        "max_length" => *max_length = Some(expr.count()?),
        "pattern" => *pattern = Some(expr.string()?.into()),
        "conflicts_with" => *conflicts_with = expr.names()?,
        "requires" => *requires = expr.names()?,
        _ => {}
    }
    Ok(())
}
