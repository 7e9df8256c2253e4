//! What a handler is asked, and what it says.

use std::sync::Arc;

use serde::Serialize;
use time::OffsetDateTime;

use super::CallContext;
use crate::{
    schema::Kind,
    value::{Path, Text, Value, ValueError},
};

/// A method of the handler protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant is named for its method")]
pub enum Method {
    Create,
    Read,
    Update,
    Delete,
    Data,
    Import,
    Validate,
    Plan,
    /// Whether its requests can carry out a planned update. Only the REST back end is asked.
    CheckUpdate,
    Upgrade,
    UpgradeIdentity,
    Move,
    Open,
    Renew,
    Close,
    Call,
    List,
    Invoke,
}

impl Method {
    /// Its name in the handler protocol.
    pub fn name(self) -> &'static str {
        match self {
            Method::Create => "create",
            Method::Read => "read",
            Method::Update => "update",
            Method::Delete => "delete",
            Method::Data => "data",
            Method::Import => "import",
            Method::Validate => "validate",
            Method::Plan | Method::CheckUpdate => "plan",
            Method::Upgrade => "upgrade",
            Method::UpgradeIdentity => "upgrade_identity",
            Method::Move => "move",
            Method::Open => "open",
            Method::Renew => "renew",
            Method::Close => "close",
            Method::Call => "call",
            Method::List => "list",
            Method::Invoke => "invoke",
        }
    }

    /// The hook that takes it from a resource's requests, and gives it to a handler.
    #[cfg(feature = "harness")]
    pub fn hook(self) -> Option<crate::schema::Hook> {
        use crate::schema::Hook;
        match self {
            Method::Create => Some(Hook::Create),
            Method::Read => Some(Hook::Read),
            Method::Update => Some(Hook::Update),
            Method::Delete => Some(Hook::Delete),
            _ => None,
        }
    }

    /// Whether it may change something, so that it is waited for and never sent twice.
    pub fn is_mutation(self) -> bool {
        use Method::{Close, Create, Delete, Invoke, Open, Renew, Update};
        matches!(self, Create | Update | Delete | Invoke | Open | Renew | Close)
    }
}

/// One call to a handler. Its retries reuse it.
pub struct Call {
    /// What is asked.
    pub method: Method,
    /// The kind of `params.type_name`. Functions and the provider's own settings have none.
    pub kind: Option<Kind>,
    /// The values, in the handler's form: see `Block::to_handler`.
    pub params: Params,
    /// The way back to the pipeline while the call runs.
    pub context: Arc<CallContext>,
}

/// A call's parameters. Each method has only some. Values here may hold unknowns.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Params {
    /// The type's full name, the function's name, or for its settings the provider's name.
    #[serde(rename = "type")]
    pub type_name: Text,
    /// The provider's settings, or null while they are not known.
    pub provider: Value,
    /// The configuration. In `data`, `open`, `list` and `invoke` it has its defaults filled in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config: Option<Value>,
    /// The stored state. It is null in the plan of a create, and raw JSON in an upgrade or move.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prior: Option<Value>,
    /// The plan.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub planned: Option<Value>,
    /// The top-level attributes that an update changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changed: Option<Vec<Text>>,
    /// The `server_default` attributes that users have removed, for which an update sends null.
    /// Each is unknown in `planned`, and its top-level attribute is among `changed`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cleared: Vec<Path>,
    /// What the user gave to import by.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<Text>,
    /// The identity to import by.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub identity: Option<Value>,
    /// The provider that a moved object comes from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from_provider: Option<Text>,
    /// The type that a moved object comes from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from_type: Option<Text>,
    /// The schema version that `prior` was stored with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from_version: Option<u64>,
    /// A function's arguments, with variadic ones one by one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<Vec<Value>>,
    /// How many more items a list wants.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<u64>,
    /// Where a list goes on: null at first, then the last answer's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<Value>,
    /// What the handler last asked to have kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub private: Option<Value>,
    /// The module's `provider_meta` block.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider_meta: Option<Value>,
}

/// A handler's result. Its values are as the handler gave them: the pipeline converts them.
///
/// An attribute that is missing or unknown in them counts as left out.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    /// The object, or the identity in `upgrade_identity`. `Some(Null)` means that it is gone.
    pub state: Option<Value>,
    /// A plan hook's values.
    pub planned: Option<Value>,
    /// The paths that a plan hook makes unknown.
    pub unknown: Vec<Path>,
    /// The paths for which a plan hook replaces the object.
    pub replace: Vec<Path>,
    /// A function's result.
    pub value: Option<Value>,
    /// A list's items: each one's state and display name.
    pub items: Vec<(Value, Text)>,
    /// Where a list goes on, if there is more.
    pub cursor: Option<Value>,
    /// When an ephemeral resource wants to be renewed.
    pub renew_at: Option<OffsetDateTime>,
    /// What to hand back in later calls. `None` keeps what there is, and null erases it.
    pub private: Option<Value>,
    /// What the user should know.
    pub warnings: Vec<Warning>,
    /// The parts that could not be read. They fail the call, and the rest is still stored.
    pub faults: Vec<ValueError>,
}

/// A handler's warning.
#[derive(Clone, Debug, Default)]
pub struct Warning {
    /// One line.
    pub message: String,
    /// The rest.
    pub detail: String,
    /// The attribute that it is about.
    pub path: Path,
}
