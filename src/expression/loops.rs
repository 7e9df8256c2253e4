//! Computes `for` in its three forms, and splats. What every turn would repeat is done once.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    ptr,
};

use super::{
    error::ErrorKind,
    evaluate::{Evaluation, Result, has_unknown_outline},
    marked::Marked,
    operators::canonical,
    term::{Form, Loop, Output, Term},
};
use crate::value::{Text, Value};

/// What a loop makes of one element.
enum Turn {
    Skipped,
    Unknown,
    /// A key, which only an object needs, and a value.
    Gave(Text, Marked),
}

impl Evaluation<'_> {
    pub fn run_loop(&mut self, each: &Loop) -> Result<Marked> {
        let mut collection = self.value(&each.collection)?;
        let mut is_sensitive = collection.is_wholly_sensitive();
        match (collection.value.bare(), &each.output) {
            (value, _) if has_unknown_outline(value) => {
                return Ok(Marked::new(Value::UNKNOWN, is_sensitive));
            }
            (Value::List(_) | Value::Set(_), _) | (Value::Null, Output::Splat) => {}
            (_, Output::Splat) => collection = Marked::list(vec![collection]),
            (Value::Map(_) | Value::Object(_), _) => {}
            (Value::Null, _) => return Ok(collection),
            (other, _) => {
                return Err(self.wrong(&each.collection, other, "for needs a collection"));
            }
        }
        let mut turns = Vec::new();
        for (index, element) in collection.children().enumerate() {
            self.budget.take_turn().map_err(|limit| self.exceeded(&each.collection, limit))?;
            let key = match collection.value.bare() {
                Value::Set(_) => element.clone(),
                other => {
                    let name = other.fields().map(|fields| fields.names()[index].clone());
                    let key = name.map_or(Value::Number((index as u64).into()), Value::String);
                    Marked::new(key, collection.is_wholly_sensitive())
                }
            };
            self.locals.extend([key, element]);
            let turn = self.turn(each, &mut is_sensitive);
            self.locals.truncate(self.locals.len() - 2);
            match turn? {
                Turn::Skipped => {}
                Turn::Unknown => return Ok(Marked::new(Value::UNKNOWN, is_sensitive)),
                Turn::Gave(key, value) => turns.push((key, value)),
            }
        }
        Ok(self.gather(each, turns)?.sensitive_if(is_sensitive))
    }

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

    /// A sensitive condition or key makes all of the loop's result sensitive.
    fn turn(&mut self, each: &Loop, is_sensitive: &mut bool) -> Result<Turn> {
        let (is_taken, by_secret) = match &each.condition {
            Some(condition) => self.condition(condition)?,
            None => (Some(true), false),
        };
        *is_sensitive |= by_secret;
        let (key, by_secret) = match (is_taken, &each.output) {
            (None, _) => return Ok(Turn::Unknown),
            (Some(false), _) => return Ok(Turn::Skipped),
            (Some(true), Output::Object { key, .. }) => self.key(key)?,
            (Some(true), _) => (Some(Text::default()), false),
        };
        *is_sensitive |= by_secret;
        let Some(key) = key else { return Ok(Turn::Unknown) };
        Ok(Turn::Gave(key, self.element(&each.element)?))
    }

    fn gather(&mut self, each: &Loop, turns: Vec<(Text, Marked)>) -> Result<Marked> {
        let (key_term, groups) = match &each.output {
            Output::Object { key, groups } => (key, *groups),
            Output::Text => {
                return self.join(turns.into_iter().map(|turn| (&each.element, turn.1)).collect());
            }
            _ => return Ok(Marked::list(turns.into_iter().map(|turn| turn.1).collect())),
        };
        let mut by_key: BTreeMap<Text, Vec<Marked>> = BTreeMap::new();
        for (key, value) in turns {
            by_key.entry(key).or_default().push(value);
        }
        if !groups && by_key.values().any(|group| group.len() > 1) {
            let message =
                "two elements give the same key; to group them, write ... after the value";
            return Err(self.written.error(ErrorKind::WrongValue, key_term.span.start, message));
        }
        let member = |mut group: Vec<_>| if groups { Marked::list(group) } else { group.remove(0) };
        Ok(Marked::object(by_key.into_iter().map(|(key, group)| (key, member(group)))))
    }
}

/// What one evaluation has kept, by the term that it came from.
#[derive(Default)]
pub struct Repeated {
    /// It is `None` for a term that reads a variable of the loops around it.
    values: HashMap<*const Term, Option<Marked>>,
    /// The list that `contains` searched last, with its elements once it has come twice.
    searched: HashMap<*const Term, (Value, Option<HashSet<Value>>)>,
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
