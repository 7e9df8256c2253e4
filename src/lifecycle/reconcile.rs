//! Lays a handler's answer over the plan or the prior state.

use super::{
    children::{Partners, answers_in_order, comparisons_for_answer, match_children},
    comparison::{Comparison, means_empty},
    cursor::SchemaCursor,
    dynamic, rounding,
    unreadable_members::restore_unreadable_members,
};
use crate::{
    coerce::{Rules, convert, convert_leniently, convert_past_widths},
    schema::{Attribute, Block, Contains, Shape},
    value::{Value, ValueError},
};

/// What an answer is laid over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    /// The prior state.
    #[default]
    Read,
    /// A plan, which the answer completes.
    Apply,
    /// The plan of an update. What the answer leaves out stays unknown, for
    /// [`fill_unanswered`](super::fill_unanswered).
    Update,
    /// A plan that stays one: a plan hook's answer leaves its unknowns unknown.
    Plan,
}

/// An answer, made into an object of the schema.
#[derive(Debug)]
pub struct Reconciled {
    /// The object. Where the answer was unusable, it has the value beneath.
    pub value: Value,
    /// The parts of the answer that were unusable.
    pub faults: Vec<ValueError>,
    /// The integers that came back rounded.
    pub rounded: Vec<ValueError>,
}

/// Whose word an answer is, which decides whether the habits of the remote explain it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AnswerSource {
    /// The handler's own, as in a plan hook.
    #[default]
    Handler,
    /// The remote's, when it is asked to make or change something, or to look it up.
    Response,
    /// The remote's, on the whole of an object that is in state.
    Read,
    /// The remote's, on an object of which there is only an import's stub, or nothing.
    FirstRead,
}

/// How an answer is to be taken.
#[derive(Clone, Copy, Debug, Default)]
pub struct Interpretation {
    /// Whose word it is.
    pub source: AnswerSource,
    /// It leaves out what is empty.
    pub omits_empty: bool,
    /// It may have attributes that the schema lacks.
    pub ignore_unknown_keys: bool,
}

/// Converts `answer` and lays it over `base`, keeping every value whose meaning it doesn't change.
pub fn reconcile(
    block: &Block,
    base: &Value,
    answer: &Value,
    phase: Phase,
    reading: Interpretation,
) -> Reconciled {
    let (answer, rounded) = rounding::restore(block, base, answer, phase != Phase::Read);
    let rules = Rules::Overlay { ignore_unknown_keys: reading.ignore_unknown_keys };
    let mut converted = convert_leniently(&answer, block.constraint(), rules);
    // State from before a width was narrowed must stay possible to update, or to destroy.
    if !converted.1.is_empty() && convert(base, block.constraint(), rules).is_err() {
        converted = convert_past_widths(&answer, block.constraint(), rules);
    }
    let (answer, mut faults) = converted;
    for fault in faults.iter_mut().filter(|fault| fault.values.iter().any(rounding::looks_rounded))
    {
        fault.problem = format!("{}. Perhaps {}", fault.problem, rounding::REMEDY);
    }
    let Interpretation { source, omits_empty, .. } = reading;
    let reconciler = Reconciler { phase, source, omits_empty, ..Reconciler::default() };
    let value = match answer {
        Value::Object(_) => reconciler.object(block, &answer, base),
        _ => reconciler.unanswered(base),
    };
    Reconciled { value, faults, rounded }
}

/// Lays one part of a converted answer from `source` over `base`.
pub(super) fn reconcile_part(
    cursor: SchemaCursor,
    answer: &Value,
    base: &Value,
    source: AnswerSource,
) -> Value {
    let reconciler = Reconciler { phase: Phase::Read, source, ..Reconciler::default() };
    match cursor.is_whole() {
        true => reconciler.attribute(cursor.attribute, answer, base),
        false => reconciler.value(cursor, answer, base),
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Reconciler {
    pub phase: Phase,
    pub source: AnswerSource,
    pub omits_empty: bool,
    /// Inside a multiset that is planned as its whole prior value, which leaves no room for a
    /// computed value to change. The next read brings the change.
    pub is_frozen: bool,
    /// In or inside an attribute that users can't set.
    pub is_computed: bool,
    /// In or inside an attribute that a read can't clear by leaving it out.
    pub survives_omission: bool,
}

impl Reconciler {
    pub fn is_read(self) -> bool {
        matches!(self.source, AnswerSource::Read | AnswerSource::FirstRead)
    }

    /// For a part of the answer that has nothing beneath it, and so is taken as it is.
    fn over_nothing(self) -> Reconciler {
        let phase = if self.phase == Phase::Update { Phase::Update } else { Phase::Read };
        Reconciler { phase, is_frozen: false, ..self }
    }

    pub fn unanswered(self, base: &Value) -> Value {
        match self.phase {
            Phase::Plan | Phase::Update => base.clone(),
            Phase::Read | Phase::Apply => base.without_unknowns(),
        }
    }

    pub fn object(self, block: &Block, answer: &Value, base: &Value) -> Value {
        let is_new = !matches!(base, Value::Object(_));
        block.object(|index, attribute| match answer.child(index) {
            _ if attribute.write_only => Value::Null,
            left_out if is_new && left_out.is_unknown() && !self.inside(attribute).clears() => {
                match attribute.unset() {
                    Value::Null => self.over_nothing().unanswered(left_out),
                    unset => unset,
                }
            }
            answer if is_new => self.over_nothing().attribute(attribute, answer, &Value::UNKNOWN),
            answer => self.attribute(attribute, answer, base.child(index)),
        })
    }

    fn attribute(self, attribute: &Attribute, answer: &Value, base: &Value) -> Value {
        let cursor = SchemaCursor::of(attribute);
        let may_vary = attribute.is_handler_computed() && !attribute.stable;
        if attribute.internal || (self.is_frozen && may_vary) {
            return self.unanswered(base);
        }
        let is_frozen = self.is_frozen
            || (matches!(self.phase, Phase::Apply | Phase::Update)
                && cursor.is_multiset()
                && attribute.shape.block().is_some()
                && base.is_wholly_known());
        let inner = Reconciler { is_frozen, ..self.inside(attribute) };
        // A response may be the only time that a new member is shown.
        let is_masked =
            self.is_read() || (self.source == AnswerSource::Response && !base.is_unknown());
        let restored =
            is_masked.then(|| restore_unreadable_members(cursor, answer, base)).flatten();
        let answer = restored.as_ref().unwrap_or(answer);
        let value = if attribute.is_unreadable() && self.source != AnswerSource::Handler {
            inner.unreadable_attribute(attribute, answer, base)
        } else if self.omits_empty
            && (means_empty(cursor, answer) || (answer.is_unknown() && inner.clears()))
        {
            inner.empty(attribute, answer, base)
        } else {
            inner.value(cursor, answer, base)
        };
        if value.is_null() && attribute.is_block() { attribute.absent() } else { value }
    }

    pub fn value(self, cursor: SchemaCursor, answer: &Value, base: &Value) -> Value {
        // A plan hook sees an unknown as null, and may well hand that back.
        let echoes_unknown = self.phase == Phase::Plan && base.is_unknown() && answer.is_null();
        if answer.is_unknown() || echoes_unknown {
            return self.unanswered(base);
        }
        let kept = self.without_added(cursor, answer, base);
        let answer = kept.as_ref().unwrap_or(answer);
        let is_same = || base.is_wholly_known() && Comparison::ANSWER.matches(cursor, answer, base);
        match cursor.shape {
            Shape::Any
                if self.phase == Phase::Plan && !base.is_unknown() && !base.is_wholly_known() =>
            {
                base.clone()
            }
            Shape::Any if cursor.attribute.contains(Contains::NORMALIZE) && is_same() => {
                base.clone()
            }
            Shape::Any => dynamic::retype(answer, base),
            _ if answer.is_absent() && base.is_absent() => base.clone(),
            _ if answer.is_absent() => answer.clone(),
            Shape::Bool | Shape::Number(_) | Shape::String if is_same() => base.clone(),
            Shape::Bool | Shape::Number(_) | Shape::String => answer.clone(),
            Shape::Object(block) => self.object(block, answer, base),
            Shape::List(_) | Shape::Set(_) | Shape::Map(_) | Shape::Tuple(_) => {
                self.elements(cursor, answer, base)
            }
        }
    }

    fn elements(self, cursor: SchemaCursor, answer: &Value, base: &Value) -> Value {
        let (answers, olds) = (answer.children(), base.children());
        if answers_in_order(cursor, answer, base) {
            return answer.map_children(|index, element| {
                self.value(cursor.child(index), element, &olds[index])
            });
        }
        let element = cursor.child(0);
        let matches = self.pair(cursor, answer, base);

        let mut order: Vec<usize> = (0..answers.len()).collect();
        let are_all_paired = answers.len() == olds.len() && matches.iter().all(Option::is_some);
        if cursor.is_multiset() && (are_all_paired || element.shape.block().is_some()) {
            order.sort_by_key(|&index| matches[index].unwrap_or(usize::MAX));
        }
        answer.with_children(order.into_iter().map(|index| match matches[index] {
            Some(partner) => self.value(cursor.child(index), &answers[index], &olds[partner]),
            None => {
                self.over_nothing().value(cursor.child(index), &answers[index], &Value::UNKNOWN)
            }
        }))
    }

    pub fn comparison(self) -> Comparison {
        let has_habits = self.source != AnswerSource::Handler;
        Comparison { has_habits, empty_is_null: self.omits_empty, ..Comparison::ANSWER }
    }

    pub fn pair(self, collection: SchemaCursor, answer: &Value, base: &Value) -> Partners {
        let mut comparisons = comparisons_for_answer(collection, self.comparison());
        // Where what is left out is empty, it need not match anything, which costs much more.
        if self.clears() {
            comparisons.insert(0, Comparison { unknown_matches_any: false, ..self.comparison() });
        }
        match_children(collection, answer, base, &comparisons)
    }
}
