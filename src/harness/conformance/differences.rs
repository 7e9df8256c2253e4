//! How two accounts of one object differ.

use crate::value::{PathRef, Value, ValueError};

/// `faults`, with `problem` as the words for each that sets two values side by side.
///
/// Their own words have a remedy for a terrashim handler, whose faults never get this far.
pub fn reworded(mut faults: Vec<ValueError>, problem: &str) -> Vec<ValueError> {
    for fault in faults.iter_mut().filter(|fault| fault.values.len() == 2) {
        fault.problem = problem.into();
    }
    faults
}

/// The innermost part that differs, in each attribute whose index `counts`.
pub fn changes(
    before: &Value,
    after: &Value,
    problem: &str,
    mut counts: impl FnMut(usize) -> bool,
) -> Vec<ValueError> {
    fn innermost(a: &Value, b: &Value, at: &PathRef, problem: &str) -> ValueError {
        let is_alike = match (a, b) {
            (Value::Object(a), Value::Object(b)) | (Value::Map(a), Value::Map(b)) => {
                a.names() == b.names()
            }
            _ => false,
        };
        let pairs = a.children().iter().zip(b.children()).enumerate();
        match pairs
            .filter(|(_, (a, b))| is_alike && a != b)
            .min_by_key(|(_, (_, b))| b.is_unknown())
        {
            Some((index, (x, y))) => innermost(x, y, &at.child(a, index), problem),
            None => ValueError::new(at, problem).showing(a).showing(b),
        }
    }
    let pairs = before.children().iter().zip(after.children()).enumerate();
    let pairs = pairs.filter(|(index, (a, b))| a != b && counts(*index));
    pairs.map(|(at, (a, b))| innermost(a, b, &PathRef::Root.child(before, at), problem)).collect()
}

/// Whether two values disagree where both say something. An import need not fill in everything.
pub fn contradict(a: &Value, b: &Value) -> bool {
    match (a, b) {
        _ if a == b || a.is_absent() || b.is_absent() => false,
        _ if a.children().is_empty() || a.children().len() != b.children().len() => true,
        (Value::Set(a), Value::Set(b)) => a.iter().any(|a| b.iter().all(|b| contradict(a, b))),
        _ => a.children().iter().zip(b.children()).any(|(a, b)| contradict(a, b)),
    }
}
