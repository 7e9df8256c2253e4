//! Finds which element of one collection is which of another, without comparing all with all.
//!
//! Elements are sorted by a fingerprint of what is certain in every one of them, which nearly
//! always leaves one candidate each. Where an attribute that matches anything leaves several, the
//! choice is a maximum matching: a greedy one could strand an element, and so plan a change for ever.

use std::collections::{BTreeMap, VecDeque, hash_map::Entry};

use foldhash::{HashMap, HashMapExt};

use super::{
    comparison::{Comparison, Mask},
    cursor::SchemaCursor,
};
use crate::value::Value;

#[cfg(test)]
thread_local! {
    /// Lets a test hold pairing to its cost without a clock.
    pub(super) static COMPARISONS: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

/// For each of `lefts`, the index of its partner among `rights`.
///
/// Only the attributes in `key` are compared, if it has any. Each likeness is tried in turn on the
/// elements that are still alone.
pub(super) fn pair(
    element: SchemaCursor,
    key: &[usize],
    lefts: &[Value],
    rights: &[Value],
    comparisons: &[Comparison],
) -> Vec<Option<usize>> {
    let mut matches = vec![None; lefts.len()];
    let mut owners = vec![None; rights.len()];
    for &comparison in comparisons {
        let comparer = Comparer { comparison, element, key, lefts, rights };
        let alone =
            |links: &[Option<usize>]| (0..links.len()).filter(|&i| links[i].is_none()).collect();
        comparer.each_group(alone(&matches), alone(&owners), |lefts, rights| {
            match (lefts, rights) {
                (&[left], &[right]) if comparer.matches(left, right) => {
                    (matches[left], owners[right]) = (Some(right), Some(left));
                }
                ([_], [_]) => {}
                _ => comparer.candidates(lefts, rights).match_up(
                    &comparer,
                    &mut matches,
                    &mut owners,
                ),
            }
        });
    }
    matches
}

/// Whether each element on either side matches one on the other, which others may match too.
pub(super) fn cover_each_other(
    element: SchemaCursor,
    lefts: &[Value],
    rights: &[Value],
    comparison: Comparison,
) -> bool {
    [(lefts, rights), (rights, lefts)].into_iter().all(|(lefts, rights)| {
        let comparer = Comparer { comparison, element, key: &[], lefts, rights };
        let mut covered = 0;
        comparer.each_group(
            (0..lefts.len()).collect(),
            (0..rights.len()).collect(),
            |lefts, rights| {
                let Candidates { buckets, wants } = comparer.candidates(lefts, rights);
                let has_match = |(left, wanted): &&(usize, Vec<usize>)| {
                    wanted
                        .iter()
                        .flat_map(|&bucket| &buckets[bucket])
                        .any(|&r| comparer.matches(*left, r))
                };
                covered += wants.iter().filter(has_match).count();
            },
        );
        covered == lefts.len()
    })
}

/// The index of an element that is the same as an earlier one.
pub(super) fn find_repeat(element: SchemaCursor, key: &[usize], items: &[Value]) -> Option<usize> {
    let comparer =
        Comparer { comparison: Comparison::SAME, element, key, lefts: items, rights: items };
    let mut seen: HashMap<u64, Vec<usize>> = HashMap::with_capacity(items.len());
    (0..items.len()).find(|&index| {
        // An unknown is like nothing else, and neither is a key that the handler will choose.
        let matches_any = |(cursor, value): (SchemaCursor, &Value)| {
            !value.is_wholly_known()
                || (!key.is_empty() && value.is_null() && cursor.attribute.computed)
        };
        if comparer.parts(&items[index]).any(matches_any) {
            return false;
        }
        let earlier = seen.entry(comparer.fingerprint(&items[index], &Mask::new())).or_default();
        let repeats = earlier.iter().any(|&other| comparer.matches(other, index));
        earlier.push(index);
        repeats
    })
}

struct Comparer<'a> {
    comparison: Comparison,
    element: SchemaCursor<'a>,
    key: &'a [usize],
    lefts: &'a [Value],
    rights: &'a [Value],
}

impl<'a> Comparer<'a> {
    /// What is compared of an element: its key attributes, or else the whole of it.
    fn parts(&self, value: &'a Value) -> impl Iterator<Item = (SchemaCursor<'a>, &'a Value)> {
        let (element, keyed) = (self.element, !self.key.is_empty());
        let key = self.key.iter().map(move |&index| {
            (element.child(index), if value.is_unknown() { value } else { value.child(index) })
        });
        key.chain((!keyed).then_some((element, value)))
    }

    fn matches(&self, left: usize, right: usize) -> bool {
        #[cfg(test)]
        COMPARISONS.set(COMPARISONS.get() + 1);
        let mut parts = self.parts(&self.lefts[left]).zip(self.parts(&self.rights[right]));
        parts.all(|((cursor, left), (_, right))| self.comparison.matches(cursor, left, right))
    }

    fn fingerprint(&self, value: &'a Value, mask: &Mask) -> u64 {
        let parts =
            self.parts(value).map(|(cursor, part)| self.comparison.fingerprint(cursor, part, mask));
        parts.fold(0, |all, part| all.rotate_left(23) ^ part)
    }

    fn side(&self, on_left: bool) -> &'a [Value] {
        if on_left { self.lefts } else { self.rights }
    }

    fn find_wildcards(&self, index: usize, on_left: bool, mask: &mut Mask) {
        for (cursor, part) in self.parts(&self.side(on_left)[index]) {
            self.comparison.find_wildcards(cursor, part, on_left, mask);
        }
    }

    /// Visits the lefts and rights that agree in every attribute that is open in none of them.
    fn each_group(
        &self,
        lefts: Vec<usize>,
        rights: Vec<usize>,
        mut visit: impl FnMut(&[usize], &[usize]),
    ) {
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

    /// Indexes the rights once for each pattern of open attributes, which only the schema can multiply.
    fn candidates(&self, lefts: &[usize], rights: &[usize]) -> Candidates {
        let by_mask = |indexes: &[usize], on_left: bool| {
            let mut patterns: BTreeMap<(usize, Mask), Vec<usize>> = BTreeMap::new();
            for &index in indexes {
                let mut mask = Mask::new();
                self.find_wildcards(index, on_left, &mut mask);
                patterns.entry((mask.len(), mask)).or_default().push(index);
            }
            patterns
        };
        let right_patterns = by_mask(rights, false);
        let mut found = Candidates { buckets: Vec::new(), wants: Vec::new() };
        for ((_, left_mask), lefts) in by_mask(lefts, true) {
            let first = found.wants.len();
            found.wants.extend(lefts.iter().map(|&left| (left, Vec::new())));
            for ((_, right_mask), rights) in &right_patterns {
                let mut mask = [&left_mask[..], right_mask].concat();
                mask.sort_unstable();
                let mut bucket_of: HashMap<u64, usize> = HashMap::new();
                for (left, wanted) in &mut found.wants[first..] {
                    let bucket = bucket_of.entry(self.fingerprint(&self.lefts[*left], &mask));
                    wanted.push(*bucket.or_insert_with(|| {
                        found.buckets.push(VecDeque::new());
                        found.buckets.len() - 1
                    }));
                }
                for &right in rights {
                    if let Some(&bucket) =
                        bucket_of.get(&self.fingerprint(&self.rights[right], &mask))
                    {
                        found.buckets[bucket].push_back(right);
                    }
                }
            }
        }
        found
    }
}

struct Candidates {
    /// Rights that have one fingerprint.
    buckets: Vec<VecDeque<usize>>,
    /// Each left, the most particular first, with the buckets that its partner may be in.
    wants: Vec<(usize, Vec<usize>)>,
}

impl Candidates {
    fn match_up(
        mut self,
        comparer: &Comparer,
        matches: &mut [Option<usize>],
        owners: &mut [Option<usize>],
    ) {
        let mut free = self.buckets.clone();
        for (left, wanted) in &self.wants {
            matches[*left] = wanted.iter().find_map(|&bucket| {
                let free = &mut free[bucket];
                while free.front().is_some_and(|&right| owners[right].is_some()) {
                    free.pop_front();
                }
                free.iter().copied().find(|&r| owners[r].is_none() && comparer.matches(*left, r))
            });
            if let Some(right) = matches[*left] {
                owners[right] = Some(*left);
            }
        }

        // Breadth-first search for augmenting paths. What a failed search visited can't help a later one.
        let wants: HashMap<usize, &Vec<usize>> =
            self.wants.iter().map(|(l, wanted)| (*l, wanted)).collect();
        let mut reached_from: HashMap<usize, usize> = HashMap::new();
        for (start, _) in &self.wants {
            if matches[*start].is_some() {
                continue;
            }
            let (mut queue, mut visited, mut end) = (VecDeque::from([*start]), Vec::new(), None);
            while let (Some(left), None) = (queue.pop_front(), end) {
                for &bucket in wants[&left] {
                    self.buckets[bucket].retain(|&right| {
                        if let Entry::Vacant(unreached) = reached_from.entry(right) {
                            if !comparer.matches(left, right) {
                                return true;
                            }
                            unreached.insert(left);
                            match owners[right] {
                                Some(owner) => queue.push_back(owner),
                                None => end = end.or(Some(right)),
                            }
                            visited.push((bucket, right, true));
                        } else {
                            visited.push((bucket, right, false));
                        }
                        false
                    });
                }
            }
            if end.is_none() {
                continue;
            }
            while let Some(right) = end {
                let left = reached_from[&right];
                owners[right] = Some(left);
                end = matches[left].replace(right);
            }
            for (bucket, right, was_first_visit) in visited {
                self.buckets[bucket].push_back(right);
                if was_first_visit {
                    reached_from.remove(&right);
                }
            }
        }
    }
}
