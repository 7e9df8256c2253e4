//! The builders of an object's schema and of a type.

use std::sync::Arc;

use super::{Attribute, Field, Schema, Type, definitions::texts};
use crate::{
    schema::{self, Block, Kind, Shape, Syntax},
    value::Text,
};

impl Schema {
    /// A schema with no attributes.
    pub fn new() -> Schema {
        Schema::default()
    }

    /// Adds an attribute, a block or a function's parameter.
    pub fn attribute(self, attribute: Attribute) -> Schema {
        self.attributes([attribute])
    }

    /// Adds several attributes.
    pub fn attributes(mut self, attributes: impl IntoIterator<Item = Attribute>) -> Schema {
        let attributes = attributes.into_iter();
        self.attributes.reserve(attributes.size_hint().0);
        for Attribute { ty, variadic } in attributes {
            let name = &ty.attribute.name;
            self.faults.extend(ty.faults.iter().map(|fault| format!("{name}: {fault}")));
            self.variadic.extend(variadic.then(|| name.clone()));
            self.attributes.push(ty.attribute);
        }
        self
    }

    /// Adds the attributes of `other`, and its rules about them.
    pub fn flatten(mut self, other: Schema) -> Schema {
        self.attributes.extend(other.attributes);
        self.variadic.extend(other.variadic);
        self.exactly_one_of.extend(other.exactly_one_of);
        self.at_least_one_of.extend(other.at_least_one_of);
        self.validations.extend(other.validations);
        self.faults.extend(other.faults);
        self
    }

    /// Describes the type in Markdown. A function's summary is the first paragraph.
    pub fn description(self, markdown: impl AsRef<str>) -> Schema {
        Schema { description: markdown.as_ref().into(), ..self }
    }

    /// Says that its description is plain text, not Markdown.
    pub fn plain_description(self) -> Schema {
        Schema { plain_description: true, ..self }
    }

    /// Warns those who still use the type.
    pub fn deprecated(self, message: impl Into<String>) -> Schema {
        Schema { deprecated: Some(message.into()), ..self }
    }

    /// The version of stored state. Older state goes through [`upgrade`](crate::Resource::upgrade).
    pub fn version(self, version: u64) -> Schema {
        Schema { version, ..self }
    }

    /// The version of the identity: see [`upgrade_identity`](crate::Resource::upgrade_identity).
    pub fn identity_version(self, identity_version: u64) -> Schema {
        Schema { identity_version, ..self }
    }

    /// How long an operation may take, as in `timeout("create", "1h")`. It also gives users a
    /// `timeouts` block. The default is 20 minutes.
    pub fn timeout(mut self, operation: &str, duration: &str) -> Schema {
        self.timeouts.insert(operation.into(), duration.into());
        self
    }

    /// Users must set exactly one of these attributes.
    pub fn exactly_one_of(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Schema {
        self.exactly_one_of.push(texts(names));
        self
    }

    /// Users must set at least one of these attributes.
    pub fn at_least_one_of(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Schema {
        self.at_least_one_of.push(texts(names));
        self
    }

    pub(super) fn take_block(&mut self) -> Block {
        for name in self.variadic.drain(..) {
            self.faults.push(format!("{name}: only a function's parameter is variadic; remove it"));
        }
        let mut block = Block::new(std::mem::take(&mut self.attributes));
        block.exactly_one_of = std::mem::take(&mut self.exactly_one_of);
        block.at_least_one_of = std::mem::take(&mut self.at_least_one_of);
        block.validations = std::mem::take(&mut self.validations);
        block
    }

    /// The schema of a type of `kind`, or with none of a provider's settings, and its faults.
    pub(super) fn into_type(mut self, kind: Option<Kind>) -> (schema::Schema, Vec<String>) {
        let mut built = schema::Schema::new(self.take_block());
        (built.description, built.deprecated) = (self.description, self.deprecated);
        (built.version, built.identity_version) = (self.version, self.identity_version);
        built.plain_description = self.plain_description;
        (built.omits_empty, built.appears_within) = (Some(self.omits_empty), self.appears_within);
        (built.lock, built.import_id) = (self.lock, self.import_id);
        match kind {
            _ if self.timeouts.is_empty() => {}
            Some(kind) => built.set_timeouts(kind, self.timeouts),
            None => self.faults.push("settings have no timeouts; remove them".into()),
        }
        (built, self.faults)
    }

    /// A function that takes these attributes as parameters, and its faults.
    pub(super) fn into_function(mut self, returns: Type) -> (schema::Function, Vec<String>) {
        let parameter = |mut attribute: schema::Attribute| {
            let variadic = self.variadic.contains(&attribute.name);
            if let Some(element) = attribute.shape.element().filter(|_| variadic) {
                (attribute.shape, attribute.optional) = (element.clone(), attribute.null_elements);
                attribute.null_elements &= attribute.shape.element().is_some();
            }
            schema::Parameter::new(attribute, variadic)
        };
        let summary = self.description.split("\n\n").next().unwrap_or_default();
        let function = schema::Function {
            parameters: self.attributes.into_iter().map(parameter).collect(),
            returns: returns.attribute.shape,
            summary: summary.replace('\n', " ").into(),
            description: self.description.clone(),
            deprecated: self.deprecated,
        };
        self.faults.extend(returns.faults);
        (function, self.faults)
    }
}

impl Type {
    pub(super) fn new(shape: Shape) -> Type {
        let syntax = shape.nesting().map_or(Syntax::Typed, Syntax::Nested);
        let attribute = schema::Attribute::new(Text::default(), shape, syntax);
        Type { attribute, faults: Vec::new() }
    }

    pub(super) fn with(mut self, change: impl FnOnce(&mut schema::Attribute)) -> Type {
        change(&mut self.attribute);
        self
    }

    /// The type that a field of the Rust type `T` has: see [`Field`].
    pub fn of<T: Field>() -> Type {
        T::declare()
    }

    /// A list.
    pub fn list(element: Type) -> Type {
        element.inside(Shape::List)
    }

    /// A set.
    pub fn set(element: Type) -> Type {
        element.inside(Shape::Set)
    }

    /// A map with string keys.
    pub fn map(element: Type) -> Type {
        element.inside(Shape::Map)
    }

    /// A tuple.
    pub fn tuple(members: impl IntoIterator<Item = Type>) -> Type {
        let parts = members.into_iter().map(|member| (member.attribute.shape, member.faults));
        let (shapes, faults): (Vec<_>, Vec<_>) = parts.unzip();
        Type { faults: faults.concat(), ..Type::new(Shape::Tuple(Arc::new(shapes))) }
    }

    /// An object with the attributes of `schema`.
    pub fn object(mut schema: Schema) -> Type {
        let object = Type::new(Shape::Object(Arc::new(schema.take_block())));
        Type { faults: schema.faults, ..object }
            .with(|own| own.description = schema.description.into())
    }

    fn inside(self, collection: fn(Arc<Shape>) -> Shape) -> Type {
        let (element, faults) = (self.attribute, self.faults);
        let one_of = element.options().validators.one_of.clone();
        let outer = Type::new(collection(element.shape.into_element()));
        Type { faults, ..outer }.with(|outer| {
            outer.null_elements = element.optional || element.null_elements;
            outer.description = element.description;
            if !one_of.is_empty() {
                outer.options_mut().validators.one_of = one_of;
            }
        })
    }
}
