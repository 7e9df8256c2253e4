//! Finds which element of one collection is which of another, without comparing all with all.
//!
//! Elements are sorted by a fingerprint of what is certain in every one of them, which nearly
//! always leaves one candidate each. Where an attribute that matches anything leaves several, the
//! choice is a maximum matching: a greedy one could strand an element, and so plan a change for ever.

mod candidates;
mod comparer;

use foldhash::{HashMap, HashMapExt, HashSet};

#[cfg(test)]
pub(super) use self::comparer::COMPARISONS;
use self::{candidates::Candidates, comparer::Comparer};
use super::{
    children::Partners,
    comparison::{Comparison, Mask},
    cursor::SchemaCursor,
};
use crate::value::Value;

/// For each of `lefts`, the index of its partner among `rights`: the elements at `collection`.
///
/// Only the attributes in its `key` are compared, if it has one. Each comparison is tried in turn on
/// the elements that are still alone.
pub(super) fn pair_elements(
    collection: SchemaCursor,
    lefts: &[Value],
    rights: &[Value],
    comparisons: &[Comparison],
) -> Partners {
    let (element, key) = (collection.child(0), &collection.key());
    let has_twins = collection.may_have_twins();
    let (mut matches, mut owners) = (vec![None; lefts.len()], vec![None; rights.len()]);
    for &comparison in comparisons {
        let comparer = Comparer { comparison, element, key, lefts, rights };
        comparer.pair_the_rest(has_twins, &mut matches, &mut owners);
    }
    matches
}

impl Comparison {
    /// For each of `lefts`, the index of its partner among `rights`, which are compared whole.
    pub fn pair(self, element: SchemaCursor, lefts: &[Value], rights: &[Value]) -> Partners {
        let (mut matches, mut owners) = (vec![None; lefts.len()], vec![None; rights.len()]);
        let comparer = Comparer { comparison: self, element, key: &[], lefts, rights };
        comparer.pair_the_rest(false, &mut matches, &mut owners);
        matches
    }

    /// Whether each of `lefts` matches one of `rights`, which others may match too.
    pub fn are_covered(self, element: SchemaCursor, lefts: &[Value], rights: &[Value]) -> bool {
        let comparer = Comparer { comparison: self, element, key: &[], lefts, rights };
        let mut covered = 0;
        comparer.each_group(0..lefts.len(), 0..rights.len(), |lefts, rights| {
            let Candidates { buckets, wants } = comparer.candidates(lefts, rights);
            let has_match = |(left, wanted): &&(usize, Vec<usize>)| {
                let mut candidates = wanted.iter().flat_map(|&bucket| &buckets[bucket]);
                candidates.any(|&right| comparer.matches(*left, right))
            };
            covered += wants.iter().filter(has_match).count();
        });
        covered == lefts.len()
    }
}

impl Comparer<'_> {
    /// Pairs those that are still alone. If `own_position`, each first tries the one at its index.
    fn pair_the_rest(&self, own_position: bool, matches: &mut Partners, owners: &mut Partners) {
        let alone =
            |links: &Partners| Vec::from_iter((0..links.len()).filter(|&i| links[i].is_none()));
        self.each_group(alone(matches), alone(owners), |lefts, rights| {
            if let (&[left], &[right]) = (lefts, rights) {
                if self.matches(left, right) {
                    (matches[left], owners[right]) = (Some(right), Some(left));
                }
                return;
            }
            for &index in lefts {
                if own_position
                    && rights.binary_search(&index).is_ok()
                    && self.matches(index, index)
                {
                    (matches[index], owners[index]) = (Some(index), Some(index));
                }
            }
            self.candidates(lefts, rights).match_up(self, matches, owners);
        });
    }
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

impl Partner {
    /// The partner itself, if it is known.
    pub fn among(self, priors: &[Value]) -> Option<&Value> {
        match self {
            Partner::At(index) => priors.get(index),
            Partner::None | Partner::Undecided => None,
        }
    }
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
    let has_twins = collection.may_have_twins();
    let comparisons = [Comparison::UNCHANGED, Comparison::SAME_ELEMENT];
    let matches = pair_elements(collection, configs, priors, &comparisons);
    let mut partners: Vec<Partner> =
        matches.iter().map(|matched| matched.map_or(Partner::None, Partner::At)).collect();
    if priors.is_empty() || configs.iter().all(Value::is_wholly_known) {
        return partners;
    }

    let comparing =
        |comparison| Comparer { comparison, element, key, lefts: configs, rights: priors };
    let strict = comparing(Comparison::UNCHANGED);
    let loose = comparing(Comparison { unknown_matches_any: true, ..Comparison::SAME_ELEMENT });
    let settable = comparing(Comparison { settable_only: true, ..Comparison::UNCHANGED });
    let is_unknown =
        |left: usize| loose.parts(&configs[left]).any(|(_, part)| !part.is_wholly_known());
    let unset = |left: usize| settable.search(left, true, &Mask::new(), &HashSet::default()).open;
    loose.each_group(0..configs.len(), 0..priors.len(), |rivals, _| {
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
