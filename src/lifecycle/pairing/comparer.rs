//! Compares the elements of two collections, and groups those that may match.

use foldhash::HashSet;

use crate::{
    lifecycle::{
        comparison::{Comparison, Mask, MaskedSearch},
        cursor::SchemaCursor,
    },
    value::Value,
};

#[cfg(test)]
thread_local! {
    /// Lets a test hold pairing to its cost without a clock.
    pub(in crate::lifecycle) static COMPARISONS: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

pub(super) struct Comparer<'a> {
    pub comparison: Comparison,
    pub element: SchemaCursor<'a>,
    pub key: &'a [usize],
    pub lefts: &'a [Value],
    pub rights: &'a [Value],
}

impl<'a> Comparer<'a> {
    /// What is compared of an element: its key attributes, or else the whole of it.
    pub fn parts(&self, value: &'a Value) -> impl Iterator<Item = (SchemaCursor<'a>, &'a Value)> {
        let (element, keyed) = (self.element, !self.key.is_empty());
        let key = self.key.iter().map(move |&index| {
            (element.child(index), if value.is_unknown() { value } else { value.child(index) })
        });
        key.chain((!keyed).then_some((element, value)))
    }

    pub fn matches(&self, left: usize, right: usize) -> bool {
        #[cfg(test)]
        COMPARISONS.set(COMPARISONS.get() + 1);
        let mut parts = self.parts(&self.lefts[left]).zip(self.parts(&self.rights[right]));
        parts.all(|((cursor, left), (_, right))| self.comparison.matches(cursor, left, right))
    }

    pub fn fingerprint(&self, value: &'a Value, mask: &Mask) -> u64 {
        let parts =
            self.parts(value).map(|(cursor, part)| self.comparison.fingerprint(cursor, part, mask));
        parts.fold(0, |all, part| all.rotate_left(23) ^ part)
    }

    pub fn side(&self, on_left: bool) -> &'a [Value] {
        if on_left { self.lefts } else { self.rights }
    }

    pub fn find_wildcards(&self, index: usize, on_left: bool, mask: &mut Mask) {
        for (cursor, part) in self.parts(&self.side(on_left)[index]) {
            self.comparison.find_wildcards(cursor, part, on_left, mask);
        }
    }

    /// Visits the lefts and rights that agree in every attribute that is open in none of them.
    pub fn each_group(
        &self,
        lefts: impl IntoIterator<Item = usize>,
        rights: impl IntoIterator<Item = usize>,
        mut visit: impl FnMut(&[usize], &[usize]),
    ) {
        let (lefts, rights) = (Vec::from_iter(lefts), Vec::from_iter(rights));
        if lefts.is_empty() || rights.is_empty() {
            return;
        }
        let sides = [(true, &lefts), (false, &rights)];
        let mut mask = Mask::new();
        for (on_left, indexes) in sides {
            indexes.iter().for_each(|&index| self.find_wildcards(index, on_left, &mut mask));
        }
        let mut sorted: Vec<(u64, bool, usize)> = Vec::with_capacity(lefts.len() + rights.len());
        for (on_left, indexes) in sides {
            let values = self.side(on_left);
            sorted
                .extend(indexes.iter().map(|&i| (self.fingerprint(&values[i], &mask), on_left, i)));
        }
        sorted.sort_unstable();
        let mut indexes = Vec::new();
        for group in sorted.chunk_by(|a, b| a.0 == b.0) {
            indexes.clear();
            indexes.extend(group.iter().map(|entry| entry.2));
            let (rights, lefts) = indexes.split_at(group.partition_point(|entry| !entry.1));
            if !lefts.is_empty() && !rights.is_empty() {
                visit(lefts, rights);
            }
        }
    }

    pub fn search<'s>(
        &self,
        index: usize,
        on_left: bool,
        mask: &'s Mask,
        open_opposite: &'s HashSet<u64>,
    ) -> MaskedSearch<'s> {
        let mut search =
            MaskedSearch { mask, on_left, open_opposite, open: Vec::new(), leaves: Vec::new() };
        for (place, (cursor, part)) in (0..).zip(self.parts(&self.side(on_left)[index])) {
            self.comparison.find_masked(cursor, part, (place, false), &mut search);
        }
        search
    }
}
