//! Lays a handler's answer over the plan or the prior state.

use super::{dynamic, likeness::Likeness, pairing, rounding, site::Site};
use crate::{
    coerce::{Rules, convert_leniently},
    schema::{Attribute, Block, Shape},
    value::{Value, ValueError},
};

/// What an answer is laid over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    /// The prior state.
    Read,
    /// A plan, which the answer completes.
    Apply,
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

/// Converts `answer` and lays it over `beneath`, keeping every value whose meaning it doesn't change.
pub fn reconcile(
    block: &Block,
    beneath: &Value,
    answer: &Value,
    occasion: Occasion,
    ignore_unknown_keys: bool,
) -> Reconciled {
    let (answer, rounded) = rounding::restore(block, beneath, answer, occasion != Occasion::Read);
    let (answer, mut faults) =
        convert_leniently(&answer, block.constraint(), Rules::Overlay { ignore_unknown_keys });
    for fault in faults.iter_mut().filter(|fault| fault.values.iter().any(rounding::looks_rounded))
    {
        fault.problem = format!("{}. Perhaps {}", fault.problem, rounding::REMEDY);
    }
    let overlay = Overlay { occasion, is_frozen: false };
    let value = match answer {
        Value::Object(_) => overlay.object(block, &answer, beneath),
        _ => overlay.unanswered(beneath),
    };
    Reconciled { value, faults, rounded }
}

#[derive(Clone, Copy)]
struct Overlay {
    occasion: Occasion,
    /// Inside a multiset that is planned as its whole prior value, which leaves no room for a
    /// computed value to change. The next read brings the change.
    is_frozen: bool,
}

impl Overlay {
    /// For a part of the answer that has nothing beneath it, and so is taken as it is.
    const NEW: Overlay = Overlay { occasion: Occasion::Read, is_frozen: false };

    fn element(self, site: Site, answer: &Value, beneath: Option<&Value>) -> Value {
        match beneath {
            Some(beneath) => self.value(site, answer, beneath),
            None => Overlay::NEW.value(site, answer, &Value::UNKNOWN),
        }
    }

    fn unanswered(self, beneath: &Value) -> Value {
        if self.occasion == Occasion::Plan { beneath.clone() } else { beneath.without_unknowns() }
    }

    fn object(self, block: &Block, answer: &Value, beneath: &Value) -> Value {
        let is_new = !matches!(beneath, Value::Object(_));
        block.object(|index, attribute| match answer.child(index) {
            _ if attribute.write_only => Value::Null,
            left_out if is_new && left_out.is_unknown() => {
                attribute.default().cloned().unwrap_or_else(|| attribute.absent())
            }
            answer if is_new => Overlay::NEW.attribute(attribute, answer, &Value::UNKNOWN),
            answer => self.attribute(attribute, answer, beneath.child(index)),
        })
    }

    fn attribute(self, attribute: &Attribute, answer: &Value, beneath: &Value) -> Value {
        let site = Site::of(attribute);
        let may_vary = attribute.is_handler_computed() && !attribute.stable;
        if attribute.internal || (self.is_frozen && may_vary) {
            return self.unanswered(beneath);
        }
        let is_frozen = self.is_frozen
            || (self.occasion == Occasion::Apply
                && site.is_multiset()
                && attribute.shape.block().is_some()
                && beneath.is_wholly_known());
        let value = Overlay { is_frozen, ..self }.value(site, answer, beneath);
        if value.is_null() && attribute.is_block() { attribute.absent() } else { value }
    }

    fn value(self, site: Site, answer: &Value, beneath: &Value) -> Value {
        // A plan hook sees an unknown as null, and may well hand that back.
        let echoes_unknown =
            self.occasion == Occasion::Plan && beneath.is_unknown() && answer.is_null();
        if answer.is_unknown() || echoes_unknown {
            return self.unanswered(beneath);
        }
        match site.shape {
            Shape::Any
                if self.occasion == Occasion::Plan
                    && !beneath.is_unknown()
                    && !beneath.is_wholly_known() =>
            {
                beneath.clone()
            }
            Shape::Any => dynamic::retype(answer, beneath),
            _ if answer.is_absent() && beneath.is_absent() => beneath.clone(),
            _ if answer.is_absent() => answer.clone(),
            Shape::Bool | Shape::Number(_) | Shape::String => {
                let is_same =
                    !beneath.is_unknown() && Likeness::ANSWER.matches(site, answer, beneath);
                if is_same { beneath } else { answer }.clone()
            }
            Shape::Object(block) => self.object(block, answer, beneath),
            Shape::Map(_) => answer.map_children(|index, element| {
                let key = answer.fields().map_or("", |fields| &fields.names()[index]);
                let same_key = beneath.fields().and_then(|fields| fields.get_near(key, index));
                self.element(site.child(index), element, same_key)
            }),
            Shape::List(_) | Shape::Set(_) | Shape::Tuple(_) => {
                self.elements(site, answer, beneath)
            }
        }
    }

    fn elements(self, site: Site, answer: &Value, beneath: &Value) -> Value {
        let (answers, olds, key) = (answer.children(), beneath.children(), site.key());
        if !site.is_unordered() && key.is_empty() && answers.len() == olds.len() {
            return answer.map_children(|index, element| {
                self.value(site.child(index), element, &olds[index])
            });
        }
        let element = site.child(0);
        let has_settable = element.shape.block().is_some_and(|block| {
            site.attribute.is_settable() && block.attributes().iter().any(Attribute::is_settable)
        });
        // What agrees in its computed values too is paired first, so that twins keep their own.
        let by_settable = Likeness { settable_only: true, ..Likeness::ANSWER };
        let likenesses = [Likeness::ANSWER, by_settable];
        let likenesses = &likenesses[..if has_settable && key.is_empty() { 2 } else { 1 }];
        let partners = pairing::pair(element, &key, answers, olds, likenesses);

        let mut order: Vec<usize> = (0..answers.len()).collect();
        let are_all_paired = answers.len() == olds.len() && partners.iter().all(Option::is_some);
        if site.is_multiset() && (are_all_paired || element.shape.block().is_some()) {
            order.sort_by_key(|&index| partners[index].unwrap_or(usize::MAX));
        }
        answer.with_children(order.into_iter().map(|index| {
            let partner = partners[index].map(|partner| &olds[partner]);
            self.element(site.child(index), &answers[index], partner)
        }))
    }
}
