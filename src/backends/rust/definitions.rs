//! The types that the traits of a model name. Their methods, which take models, are in other files.

use std::collections::BTreeMap;

use crate::{
    schema::{self, Formula, ImportId, Validation},
    value::{Text, Value},
};

/// A value of any type: an `any` field, an object of a [run-time schema](Schema), or old state.
///
/// Clones are cheap, and numbers stay exact. The default is null.
///
/// ```
/// use terrashim::Dynamic;
///
/// let mut disk = Dynamic::from_json(r#"{"size": 9007199254740993, "tags": ["a"]}"#)?;
/// assert_eq!(disk.get::<u64>("size")?, 9007199254740993);
/// assert_eq!(disk.get::<Option<String>>("zone")?, None);
/// disk.set("zone", "north");
/// disk.remove("size");
/// assert_eq!(disk.to_json(), r#"{"tags":["a"],"zone":"north"}"#);
/// # Ok::<(), terrashim::Error>(())
/// ```
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Dynamic(pub(crate) Value);

/// An attribute of a [`Schema`](crate::Schema). It is required unless it says otherwise.
///
/// Each method has a `#[tf(…)]` key of the same name, but for those that a field's type says.
///
/// ```
/// use terrashim::{Attribute, Type};
///
/// let length = Attribute::new("prefix_len", Type::of::<u8>()).default(24).max(32).replace();
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Attribute {
    pub(super) ty: Type,
    pub(super) variadic: bool,
}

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
    pub(super) description: Text,
    pub(super) plain_description: bool,
    pub(super) deprecated: Option<String>,
    pub(super) version: u64,
    pub(super) identity_version: u64,
    pub(super) timeouts: BTreeMap<Text, Text>,
    pub(super) exactly_one_of: Vec<Vec<Text>>,
    pub(super) at_least_one_of: Vec<Vec<Text>>,
    pub(super) validations: Vec<Validation>,
    pub(super) omits_empty: bool,
    pub(super) appears_within: Option<Text>,
    pub(super) lock: Option<Formula>,
    pub(super) import_id: Option<ImportId>,
    pub(super) faults: Vec<String>,
}

pub(super) fn texts(names: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<Text> {
    names.into_iter().map(|name| name.as_ref().into()).collect()
}
