//! The table of request keys. A row says where a key may stand, which block's value a request
//! takes, and which variables that value sees. The grammar, the lookup and the checks all read it.

use crate::{
    backends::rest::{Body, Request},
    expression::Expression,
    handler::Method::{self, Close, Create, Data, Delete, Invoke, List, Open, Read, Update},
};

/// Which blocks a request takes a key from.
#[derive(Clone, Copy)]
pub enum Inherited {
    /// Only its own.
    Never,
    /// The nearest that has it.
    Nearest,
    /// All that have it, with the nearest last.
    Merged,
    /// The nearest, among the blocks that speak of requests with a body.
    AsBody,
    /// The nearest, but a list wants all objects, where the `match` of `api` finds one.
    AsMatch,
}

/// What a key's value is made from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sees {
    /// Nothing. It is a literal, which `Layer` reads.
    Nothing,
    /// Only the settings.
    Settings,
    /// Also the object and the plan.
    Plan,
    /// Also `each`.
    Each,
    /// Also `response`.
    Response,
    /// Also `object`.
    Object,
}

pub struct Key {
    pub name: &'static str,
    /// The operations whose requests have it. A data source's is `Read`.
    operations: &'static [Method],
    pub inherited: Inherited,
    pub sees: Sees,
    /// Gives a request a value of it.
    pub set: fn(&mut Request, Expression),
}

const fn key(
    name: &'static str,
    operations: &'static [Method],
    inherited: Inherited,
    sees: Sees,
    set: fn(&mut Request, Expression),
) -> Key {
    Key { name, operations, inherited, sees, set }
}

/// The operations that have a block in `api`.
pub const ALL: &[Method] = &[Create, Read, Update, Delete, List, Open, Close, Invoke];
const READS: &[Method] = &[Read, List];
const REPEATED: &[Method] = &[Create, Read, Update, Delete, Open, Close, Invoke];
const MAY_MISS: &[Method] = &[Read, Update, Delete, Close];

pub const KEYS: &[Key] = {
    use Inherited::{AsBody, AsMatch, Merged, Nearest, Never};
    use Sees::{Each, Nothing, Object, Plan, Response, Settings};
    &[
        key("method", ALL, Nearest, Nothing, |_, _| {}),
        // The request is made around its path.
        key("path", ALL, Nearest, Each, |_, _| {}),
        // It gets the credentials, so a resource's arguments, which a sidecar can't close, have no say.
        key("server", ALL, Nearest, Settings, |to, value| to.server = Some(value)),
        key("query", ALL, Merged, Each, |to, value| to.query.push(value)),
        key("headers", ALL, Merged, Each, |to, value| to.headers.push(value)),
        key("body", ALL, AsBody, Each, |to, value| to.body = Body::Computed(value)),
        key("result", ALL, Nearest, Response, |to, value| to.result = Some(value)),
        key("retry", ALL, Nearest, Response, |to, value| to.retry = Some(value)),
        key("error", ALL, Nearest, Response, |to, value| to.error = Some(value)),
        key("match", READS, AsMatch, Object, |to, value| to.matching = Some(value)),
        key("next", READS, Nearest, Response, |to, value| to.next = Some(value)),
        key("gone", MAY_MISS, Nearest, Response, |to, value| to.gone = Some(value)),
        key("when", REPEATED, Never, Each, |to, value| to.when = Some(value)),
        key("for_each", REPEATED, Never, Plan, |to, value| to.for_each = Some(value)),
        key("only", &[Create, Update], Never, Nothing, |_, _| {}),
        key("confirm", &[Delete], Never, Nothing, |_, _| {}),
    ]
};

/// The operation whose keys and whose blocks serve `method`.
pub fn operation(method: Method) -> Method {
    if method == Data { Read } else { method }
}

/// The keys of a request of `method`, all of which its own block may hold.
pub fn of(method: Method) -> impl Iterator<Item = &'static Key> + Clone {
    KEYS.iter().filter(move |key| key.operations.contains(&operation(method)))
}

/// The names of the keys that `api` or a type may hold for the requests of `methods`.
pub fn inherited_by(methods: &[Method]) -> impl Iterator<Item = &'static str> + Clone {
    let is_wanted =
        |key: &&Key| methods.iter().any(|own| key.operations.contains(&operation(*own)));
    let inherited = KEYS.iter().filter(|key| !matches!(key.inherited, Inherited::Never));
    inherited.filter(is_wanted).map(|key| key.name)
}
