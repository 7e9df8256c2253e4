//! What the writers of all of a document's types share.

use std::{cell::RefCell, collections::HashMap};

use super::{discovery::Lifecycle, names::singular, resolved::opening, secrets::SecretFinder};
use crate::backends::rest::Casing;

/// How many bytes the further copies of one description, enum or example may take in all. Without
/// this, the files would grow with its length times the number of places that share it.
const MOST_COPIED_BYTES: usize = 128 << 10;
/// What is no longer than this is always copied.
const SHORT: usize = 200;

pub struct Context<'d> {
    pub provider: String,
    pub casing: Casing,
    /// The paths of the objects that requests below them may attach to others, by their noun.
    pub attachable: HashMap<String, &'d str>,
    pub secrets: SecretFinder<'d>,
    /// Each of the document's patterns in Rust's syntax, if it can be put in that.
    pub patterns: RefCell<HashMap<*const u8, Option<regex::Regex>>>,
    /// The size of each shared thing, by its address, and how often it was copied.
    copies: RefCell<HashMap<usize, (usize, usize)>>,
}

impl<'d> Context<'d> {
    pub fn new(provider: &str, casing: Casing, lifecycles: &[Lifecycle<'d>]) -> Context<'d> {
        let routes = lifecycles.iter().filter(|l| !l.actions.is_empty()).map(|l| l.route);
        let attachable = routes.map(|route| (singular(route.last_segment()), route.path)).collect();
        let (secrets, patterns, copies) = Default::default();
        Context { provider: provider.into(), casing, attachable, secrets, patterns, copies }
    }

    /// Whether `shared`, which takes `size` bytes, may be copied once more.
    pub fn may_copy<T: ?Sized>(&self, shared: &T, size: impl FnOnce() -> usize) -> bool {
        let mut copies = self.copies.borrow_mut();
        let address = std::ptr::from_ref(shared).addr();
        let (size, count) = copies.entry(address).or_insert_with(|| (size(), 0));
        *count += 1;
        *size <= SHORT || *size * count.saturating_sub(2) <= MOST_COPIED_BYTES
    }

    /// A description, or only its start if it was copied too often.
    pub fn description(&self, text: &str) -> String {
        match text.len() <= SHORT || self.may_copy(text, || text.len()) {
            true => text.into(),
            false => format!("{}…", opening(text, SHORT)),
        }
    }
}
