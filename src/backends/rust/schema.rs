//! The builders of an object's schema and of a type.

use std::{collections::BTreeMap, sync::Arc};

use super::{Attribute, Field, attribute::texts};
use crate::{
    schema::{self, Block, Kind, Shape, Syntax, Validation},
    value::Text,
};

/// The type of an [`Attribute`] in a [`Schema`].
///
/// ```
/// use terrashim::{Attribute, Schema, Type};
///
/// let port = Attribute::new("port", Type::of::<u16>());
/// let rules = Type::set(Type::object(Schema::new().attribute(port)));
/// let schema = Schema::new().attribute(Attribute::new("rules", rules).optional());
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Type {
    /// An attribute without a name, since a Rust type also says optional, computed or one-of.
    pub(super) attribute: schema::Attribute,
    pub(super) faults: Vec<String>,
}

/// The schema of an object. The derive builds one, and so can a program at run time.
///
/// A fault in it is reported when the provider starts.
///
/// ```
/// use terrashim::{
///     Attribute, Context, CreateRequest, DeleteRequest, Dynamic, Provider, ReadRequest, Resource,
///     Result, Schema, Tester, Type,
/// };
///
/// struct Rows {
///     columns: Vec<&'static str>,
/// }
///
/// impl Resource for Rows {
///     type Model = Dynamic;
///
///     fn schema(&self) -> Schema {
///         let id = Attribute::new("id", Type::of::<u64>()).computed().stable();
///         let column = |name| Attribute::new(name, Type::of::<String>()).default("").replace();
///         Schema::new().attribute(id).attributes(self.columns.iter().copied().map(column))
///     }
///     async fn create(&self, _: &Context, req: CreateRequest<Dynamic>) -> Result<Dynamic> {
///         let mut row = req.planned;
///         row.set("id", 1);
///         Ok(row)
///     }
///     async fn read(&self, _: &Context, req: ReadRequest<Dynamic>) -> Result<Option<Dynamic>> {
///         req.prior.to_model().map(Some)
///     }
///     async fn delete(&self, _: &Context, _: DeleteRequest<Dynamic>) -> Result<()> {
///         Ok(())
///     }
/// }
///
/// let people = Rows { columns: vec!["name", "city"] };
/// let tester = Tester::new(Provider::new("example.com/acme/db", "0.1.0").resource("db_row", people))?;
/// let row: Dynamic = tester.resource("db_row").apply(r#"{"name": "a"}"#)?;
/// assert_eq!(row.to_json(), r#"{"city":"","id":1,"name":"a"}"#);
/// # Ok::<(), terrashim::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Schema {
    /// In the order of declaration, which is that of a function's parameters.
    pub(super) attributes: Vec<schema::Attribute>,
    pub(super) variadic: Vec<Text>,
    /// The keys of the type as a whole. Its block is made last, of the other fields.
    pub(super) keys: schema::Schema,
    pub(super) timeouts: BTreeMap<Text, Text>,
    pub(super) exactly_one_of: Vec<Vec<Text>>,
    pub(super) at_least_one_of: Vec<Vec<Text>>,
    pub(super) validations: Vec<Validation>,
    pub(super) faults: Vec<String>,
}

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

    pub(super) fn with(mut self, change: impl FnOnce(&mut schema::Schema)) -> Schema {
        change(&mut self.keys);
        self
    }

    /// Describes the type in Markdown. A function's summary is the first paragraph.
    pub fn description(self, markdown: impl AsRef<str>) -> Schema {
        self.with(|keys| keys.description = markdown.as_ref().into())
    }

    /// Says that its description is plain text, not Markdown.
    pub fn plain_description(self) -> Schema {
        self.with(|keys| keys.plain_description = true)
    }

    /// Warns those who still use the type.
    pub fn deprecated(self, message: impl Into<String>) -> Schema {
        self.with(|keys| keys.deprecated = Some(message.into()))
    }

    /// The version of stored state. Older state goes through [`upgrade`](crate::Resource::upgrade).
    pub fn version(self, version: u64) -> Schema {
        self.with(|keys| keys.version = version)
    }

    /// The version of the identity: see [`upgrade_identity`](crate::Resource::upgrade_identity).
    pub fn identity_version(self, identity_version: u64) -> Schema {
        self.with(|keys| keys.identity_version = identity_version)
    }

    /// The names that this resource type had in earlier releases. Users move their objects with a
    /// `moved` block.
    pub fn renamed_from(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Schema {
        self.with(|keys| keys.renamed_from = texts(names))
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
    pub(crate) fn into_type(mut self, kind: Option<Kind>) -> (schema::Schema, Vec<String>) {
        let block = Arc::new(self.take_block());
        let mut built = self.keys;
        built.block = block;
        match kind {
            _ if self.timeouts.is_empty() => {}
            Some(kind) => built.set_timeouts(kind, self.timeouts),
            None => self.faults.push("settings have no timeouts; remove them".into()),
        }
        (built, self.faults)
    }

    /// A function that takes these attributes as parameters, and its faults.
    pub(crate) fn into_function(mut self, returns: Type) -> (schema::Function, Vec<String>) {
        let parameter = |mut attribute: schema::Attribute| {
            let variadic = self.variadic.contains(&attribute.name);
            if let Some(element) = attribute.shape.element().filter(|_| variadic) {
                (attribute.shape, attribute.optional) = (element.clone(), attribute.null_elements);
                attribute.null_elements &= attribute.shape.element().is_some();
            }
            schema::Parameter::new(attribute, variadic)
        };
        let summary = self.keys.description.split("\n\n").next().unwrap_or_default();
        let function = schema::Function {
            parameters: self.attributes.into_iter().map(parameter).collect(),
            returns: returns.attribute.shape,
            summary: summary.replace('\n', " ").into(),
            description: self.keys.description.clone(),
            deprecated: self.keys.deprecated,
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
            .with(|own| own.description = schema.keys.description.into())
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
