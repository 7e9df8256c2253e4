//! Where in a value something is.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Text, Value};

/// One step into a value. In JSON it is a string or an index.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(untagged, expecting = "a name, a key or an index")]
pub enum Step {
    /// An object's attribute.
    Attribute(Text),
    /// A map's element.
    Key(Text),
    /// An element of a list or tuple, or of a set in canonical order.
    Index(usize),
}

/// The steps from the root of a value to a part of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Path(Vec<Step>);

impl Path {
    /// The path of a top-level attribute.
    pub fn attribute(name: impl Into<Text>) -> Path {
        Path(vec![Step::Attribute(name.into())])
    }

    /// The steps, outermost first.
    pub fn steps(&self) -> &[Step] {
        &self.0
    }

    /// Whether the path has no steps.
    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// Goes one step further in.
    pub fn push(&mut self, step: Step) {
        self.0.push(step);
    }

    /// The same place, seen from one step further out.
    pub fn under(mut self, step: Step) -> Path {
        self.0.insert(0, step);
        self
    }
}

impl FromIterator<Step> for Path {
    fn from_iter<I: IntoIterator<Item = Step>>(steps: I) -> Path {
        Path(steps.into_iter().collect())
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(position, step)| match step {
            Step::Attribute(name) if position == 0 => f.write_str(name),
            Step::Attribute(name) => write!(f, ".{name}"),
            Step::Key(key) => write!(f, "[{:?}]", key.as_str()),
            Step::Index(index) => write!(f, "[{index}]"),
        })
    }
}

/// A path kept on the call stack, so that a walk allocates nothing until it finds a fault.
#[derive(Clone, Copy)]
pub enum PathRef<'a> {
    /// The whole value.
    Root,
    /// An attribute of the parent.
    Attribute(&'a PathRef<'a>, &'a str),
    /// A map element of the parent.
    Key(&'a PathRef<'a>, &'a str),
    /// A list, tuple or set element of the parent.
    Index(&'a PathRef<'a>, usize),
}

impl<'a> PathRef<'a> {
    /// The trail to the child at `index` of `parent`, which is the value here.
    pub fn child(&'a self, parent: &'a Value, index: usize) -> PathRef<'a> {
        match parent.bare() {
            Value::Object(fields) => PathRef::Attribute(self, &fields.names()[index]),
            Value::Map(fields) => PathRef::Key(self, &fields.names()[index]),
            _ => PathRef::Index(self, index),
        }
    }

    /// The trail as a path of its own.
    pub fn path(&self) -> Path {
        let (parent, step) = match *self {
            PathRef::Root => return Path::default(),
            PathRef::Attribute(parent, name) => (parent, Step::Attribute(name.into())),
            PathRef::Key(parent, key) => (parent, Step::Key(key.into())),
            PathRef::Index(parent, index) => (parent, Step::Index(index)),
        };
        let mut path = parent.path();
        path.push(step);
        path
    }
}
