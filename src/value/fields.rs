//! The entries of a map or an object.

use std::{ops::Deref, sync::Arc};

use super::{Text, Value};

/// Sorted, distinct names. Every object of one type shares one copy.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Names(Arc<Vec<Text>>);

/// One value for each name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Fields {
    names: Names,
    values: Arc<[Value]>,
}

impl Names {
    /// Takes names that are already sorted.
    pub fn from_sorted(names: Vec<Text>) -> Names {
        Names(Arc::new(names))
    }

    /// Sorts `entries` and splits them into names and the rest. Of a repeated name, the last wins.
    pub fn split<T>(mut entries: Vec<(Text, T)>) -> (Names, Vec<T>) {
        if !entries.is_sorted_by(|a, b| a.0 < b.0) {
            entries.reverse();
            entries.sort_by(|a, b| a.0.cmp(&b.0));
            entries.dedup_by(|a, b| a.0 == b.0);
        }
        let (names, rest) = entries.into_iter().unzip();
        (Names::from_sorted(names), rest)
    }

    /// The index of `name`.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.0.binary_search_by(|candidate| candidate.as_str().cmp(name)).ok()
    }

    /// The index of `name`, found at once when it is `guess`.
    pub fn position_near(&self, name: &str, guess: usize) -> Option<usize> {
        if self.get(guess).is_some_and(|at| at == name) { Some(guess) } else { self.position(name) }
    }
}

impl Deref for Names {
    type Target = [Text];

    fn deref(&self) -> &[Text] {
        &self.0
    }
}

impl Fields {
    /// Takes the values in the order of `names`.
    pub fn new(names: Names, values: impl IntoIterator<Item = Value>) -> Fields {
        Fields::from_shared(names, values.into_iter().collect())
    }

    pub(super) fn from_shared(names: Names, values: Arc<[Value]>) -> Fields {
        debug_assert_eq!(names.len(), values.len());
        Fields { names, values }
    }

    /// The names, sorted.
    pub fn names(&self) -> &Names {
        &self.names
    }

    /// The values, in the order of their names.
    pub fn values(&self) -> &[Value] {
        &self.values
    }

    /// The value called `name`.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.values.get(self.names.position(name)?)
    }

    /// The value called `name`, found at once when its index is `guess`.
    pub fn get_near(&self, name: &str, guess: usize) -> Option<&Value> {
        self.values.get(self.names.position_near(name, guess)?)
    }

    /// Each name with its value.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Text, &Value)> {
        self.names.iter().zip(self.values.iter())
    }
}

impl FromIterator<(Text, Value)> for Fields {
    fn from_iter<I: IntoIterator<Item = (Text, Value)>>(entries: I) -> Fields {
        let (names, values) = Names::split(entries.into_iter().collect());
        Fields { names, values: values.into() }
    }
}

impl Ord for Fields {
    // Values come first, because the elements of a set of objects all have the same names.
    fn cmp(&self, other: &Fields) -> std::cmp::Ordering {
        self.values.cmp(&other.values).then_with(|| self.names.cmp(&other.names))
    }
}

impl PartialOrd for Fields {
    fn partial_cmp(&self, other: &Fields) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}
