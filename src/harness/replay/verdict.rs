//! Which parts of a reply carry its meaning.

use std::collections::BTreeSet;

use anyhow::Result;

use super::compare::{Comparer, Difference, Findings};
use crate::{
    harness::{
        cursor::MessageCursor,
        fields::{field, split_path},
        recording::{
            format::RecordedCall,
            subject::{Part, Subject},
        },
    },
    schema::{Kind, Shape},
    value::{Path, PathRef, Value},
};

/// Fields that say how a provider works, or when, and not what it did.
const INCIDENTAL: [&str; 3] = ["legacy_type_system", "server_capabilities", "renew_at"];

/// Compares all that came of two calls. Their values must have their shapes.
pub fn check(
    comparer: &Comparer,
    subject: &Subject,
    recorded: &RecordedCall,
    live: &RecordedCall,
) -> Result<Findings> {
    let mut verdict = Verdict { comparer, found: Findings::default() };
    let code = |call: &RecordedCall| call.error.as_ref().map(|error| error.0.clone());
    let is_unimplemented =
        |call: &RecordedCall| code(call).is_some_and(|code| code == "Unimplemented");
    // An engine does without the calls about schemas that an older provider lacks.
    if subject.is_about_schemas() && (is_unimplemented(recorded) || is_unimplemented(live)) {
        return Ok(verdict.found);
    }
    if code(recorded) != code(live) && !recorded.is_cancelled {
        let words = |call: &RecordedCall| {
            call.error
                .as_ref()
                .map_or(Value::Null, |(code, message)| Value::string(&format!("{code}: {message}")))
        };
        verdict.differ("gRPC error", words(recorded), words(live));
        return Ok(verdict.found);
    }
    if recorded.replies.len() != live.replies.len() && !recorded.is_cancelled {
        let count = |call: &RecordedCall| Value::from(call.replies.len() as i64);
        verdict.differ("number of replies", count(recorded), count(live));
    }
    for (a, b) in recorded.replies.iter().zip(&live.replies) {
        verdict.reply(subject, (&recorded.request, a), (&live.request, b))?;
    }
    Ok(verdict.found)
}

struct Verdict<'a> {
    comparer: &'a Comparer<'a>,
    found: Findings,
}

impl Verdict<'_> {
    fn differ(&mut self, what: &str, recorded: Value, live: Value) {
        if recorded != live && !self.comparer.ignores(&PathRef::Attribute(&PathRef::Root, what)) {
            self.note(what, recorded, live);
        }
    }

    fn note(&mut self, what: &str, recorded: Value, live: Value) {
        let path = Path::attribute(what);
        self.found.differences.push(Difference { path, recorded, live, ..Difference::default() });
    }

    /// Each side is a request and a reply to it.
    fn reply(
        &mut self,
        subject: &Subject,
        recorded: (&Value, &Value),
        live: (&Value, &Value),
    ) -> Result<()> {
        let (mut a, mut b) = (parts(subject, recorded.1)?, parts(subject, live.1)?);
        if !self.diagnostics(&diagnostics(recorded.1), &diagnostics(live.1)) {
            return Ok(());
        }
        self.differ("requires_replace", replaced(recorded), replaced(live));
        let renews = |reply: &Value| Value::Bool(reply.get("renew_at").is_some());
        self.differ("renew_at", renews(recorded.1), renews(live.1));

        // An identity is an addition that an engine can do without.
        b.retain(|part| !part.0.ends_with("identity") || a.iter().any(|other| other.0 == part.0));
        while let Some((name, shape, value)) = a.pop() {
            let partner =
                b.iter().rposition(|other| other.0 == name).map(|index| b.remove(index).2);
            self.part(
                subject,
                &name,
                shape.as_ref(),
                (&value, &partner.unwrap_or_default()),
                recorded.0,
            );
        }
        for (name, shape, value) in b {
            self.part(subject, &name, shape.as_ref(), (&Value::Null, &value), recorded.0);
        }
        Ok(())
    }

    fn part(
        &mut self,
        subject: &Subject,
        name: &str,
        shape: Option<&Shape>,
        (recorded, live): (&Value, &Value),
        request: &Value,
    ) {
        let cursor = MessageCursor::root(shape.unwrap_or(&Shape::Any));
        let is_object = shape.is_some() && subject.type_name.0.is_some();
        if !is_object || recorded.is_null() != live.is_null() {
            let at = PathRef::Attribute(&PathRef::Root, name);
            return self.comparer.compare(recorded, live, cursor, &at, &mut self.found);
        }
        for (index, child) in recorded.children().iter().enumerate() {
            let mut cursor = cursor.child(recorded, index);
            if subject.type_name.0 == Some(Kind::Ephemeral)
                && field(request, "config").child(index) != child
            {
                (cursor.is_secret, cursor.is_computed) = (true, true);
            }
            let at = PathRef::Root.child(recorded, index);
            self.comparer.compare(child, live.child(index), cursor, &at, &mut self.found);
        }
    }

    /// Compares what the errors are called, and how many warnings there are. Details are wording.
    ///
    /// Says whether both calls failed or neither did, without which the rest says nothing more.
    fn diagnostics(&mut self, recorded: &[Value], live: &[Value]) -> bool {
        let is_error =
            |diagnostic: &&Value| field(diagnostic, "severity").as_str() != Some("WARNING");
        let summaries = |all: &[Value]| {
            let mut summaries: Vec<Value> =
                all.iter().filter(is_error).map(|error| field(error, "summary").clone()).collect();
            summaries.sort();
            Value::list(summaries)
        };
        let words = |all: &[Value]| {
            let text = |d: &Value, name| field(d, name).as_str().unwrap_or_default().to_owned();
            let line =
                |d: &Value| ["severity", "summary", "detail"].map(|name| text(d, name)).join(": ");
            Value::list(all.iter().map(|d| Value::string(line(d).trim_end_matches([':', ' ']))))
        };
        let (a, b) = (summaries(recorded), summaries(live));
        if a.is_empty_collection() != b.is_empty_collection() {
            self.note("errors", words(recorded), words(live));
            return false;
        }
        let mut trial = Findings::default();
        let is_masked = a
            .contains(&|summary| summary.as_str().is_some_and(|text| text.contains("(sensitive)")));
        self.comparer.compare(&a, &b, MessageCursor::root(&Shape::Any), &PathRef::Root, &mut trial);
        if recorded.len() != live.len() || !(trial.differences.is_empty() || is_masked) {
            self.differ("diagnostics", words(recorded), words(live));
        }
        true
    }
}

/// The diagnostics of a reply, wherever its kind keeps them.
pub fn diagnostics(reply: &Value) -> Vec<Value> {
    let listed = [
        field(reply, "diagnostics"),
        field(reply, "diagnostic"),
        field(field(reply, "completed"), "diagnostics"),
    ];
    let of_function = reply.get("error").map(|error| {
        Value::object([
            ("severity", Value::string("ERROR")),
            ("detail", field(error, "text").clone()),
        ])
    });
    listed.into_iter().flat_map(Value::children).cloned().chain(of_function).collect()
}

/// The fields to compare as values, each with its shape if it is a value of the engine.
fn parts(subject: &Subject, reply: &Value) -> Result<Vec<(String, Option<Shape>, Value)>> {
    const JUDGED_APART: [&str; 5] =
        ["diagnostics", "diagnostic", "completed", "error", "requires_replace"];
    let mut parts = Vec::new();
    subject.map(&subject.method.reply(), reply, &mut |name, part, value| {
        match part {
            Part::Value(shape) => parts.push((name.to_owned(), Some(shape), value.clone())),
            Part::Other if !INCIDENTAL.contains(&name) && !JUDGED_APART.contains(&name) => {
                parts.push((name.to_owned(), None, value.clone()));
            }
            _ => {}
        }
        Ok(Value::Null)
    })?;
    Ok(parts)
}

/// The attributes that make a plan a replacement. An engine counts only those that change.
fn replaced((request, reply): (&Value, &Value)) -> Value {
    let (prior, planned) = (field(request, "prior_state"), field(reply, "planned_state"));
    let paths = field(reply, "requires_replace").children().iter().filter_map(Value::as_str);
    let names: BTreeSet<&str> = paths.map(|path| split_path(path).0).collect();
    let counts = |name: &&str| {
        !prior.is_null() && !planned.is_null() && prior.get(name) != planned.get(name)
    };
    Value::list(names.into_iter().filter(counts).map(Value::string))
}
