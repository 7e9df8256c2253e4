//! Whether two values match under a comparison. Unordered elements are paired for that.

use super::{Comparison, is_zero, means_empty};
use crate::{
    lifecycle::{added, children::Partners, cursor::SchemaCursor, dynamic},
    schema::{Added, Shape},
    value::Value,
};

impl Comparison {
    pub fn matches(self, cursor: SchemaCursor, left: &Value, right: &Value) -> bool {
        if cursor.is_whole()
            && (self.passes_over(cursor.attribute)
                || self.matches_any(cursor.attribute, left, true)
                || self.matches_any(cursor.attribute, right, false)
                || (self.empty_is_null
                    && self.counts_as_empty(cursor, left)
                    && means_empty(cursor, right)))
        {
            return true;
        }
        if left.is_unknown() || right.is_unknown() {
            return self.unknown_matches_any;
        }
        match self.added(cursor) {
            Some(added) => self.matches_but_for(added, cursor, left, right),
            None => self.matches_whole(cursor, left, right),
        }
    }

    fn matches_whole(self, cursor: SchemaCursor, left: &Value, right: &Value) -> bool {
        if left.is_null() || right.is_null() {
            return left == right
                || (self.null_is_empty && left.is_absent() && right.is_absent())
                || (self.zero_is_unset && is_zero(right));
        }
        let (lefts, rights) = (left.children(), right.children());
        match cursor.shape {
            Shape::Bool | Shape::Number(_) | Shape::String => {
                left == right || self.have_one_canonical(cursor, left, right)
            }
            Shape::Any if !left.is_wholly_known() || !right.is_wholly_known() => {
                self.unknown_matches_any
            }
            Shape::Any if self.have_one_canonical(cursor, left, right) => true,
            Shape::Any if self.left_is_answer => dynamic::means_the_same(left, right),
            Shape::Any => {
                left == right || (self.ignores_types && dynamic::differs_only_in_type(left, right))
            }
            _ if lefts.len() != rights.len() => false,
            Shape::Map(_) if left.names() != right.names() => false,
            Shape::Set(_) => self.all_pair(cursor, lefts, rights),
            Shape::List(_) if self.by_meaning && cursor.is_multiset() => {
                self.all_pair(cursor, lefts, rights)
            }
            _ => self.matches_in_order(cursor, lefts, rights),
        }
    }

    /// Whether `left` is `right` with nothing but what was `added`.
    fn matches_but_for(
        self,
        added: &Added,
        cursor: SchemaCursor,
        left: &Value,
        right: &Value,
    ) -> bool {
        let (lefts, rights) = (left.children(), right.children());
        match (cursor.shape, left.fields()) {
            _ if right.is_absent() && matches!(added, Added::Anything) => true,
            (Shape::Map(_), Some(fields)) => {
                let kept = fields.iter().filter(|(key, _)| right.get(key).is_some());
                kept.count() == rights.len()
                    && fields.iter().all(|(key, element)| match right.get(key) {
                        Some(old) => self.matches(cursor.child(0), element, old),
                        None => added::covers_key(added, key),
                    })
            }
            (Shape::List(_) | Shape::Set(_), _) if lefts.len() > rights.len() => {
                let partners = match cursor.is_unordered() {
                    true => self.pair(cursor.child(0), lefts, rights),
                    false => self.pair_in_order(cursor, lefts, rights),
                };
                let key = cursor.key();
                partners.iter().flatten().count() == rights.len()
                    && lefts.iter().zip(partners).all(|(element, partner)| {
                        partner.is_some() || added::covers_element(added, element, &key)
                    })
            }
            _ => {
                let kept = added::from_leaf(cursor, added, left, right);
                self.matches_whole(cursor, kept.as_ref().unwrap_or(left), right)
            }
        }
    }

    fn have_one_canonical(self, cursor: SchemaCursor, left: &Value, right: &Value) -> bool {
        self.canonical(cursor, left).is_some_and(|own| Some(own) == self.canonical(cursor, right))
    }

    pub fn matches_in_order(self, cursor: SchemaCursor, lefts: &[Value], rights: &[Value]) -> bool {
        let mut pairs = lefts.iter().zip(rights).enumerate();
        pairs.all(|(index, (left, right))| self.matches(cursor.child(index), left, right))
    }

    pub fn all_pair(self, cursor: SchemaCursor, lefts: &[Value], rights: &[Value]) -> bool {
        if let ([left], [right]) = (lefts, rights) {
            return self.matches(cursor.child(0), left, right);
        }
        self.pair(cursor.child(0), lefts, rights).iter().all(Option::is_some)
    }

    /// For each of `lefts`, its partner among `rights`, which are looked for in their order.
    pub fn pair_in_order(self, list: SchemaCursor, lefts: &[Value], rights: &[Value]) -> Partners {
        let mut wanted = (0..rights.len()).peekable();
        let partner =
            |left| wanted.next_if(|&next| self.matches(list.child(0), left, &rights[next]));
        lefts.iter().map(partner).collect()
    }
}
