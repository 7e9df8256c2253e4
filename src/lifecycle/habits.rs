//! What reconciling does about the habits of the remote: `omits_empty`, `unreadable` and `ignore_added`.

use super::{
    added,
    comparison::means_empty,
    cursor::SchemaCursor,
    reconcile::{AnswerSource, Reconciler},
    unanswered::answers_to,
};
use crate::{
    schema::{Added, Attribute, Nesting, Shape, Syntax},
    value::{Fields, Value},
};

impl Reconciler {
    pub fn inside(self, attribute: &Attribute) -> Reconciler {
        if !self.omits_empty {
            return self;
        }
        // To clear these would destroy the object, lose it, or lose a secret.
        let is_vital = attribute.replace
            || attribute.identity
            || attribute.name == "id"
            || attribute.sensitive;
        Reconciler {
            is_computed: self.is_computed || !attribute.is_settable(),
            survives_omission: self.survives_omission || is_vital || attribute.is_unreadable(),
            ..self
        }
    }

    /// Whether an attribute that the answer leaves out here is empty.
    pub fn clears(self) -> bool {
        self.omits_empty && self.is_read() && !self.is_computed && !self.survives_omission
    }

    /// The value of an attribute that is empty in the answer, or cleared by it.
    pub fn empty(self, attribute: &Attribute, answer: &Value, base: &Value) -> Value {
        if let (Syntax::Block(Nesting::Group), Shape::Object(block)) =
            (attribute.syntax, &attribute.shape)
        {
            return self.object(block, &block.object(|_, _| answer.clone()), base);
        }
        let is_chosen = self.is_computed || attribute.is_handler_computed();
        let is_first =
            base.is_unknown() || (self.source == AnswerSource::FirstRead && base.is_null());
        let is_spelled_out = !answer.is_null() && !answer.is_unknown();
        // What nobody can leave unset has no reason to be null, where the remote has a value.
        let fills_null = is_chosen && is_spelled_out && self.is_read() && base.is_null();
        let is_of_stub = self.source == AnswerSource::FirstRead && answer.is_unknown();
        if !is_first
            && !fills_null
            && (means_empty(SchemaCursor::of(attribute), base) || is_of_stub)
        {
            return base.clone();
        }
        let is_never_null = match is_chosen {
            true => attribute.not_null,
            false => attribute.has_default() || attribute.is_required(),
        };
        if is_spelled_out && (is_chosen || is_never_null || !is_first) {
            answer.clone()
        } else if is_never_null {
            attribute.zero()
        } else {
            Value::Null
        }
    }

    /// In an object that the remote made, it has its default if the remote tells nothing. A null
    /// would differ from the configuration that `ignore_changes` makes of that object.
    pub fn unreadable_attribute(
        self,
        attribute: &Attribute,
        answer: &Value,
        base: &Value,
    ) -> Value {
        let value = self.unreadable(SchemaCursor::of(attribute), answer, base);
        let is_made_by_remote = base.is_unknown() && self.source != AnswerSource::FirstRead;
        match attribute.default() {
            Some(default) if is_made_by_remote && value.is_null() => default.clone(),
            _ => value,
        }
    }

    /// `base`, in which only a response fills in what is unknown.
    fn unreadable(self, cursor: SchemaCursor, answer: &Value, base: &Value) -> Value {
        if base.is_wholly_known() || self.is_read() || answer.is_unknown() {
            return self.unanswered(base);
        }
        if base.is_unknown() {
            return self.value(cursor, answer, base);
        }
        let answers = answers_to(cursor, base, answer);
        base.map_children(|index, part| {
            let answered = answers[index].map_or(&Value::UNKNOWN, |at| answer.child(at));
            self.unreadable(cursor.child(index), answered, part)
        })
    }

    /// `answer` without the elements or members that the remote has added to it, if it may have.
    pub fn without_added(
        self,
        cursor: SchemaCursor,
        answer: &Value,
        base: &Value,
    ) -> Option<Value> {
        let added = self.comparison().added(cursor)?;
        let drops_anything = matches!(added, Added::Anything);
        let is_left_to_handler = base.is_null() && cursor.attribute.is_handler_computed();
        if drops_anything
            && (base.is_unknown() || is_left_to_handler || self.source == AnswerSource::FirstRead)
        {
            return None;
        }
        let (answers, olds) = (answer.children(), base.children());
        match (cursor.shape, answer.bare()) {
            _ if drops_anything && base.is_null() => Some(base.clone()),
            (Shape::Map(_), Value::Map(fields)) => {
                let kept = fields
                    .iter()
                    .filter(|(key, _)| base.get(key).is_some() || !added::covers_key(added, key));
                let kept: Fields = kept.map(|(key, value)| (key.clone(), value.clone())).collect();
                Some(Value::Map(kept))
            }
            // An object that changed in its place is the same one, and keeps its computed values.
            (Shape::List(element), _)
                if matches!(**element, Shape::Object(_))
                    && cursor.is_positional()
                    && answers.len() == olds.len() =>
            {
                None
            }
            (Shape::List(_) | Shape::Set(_), Value::List(_) | Value::Set(_)) => {
                let in_order = cursor
                    .is_positional()
                    .then(|| self.comparison().pair_in_order(cursor, answers, olds));
                let partners = in_order
                    .filter(|partners| partners.iter().flatten().count() == olds.len())
                    .unwrap_or_else(|| self.pair(cursor, answer, base));
                let key = cursor.key();
                let kept = answers.iter().zip(partners).filter(|(element, partner)| {
                    partner.is_some() || !added::covers_element(added, element, &key)
                });
                Some(answer.with_children(kept.map(|(element, _)| element.clone())))
            }
            _ => added::from_leaf(cursor, added, answer, base),
        }
    }
}
