//! Finds which element of one collection is which of another, without comparing all with all.
//!
//! Elements are sorted by a fingerprint of what is certain in every one of them, which nearly
//! always leaves one candidate each. Where an attribute that matches anything leaves several, the
//! choice is a maximum matching: a greedy one could strand an element, and so plan a change for ever.

use std::collections::{BTreeMap, VecDeque, hash_map::Entry};

use foldhash::{HashMap, HashMapExt, HashSet};

use super::{
    comparison::{Comparison, Mask, MaskedSearch},
    cursor::SchemaCursor,
};
use crate::{schema::Shape, value::Value};

#[cfg(test)]
thread_local! {
    /// Lets a test hold pairing to its cost without a clock.
    pub(super) static COMPARISONS: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

/// For each of `lefts`, the index of its partner among `rights`.
///
/// Only the attributes in `key` are compared, if it has any. Each comparison is tried in turn on the
/// elements that are still alone.
pub(super) fn pair(
    element: SchemaCursor,
    key: &[usize],
    lefts: &[Value],
    rights: &[Value],
    comparisons: &[Comparison],
) -> Vec<Option<usize>> {
    pair_preferring(element, key, lefts, rights, comparisons, false)
}

/// As [`pair`]. If `own_position`, an element first tries the one that has its index.
fn pair_preferring(
    element: SchemaCursor,
    key: &[usize],
    lefts: &[Value],
    rights: &[Value],
    comparisons: &[Comparison],
    own_position: bool,
) -> Vec<Option<usize>> {
    let mut matches = vec![None; lefts.len()];
    let mut owners = vec![None; rights.len()];
    for &comparison in comparisons {
        let comparer = Comparer { comparison, element, key, lefts, rights };
        let alone =
            |links: &[Option<usize>]| (0..links.len()).filter(|&i| links[i].is_none()).collect();
        comparer.each_group(alone(&matches), alone(&owners), |lefts, rights| {
            if let (&[left], &[right]) = (lefts, rights) {
                if comparer.matches(left, right) {
                    (matches[left], owners[right]) = (Some(right), Some(left));
                }
                return;
            }
            for &index in lefts {
                if own_position
                    && rights.binary_search(&index).is_ok()
                    && comparer.matches(index, index)
                {
                    (matches[index], owners[index]) = (Some(index), Some(index));
                }
            }
            comparer.candidates(lefts, rights).match_up(&comparer, &mut matches, &mut owners);
        });
    }
    matches
}

/// Which prior element a configured one is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Partner {
    /// The one at this index.
    At(usize),
    /// None: it is new.
    None,
    /// That is decided during apply, when the unknowns in it or beside it are known.
    Undecided,
}

/// The partner of each of `configs`, the elements at `collection`, among `priors`.
///
/// The engine plans again once unknowns are known, and no element may then have another partner.
pub(super) fn partners(
    collection: SchemaCursor,
    configs: &[Value],
    priors: &[Value],
) -> Vec<Partner> {
    let (element, key) = (collection.child(0), &collection.key());
    // Only such a list can have the same element twice.
    let has_twins = matches!(collection.shape, Shape::List(_)) && key.is_empty();
    let comparisons = [Comparison::UNCHANGED, Comparison::SAME_ELEMENT];
    let matches = pair_preferring(element, key, configs, priors, &comparisons, has_twins);
    let mut partners: Vec<Partner> =
        matches.iter().map(|matched| matched.map_or(Partner::None, Partner::At)).collect();
    if priors.is_empty() || configs.iter().all(Value::is_wholly_known) {
        return partners;
    }

    let comparing =
        |comparison| Comparer { comparison, element, key, lefts: configs, rights: priors };
    let (strict, loose) = (
        comparing(Comparison::UNCHANGED),
        comparing(Comparison { unknown_matches_any: true, ..Comparison::SAME_ELEMENT }),
    );
    let settable = comparing(Comparison { settable_only: true, ..Comparison::UNCHANGED });
    let is_unknown =
        |left: usize| loose.parts(&configs[left]).any(|(_, part)| !part.is_wholly_known());
    let unset = |left: usize| settable.search(left, true, &Mask::new(), &HashSet::default()).open;
    loose.each_group((0..configs.len()).collect(), (0..priors.len()).collect(), |rivals, _| {
        if !rivals.iter().any(|&left| is_unknown(left)) {
            return;
        }
        // Rivals that leave the same attributes unset want the same partner only if they are twins.
        let first = unset(rivals[0]);
        let are_alike = rivals.iter().all(|&left| unset(left) == first);
        for &left in rivals {
            let is_firm = matches[left].is_some_and(|right| {
                are_alike && (right == left || !has_twins) && strict.matches(left, right)
            });
            if !is_firm && (matches[left].is_some() || is_unknown(left)) {
                partners[left] = Partner::Undecided;
            }
        }
    });
    partners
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

    fn search<'s>(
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

    /// Keys for each left and each right, such that two which match have one in common.
    ///
    /// A fingerprint is blind to the masked leaves, so each element of one side adds the rarest of
    /// its own, and the other side is filed under all of its.
    fn bucket_keys(&self, lefts: &[usize], rights: &[usize], mask: &Mask) -> (Keys, Keys) {
        let open = |indexes: &[usize], on_left: bool| -> HashSet<u64> {
            let none = HashSet::default();
            indexes
                .iter()
                .flat_map(|&index| self.search(index, on_left, mask, &none).open)
                .collect()
        };
        let keys = |indexes: &[usize], on_left: bool, open_opposite: &HashSet<u64>| -> Keys {
            let keys_of = |&index: &usize| {
                let fingerprint = self.fingerprint(&self.side(on_left)[index], mask);
                let mut leaves = self.search(index, on_left, mask, open_opposite).leaves;
                leaves.sort_unstable();
                leaves.dedup();
                leaves.into_iter().map(|leaf| leaf ^ fingerprint).chain([fingerprint]).collect()
            };
            indexes.iter().map(keys_of).collect()
        };
        let (left_open, right_open, none) =
            (open(lefts, true), open(rights, false), HashSet::default());
        let (all_of_lefts, all_of_rights) = (keys(lefts, true, &none), keys(rights, false, &none));
        let (rarest_of_lefts, cost) = rarest(keys(lefts, true, &right_open), &all_of_rights);
        if right_open.is_empty() {
            return (rarest_of_lefts, all_of_rights);
        }
        let (rarest_of_rights, other_cost) = rarest(keys(rights, false, &left_open), &all_of_lefts);
        if cost <= other_cost {
            (rarest_of_lefts, all_of_rights)
        } else {
            (all_of_lefts, rarest_of_rights)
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
                let (left_keys, right_keys) = self.bucket_keys(&lefts, rights, &mask);
                let mut bucket_of: HashMap<u64, usize> = HashMap::new();
                for ((_, wanted), keys) in found.wants[first..].iter_mut().zip(left_keys) {
                    wanted.extend(keys.into_iter().map(|key| {
                        *bucket_of.entry(key).or_insert_with(|| {
                            found.buckets.push(VecDeque::new());
                            found.buckets.len() - 1
                        })
                    }));
                }
                for (&right, keys) in rights.iter().zip(right_keys) {
                    for bucket in keys.iter().filter_map(|key| bucket_of.get(key)) {
                        found.buckets[*bucket].push_back(right);
                    }
                }
            }
        }
        found
    }
}

/// The bucket keys of each element of one side.
type Keys = Vec<Vec<u64>>;

/// Of each element's keys, the one that fewest `others` have, and how many pairs then share one.
fn rarest(mut keys: Keys, others: &Keys) -> (Keys, usize) {
    let mut counts: HashMap<u64, usize> = HashMap::new();
    for key in others.iter().flatten() {
        *counts.entry(*key).or_default() += 1;
    }
    let count = |key: &u64| counts.get(key).copied().unwrap_or(0);
    for own in &mut keys {
        *own = own.iter().copied().min_by_key(count).into_iter().collect();
    }
    let pairs = keys.iter().flatten().map(count).sum();
    (keys, pairs)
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
            if matches[*left].is_some() {
                continue;
            }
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
