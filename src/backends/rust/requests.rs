//! What each handler method is given, and the two results that are more than a model.

use super::{Dynamic, Model, Partial, Path};
use crate::{
    handler::Answer,
    value::{self, Step, Text, Value},
};

/// Declares a request whose constructor takes every field.
macro_rules! request {
    ($(#[$doc:meta])* $name:ident$(<$model:ident>)? { $($(#[$about:meta])* $field:ident: $ty:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug)]
        #[non_exhaustive]
        pub struct $name$(<$model: Model>)? {
            $($(#[$about])* pub $field: $ty,)*
        }

        impl$(<$model: Model>)? $name$(<$model>)? {
            /// A request for a test that calls the handler directly.
            pub fn new($($field: impl Into<$ty>),*) -> Self {
                $name { $($field: $field.into()),* }
            }
        }
    };
}

/// What [`Resource::create`](crate::Resource::create) is given.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CreateRequest<M: Model> {
    /// The object to make, with its defaults and its write-only values.
    pub planned: M,
    /// What the user wrote, without defaults.
    pub config: Partial<M>,
}

impl<M: Model> CreateRequest<M> {
    /// A request for a test that calls the handler directly.
    pub fn new(planned: M) -> Self {
        CreateRequest { config: Partial::new(planned.to_value().without_unknowns()), planned }
    }
}

/// What [`Resource::update`](crate::Resource::update) is given.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct UpdateRequest<M: Model> {
    /// The stored state.
    pub prior: Partial<M>,
    /// What the object is to become, with its defaults and its write-only values.
    pub planned: M,
    /// What the user wrote, without defaults.
    pub config: Partial<M>,
    pub(super) changed: Vec<Text>,
    pub(super) cleared: Vec<value::Path>,
}

impl<M: Model> UpdateRequest<M> {
    /// A request for a test that calls the handler directly.
    pub fn new(prior: impl Into<Partial<M>>, planned: M) -> Self {
        let (prior, after) = (prior.into(), Dynamic::new(&planned));
        let changed = after
            .entries()
            .filter(|(name, value)| !value.is_unknown() && prior.value().get(name) != Some(value));
        let changed = changed.map(|entry| entry.0).collect();
        let CreateRequest { planned, config } = CreateRequest::new(planned);
        UpdateRequest { prior, planned, config, changed, cleared: Vec::new() }
    }

    /// Whether users have removed the `server_default` attribute at `path` in `planned`, so that
    /// the service is to reset it.
    pub fn clears(&self, path: impl Into<Path>) -> bool {
        // An author's path doesn't tell a map's key from an attribute.
        let as_written = |step: &Step| match step {
            Step::Key(name) => Step::Attribute(name.clone()),
            other => other.clone(),
        };
        let path = path.into().0;
        self.cleared
            .iter()
            .any(|own| own.steps().iter().map(as_written).eq(path.steps().iter().cloned()))
    }

    /// Whether the update changes the top-level attribute `name`.
    pub fn changes(&self, name: &str) -> bool {
        self.changed.iter().any(|changed| changed == name)
    }
}

request! {
    /// What [`Resource::read`](crate::Resource::read) is given.
    ReadRequest<M> {
        /// The stored state, which may be an import stub or a half-made object.
        prior: Partial<M>,
    }
}

request! {
    /// What [`Resource::delete`](crate::Resource::delete) is given.
    DeleteRequest<M> {
        /// The stored state, which may be a half-made object.
        prior: Partial<M>,
    }
}

request! {
    /// What each kind's `validate` is given.
    ValidateRequest<M> {
        /// The configuration, which may hold unknowns.
        config: Partial<M>,
    }
}

request! {
    /// What [`Resource::plan`](crate::Resource::plan) is given.
    PlanRequest<M> {
        /// What the user wrote, which may hold unknowns.
        config: Partial<M>,
        /// The stored state, or none for a create.
        prior: Option<Partial<M>>,
        /// The plan so far.
        planned: Partial<M>,
    }
}

request! {
    /// What [`Resource::import`](crate::Resource::import) is given: an id or an identity.
    ImportRequest<M> {
        /// The text that the user imports by.
        id: Option<String>,
        /// The attributes marked `identity`, where the user imports by them.
        identity: Option<Partial<M>>,
    }
}

request! {
    /// What [`Resource::upgrade`](crate::Resource::upgrade) and
    /// [`upgrade_identity`](crate::Resource::upgrade_identity) are given.
    UpgradeRequest {
        /// The version that `prior` has. The result is one version newer.
        from_version: u64,
        /// The state or the identity as it was stored, or as the last step left it.
        prior: Dynamic,
    }
}

request! {
    /// What [`Resource::move_from`](crate::Resource::move_from) is given.
    MoveRequest {
        /// The source's provider: its full address from Terraform, its short name from OpenTofu.
        from_provider: String,
        /// The source's resource type.
        from_type: String,
        /// The version of the source's schema.
        from_version: u64,
        /// The source's state as it was stored.
        prior: Dynamic,
    }
}

request! {
    /// What [`DataSource::read`](crate::DataSource::read) is given.
    DataRequest<M> {
        /// The configuration, with its defaults.
        config: M,
    }
}

request! {
    /// What [`Ephemeral::open`](crate::Ephemeral::open) is given.
    OpenRequest<M> {
        /// The configuration, with its defaults.
        config: M,
    }
}

request! {
    /// What [`Action::invoke`](crate::Action::invoke) is given.
    InvokeRequest<M> {
        /// The configuration, with its defaults.
        config: M,
    }
}

request! {
    /// What [`ListResource::list`](crate::ListResource::list) is given.
    ListRequest<M> {
        /// The query's configuration, with its defaults.
        config: M,
        /// How many more items the user wants. Any beyond that are dropped.
        limit: u64,
        /// What the last page gave to [`Page::next`], or none for the first page.
        cursor: Option<String>,
    }
}

/// What [`Resource::plan`](crate::Resource::plan) makes of the plan so far.
///
/// ```
/// use terrashim::{Model, Plan, PlanRequest, Result};
///
/// #[derive(Model)]
/// struct Disk {
///     size: u32,
/// }
///
/// fn replace_to_shrink(req: PlanRequest<Disk>) -> Result<Plan<Disk>> {
///     let may_shrink = match req.prior {
///         Some(prior) => req.planned.is_unknown("size") || req.planned.size()? < prior.size()?,
///         None => false,
///     };
///     let plan = Plan::new(req.planned);
///     Ok(if may_shrink { plan.replace("size") } else { plan })
/// }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Plan<M: Model> {
    planned: Partial<M>,
    answer: Answer,
}

impl<M: Model> Plan<M> {
    /// The plan `planned`: the request's, with any computed values that the handler has set.
    pub fn new(planned: Partial<M>) -> Self {
        Plan { planned, answer: Answer::default() }
    }

    /// Says that a computed value will be known only after apply.
    pub fn unknown(mut self, path: impl Into<Path>) -> Self {
        self.answer.unknown.push(path.into().0);
        self
    }

    /// Replaces the object if the value at `path` changes.
    pub fn replace(mut self, path: impl Into<Path>) -> Self {
        self.answer.replace.push(path.into().0);
        self
    }

    /// Answers with only the attributes that differ from `before`.
    pub(super) fn into_answer(self, before: &Value) -> Answer {
        let after = Dynamic::new(&self.planned);
        let changed: Vec<_> =
            after.entries().filter(|(name, value)| before.get(name) != Some(value)).collect();
        Answer { planned: (!changed.is_empty()).then(|| Value::object(changed)), ..self.answer }
    }
}

/// Some of the objects that a [`ListResource`](crate::ListResource) finds.
#[derive(Clone, Debug)]
#[must_use]
pub struct Page<M: Model> {
    items: Vec<(String, M)>,
    cursor: Option<String>,
}

impl<M: Model> Page<M> {
    /// The last page, of objects that each have a name to display.
    pub fn new(items: impl IntoIterator<Item = (String, M)>) -> Self {
        Page { items: items.into_iter().collect(), cursor: None }
    }

    /// Says that there is more, which a request with this cursor will find.
    pub fn next(self, cursor: impl Into<String>) -> Self {
        Page { cursor: Some(cursor.into()), ..self }
    }

    pub(super) fn into_answer(self) -> Answer {
        let items = self.items.into_iter().map(|(name, state)| (state.to_value(), name.into()));
        // A cursor goes back to the service, so it is not normalised.
        let cursor = self.cursor.map(|cursor| Value::String(cursor.into()));
        Answer { items: items.collect(), cursor, ..Answer::default() }
    }
}
