//! Work that every turn of a loop would repeat, done once.

use std::{
    collections::{HashMap, HashSet},
    ptr,
};

use super::{
    evaluate::{Evaluation, Result},
    marked::Marked,
    operators::canonical,
    term::{Form, Term},
};
use crate::value::Value;

/// What one evaluation has kept, by the term that it came from.
#[derive(Default)]
pub struct Repeated {
    /// It is `None` for a term that reads a variable of the loops around it.
    values: HashMap<*const Term, Option<Marked>>,
    /// The list that `contains` searched last, with its elements once it has come twice.
    searched: HashMap<*const Term, (Value, Option<HashSet<Value>>)>,
}

impl Evaluation<'_> {
    /// Runs `compute`, unless an earlier turn has, and `term` is the same in every turn.
    pub fn once_per_loop(
        &mut self,
        term: &Term,
        compute: impl FnOnce(&mut Self) -> Result<Marked>,
    ) -> Result<Marked> {
        if self.locals.is_empty() {
            return compute(self);
        }
        if let Some(kept) = self.repeated.values.get(&ptr::from_ref(term)) {
            return kept.clone().map_or_else(|| compute(self), Ok);
        }
        let value = compute(self)?;
        let kept = (!reads_locals(term, self.locals.len())).then(|| value.clone());
        self.repeated.values.insert(term, kept);
        Ok(value)
    }
}

impl Repeated {
    /// Whether `list` has `wanted`, if `call` has searched this very list before.
    pub fn search(&mut self, call: &Term, list: &Value, wanted: &Value) -> Option<bool> {
        let items = list.items()?;
        let (last, index) = self.searched.entry(call).or_default();
        if !last.items().is_some_and(|last| ptr::eq(last, items)) {
            (*last, *index) = (list.clone(), None);
            return None;
        }
        if index.is_none() && list.is_wholly_known() {
            *index = Some(items.iter().map(canonical).collect());
        }
        let is_plain = !wanted.is_null() && wanted.is_wholly_known();
        Some(index.as_ref().filter(|_| is_plain)?.contains(&canonical(wanted)))
    }
}

/// Whether `term` reads one of the first `count` loop variables.
fn reads_locals(term: &Term, count: usize) -> bool {
    matches!(term.form, Form::Local(index) if index < count)
        || term.children().into_iter().any(|inner| reads_locals(inner, count))
}
