//! Everything that one provider declares.

use std::{collections::BTreeMap, fmt, ops::ControlFlow, sync::Arc, time::Duration};

use super::{Attribute, Block, Formula, IdPart, ImportId, Nesting, Shape, Syntax, parse_duration};
use crate::{
    threads::in_parallel,
    value::{Text, Value},
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20 * 60);
/// With fewer types, starting a thread costs more than it saves.
const TYPES_PER_THREAD: usize = 256;
const TYPES_PER_TURN: usize = 32;

/// The kinds of type that have attributes. Each kind has names of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// A managed resource.
    Resource,
    /// A data source.
    Data,
    /// An ephemeral resource.
    Ephemeral,
    /// A list resource.
    List,
    /// An action.
    Action,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Kind; 5] =
        [Kind::Resource, Kind::Data, Kind::Ephemeral, Kind::List, Kind::Action];

    /// The block that declares one in a manifest.
    pub fn keyword(self) -> &'static str {
        ["resource", "data", "ephemeral", "list", "action"][self as usize]
    }

    /// The names that its `timeouts` may have.
    pub fn operations(self) -> &'static [&'static str] {
        match self {
            Kind::Resource => &["create", "read", "update", "delete"],
            Kind::Data => &["read"],
            Kind::Ephemeral => &["open"],
            Kind::List => &["list"],
            Kind::Action => &["invoke"],
        }
    }
}

/// A method that a handler need not have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant is named for its method")]
pub enum Hook {
    Validate,
    Plan,
    Import,
    Upgrade,
    UpgradeIdentity,
    Move,
    // These four take one operation from a REST resource's requests.
    Create,
    Read,
    Update,
    Delete,
}

impl Hook {
    /// Every hook, with its name in a manifest.
    pub const NAMES: [(Hook, &str); 10] = [
        (Hook::Validate, "validate"),
        (Hook::Plan, "plan"),
        (Hook::Import, "import"),
        (Hook::Upgrade, "upgrade"),
        (Hook::UpgradeIdentity, "upgrade_identity"),
        (Hook::Move, "move"),
        (Hook::Create, "create"),
        (Hook::Read, "read"),
        (Hook::Update, "update"),
        (Hook::Delete, "delete"),
    ];
}

/// The schema of one type, or of the provider's settings.
#[derive(Clone, Debug, Default)]
pub struct Schema {
    /// Its attributes and blocks.
    pub block: Arc<Block>,
    /// Markdown.
    pub description: Text,
    /// The description is plain text, and not Markdown.
    pub plain_description: bool,
    /// The message for those who still use it.
    pub deprecated: Option<String>,
    /// The version of a resource's stored state.
    pub version: u64,
    /// The version of a resource's identity.
    pub identity_version: u64,
    /// The names that a resource had in earlier releases.
    pub renamed_from: Vec<Text>,
    /// The optional methods that the handler has.
    pub hooks: Vec<Hook>,
    /// The remote leaves out what is empty. Where a type doesn't say, its back end decides.
    pub omits_empty: Option<bool>,
    /// For how long after a create a read may find nothing, as [`parse_duration`] reads it, or "0s".
    pub appears_within: Option<String>,
    /// Gives, of an object and the provider's settings, the text whose mutations take turns.
    pub lock: Option<Formula>,
    /// The form of its import ID, where that is not just the attribute `id`.
    pub import_id: Option<ImportId>,
    /// Finds its lines in a manifest.
    pub locator: Option<Locator>,
    timeouts: BTreeMap<Text, Text>,
}

type Locate = dyn Fn(Kind, &str, &[Text]) -> Option<Declared> + Send + Sync;

/// Where a manifest declares something.
pub enum Declared {
    /// In a file and line that its author edits.
    At(String),
    /// In a generated file, which only an override changes.
    #[cfg_attr(not(feature = "harness"), expect(dead_code, reason = "only a manifest has these"))]
    Generated,
}

/// Gives the place of a type, or of the attribute in it that some names lead to.
#[derive(Clone)]
pub struct Locator(pub Arc<Locate>);

impl fmt::Debug for Locator {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Locator")
    }
}

impl Schema {
    /// A schema with nothing but its attributes.
    #[cfg(feature = "harness")]
    pub fn new(block: Block) -> Schema {
        Schema { block: Arc::new(block), ..Schema::default() }
    }

    /// Whether the handler has `hook`.
    pub fn has(&self, hook: Hook) -> bool {
        self.hooks.contains(&hook)
    }

    /// Sets durations by operation, and gives users a `timeouts` block unless one is declared.
    pub fn set_timeouts(&mut self, kind: Kind, timeouts: BTreeMap<Text, Text>) {
        let duration = |name: &&str| {
            let mut attribute = Attribute::new(*name, Shape::String, Syntax::Typed);
            attribute.optional = true;
            attribute
        };
        let mut attributes = self.block.attributes().to_vec();
        let index = self.block.position("timeouts").unwrap_or_else(|| {
            let durations = Block::new(kind.operations().iter().map(duration).collect());
            attributes.push(Attribute::block("timeouts", Nesting::Single, durations));
            attributes.len() - 1
        });
        attributes[index].internal = true;
        self.block = Arc::new(self.block.with_attributes(attributes));
        self.timeouts = timeouts;
    }

    /// The declared durations, by operation.
    pub fn timeouts(&self) -> &BTreeMap<Text, Text> {
        &self.timeouts
    }

    /// How long `operation` may take on `object`.
    pub fn timeout(&self, operation: &str, object: &Value) -> Duration {
        let is_ours = self.block.attribute("timeouts").is_some_and(|block| block.internal);
        let chosen =
            object.get("timeouts").filter(|_| is_ours).and_then(|t| t.get(operation)?.as_str());
        let text = chosen.or(self.timeouts.get(operation).map(Text::as_str));
        text.and_then(|text| parse_duration(text).ok()).unwrap_or(DEFAULT_TIMEOUT)
    }

    /// The form of a resource's import ID: the declared one, else `id` or an identity of one part.
    pub fn import_form(&self) -> Option<ImportId> {
        self.import_id.clone().or_else(|| {
            let identity = self.identity().filter(|identity| identity.attributes().len() == 1);
            let sole = identity.as_ref().and_then(|identity| identity.attributes().first());
            let name = self.block.attribute("id").or(sole)?.name.clone();
            Some(ImportId::Form(vec![IdPart::Attribute(vec![name])]))
        })
    }

    /// The attributes that make up a resource's identity, if it has one.
    pub fn identity(&self) -> Option<Block> {
        let parts = self.block.attributes().iter().filter(|attribute| attribute.identity);
        let parts: Vec<Attribute> = parts.cloned().collect();
        (!parts.is_empty()).then(|| Block::new(parts))
    }
}

/// A function's parameter.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// Its name, type, description and validators. `optional` means that it may be null.
    pub attribute: Attribute,
    /// Whether it takes all the remaining arguments.
    pub variadic: bool,
}

/// A provider function.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its parameters, in order.
    pub parameters: Vec<Parameter>,
    /// The type of its result.
    pub returns: Shape,
    /// One line.
    pub summary: Text,
    /// Markdown.
    pub description: Text,
    /// The message for those who still use it.
    pub deprecated: Option<String>,
}

impl Parameter {
    /// A parameter. Its attribute is completed, as in a block.
    pub fn new(mut attribute: Attribute, variadic: bool) -> Parameter {
        attribute.complete();
        Parameter { attribute, variadic }
    }
}

impl Function {
    /// The parameter that takes the argument at `index`.
    pub fn parameter(&self, index: usize) -> Option<&Attribute> {
        let variadic = self.parameters.last().filter(|last| last.variadic);
        self.parameters.get(index).or(variadic).map(|parameter| &parameter.attribute)
    }
}

/// A provider's whole schema.
#[derive(Clone, Debug, Default)]
pub struct ProviderSchema {
    /// The provider's type, such as `ipam`.
    pub name: Text,
    /// Its address, with the host.
    pub source: String,
    /// Its release.
    pub version: String,
    /// Its settings.
    pub settings: Schema,
    /// What modules may say in a `provider_meta` block.
    pub meta: Option<Schema>,
    /// Whether [`retype_integers`](Self::retype_integers) is still to make wide integers strings.
    pub integers_as_strings: bool,
    /// Its functions, by name.
    pub functions: BTreeMap<Text, Function>,
    types: [BTreeMap<Text, Schema>; Kind::ALL.len()],
}

impl ProviderSchema {
    /// The types of one kind, by their full names.
    pub fn types(&self, kind: Kind) -> &BTreeMap<Text, Schema> {
        &self.types[kind as usize]
    }

    /// Every type, kind by kind.
    pub fn all_types(&self) -> impl Iterator<Item = (Kind, &Text, &Schema)> {
        let of_kind =
            |kind| self.types(kind).iter().map(move |(name, schema)| (kind, name, schema));
        Kind::ALL.into_iter().flat_map(of_kind)
    }

    /// What `visit` adds to a list for each type, in the types' order.
    pub fn map_types<T: Send>(
        &self,
        visit: impl Fn(Kind, &Text, &Schema, &mut Vec<T>) + Sync,
    ) -> Vec<T> {
        let types: Vec<_> = self.all_types().collect();
        let turns: Vec<_> = types.chunks(TYPES_PER_TURN).collect();
        let work = |turn: &&[(Kind, &Text, &Schema)]| {
            let mut found = Vec::new();
            turn.iter().for_each(|(kind, name, schema)| visit(*kind, name, schema, &mut found));
            found
        };
        let mut all = Vec::new();
        in_parallel(&turns, types.len() / TYPES_PER_THREAD, work, |found| {
            all.extend(found);
            ControlFlow::Continue(())
        });
        all
    }

    /// The types of one kind, to change.
    pub fn types_mut(&mut self, kind: Kind) -> &mut BTreeMap<Text, Schema> {
        &mut self.types[kind as usize]
    }
}
