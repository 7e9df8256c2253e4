//! The table of request keys. A row says where a key may stand, which block's value a request
//! takes, and which variables that value sees. The grammar, the lookup and the checks all read it.

use bitflags::bitflags;

use crate::{
    backends::rest::{Body, Request},
    expression::Expression,
    handler::Method,
};

bitflags! {
    /// The operations whose requests have a key.
    #[derive(Clone, Copy)]
    pub struct Operations: u8 {
        const CREATE = 1;
        const READ = 1 << 1;
        const UPDATE = 1 << 2;
        const DELETE = 1 << 3;
        const LIST = 1 << 4;
        const CLOSE = 1 << 5;
        /// `open` and `invoke`.
        const PERFORM = 1 << 6;
    }
}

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
    /// The settings, the object and the plan.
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
    pub operations: Operations,
    pub inherited: Inherited,
    pub sees: Sees,
    /// Gives a request a value of it.
    pub set: fn(&mut Request, Expression),
}

const fn key(
    name: &'static str,
    operations: Operations,
    inherited: Inherited,
    sees: Sees,
    set: fn(&mut Request, Expression),
) -> Key {
    Key { name, operations, inherited, sees, set }
}

const ALL: Operations = Operations::all();
const READS: Operations = Operations::READ.union(Operations::LIST);
const WRITES: Operations = Operations::CREATE.union(Operations::UPDATE);
const REPEATED: Operations = ALL.difference(Operations::LIST);
const MAY_MISS: Operations = REPEATED.difference(Operations::CREATE.union(Operations::PERFORM));

pub const KEYS: &[Key] = {
    use Inherited::{AsBody, AsMatch, Merged, Nearest, Never};
    use Sees::{Each, Nothing, Object, Plan, Response};
    &[
        key("method", ALL, Nearest, Nothing, |_, _| {}),
        // The request is made around its path.
        key("path", ALL, Nearest, Each, |_, _| {}),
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
        key("only", WRITES, Never, Nothing, |_, _| {}),
        key("confirm", Operations::DELETE, Never, Nothing, |_, _| {}),
    ]
};

impl Operations {
    pub fn of(method: Method) -> Operations {
        match method {
            Method::Create => Operations::CREATE,
            Method::Read | Method::Data => Operations::READ,
            Method::Update => Operations::UPDATE,
            Method::Delete => Operations::DELETE,
            Method::List => Operations::LIST,
            Method::Close => Operations::CLOSE,
            _ => Operations::PERFORM,
        }
    }

    /// The names of their keys, and how many there are. Those that are never inherited count
    /// only `in_own_block`.
    pub const fn names(self, in_own_block: bool) -> ([&'static str; KEYS.len()], usize) {
        let (mut names, mut count, mut row) = ([""; KEYS.len()], 0, 0);
        while row < KEYS.len() {
            let is_own = matches!(KEYS[row].inherited, Inherited::Never);
            if KEYS[row].operations.intersects(self) && (in_own_block || !is_own) {
                (names[count], count) = (KEYS[row].name, count + 1);
            }
            row += 1;
        }
        (names, count)
    }
}

/// The names of the keys of some operations, as a `Grammar` takes them.
macro_rules! key_names {
    ($operations:expr, $in_own_block:expr) => {{
        const NAMES: &([&str; $crate::manifest::rest::keys::KEYS.len()], usize) =
            &$operations.names($in_own_block);
        NAMES.0.split_at(NAMES.1).0
    }};
}
pub(super) use key_names;

/// The request keys that `api` and a resource may hold.
pub const OF_ANY_OPERATION: &[&str] = key_names!(ALL, false);
/// Those of a data source.
pub const OF_DATA: &[&str] = key_names!(Operations::READ, false);
/// Those of a list.
pub const OF_LIST: &[&str] = key_names!(Operations::LIST, false);
/// Those of an ephemeral resource.
pub const OF_EPHEMERAL: &[&str] = key_names!(Operations::CLOSE, false);
/// Those of an action.
pub const OF_ACTION: &[&str] = key_names!(Operations::PERFORM, false);
