//! Within a group, who may be whose partner, and the largest set of pairs among them.

use std::collections::{BTreeMap, VecDeque, hash_map::Entry};

use foldhash::{HashMap, HashMapExt, HashSet};

use super::comparer::Comparer;
use crate::lifecycle::{children::Partners, comparison::Mask};

impl Comparer<'_> {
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
        if self.comparison.allows_additions(self.element.attribute) {
            // A left may have leaves that its partner lacks.
            let rarest_of_rights = rarest(keys(rights, false, &left_open), &all_of_lefts).0;
            return (all_of_lefts, rarest_of_rights);
        }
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
    pub fn candidates(&self, lefts: &[usize], rights: &[usize]) -> Candidates {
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

pub(super) struct Candidates {
    /// Rights that have one fingerprint.
    pub buckets: Vec<VecDeque<usize>>,
    /// Each left, the most particular first, with the buckets that its partner may be in.
    pub wants: Vec<(usize, Vec<usize>)>,
}

impl Candidates {
    pub fn match_up(mut self, comparer: &Comparer, matches: &mut Partners, owners: &mut Partners) {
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
