//! Which parts of a reply carry its meaning.

use std::collections::BTreeSet;

use anyhow::Result;

use super::compare::{Comparer, Difference};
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
    value::{Path, PathRef, Text, Value},
};

/// Fields that say how a provider works, or when, and not what it did.
const INCIDENTAL: [&str; 3] = ["legacy_type_system", "server_capabilities", "renew_at"];

impl Comparer<'_> {
    /// Compares all that came of two calls. Their values must have their shapes.
    pub fn check(
        &mut self,
        subject: &Subject,
        recorded: &RecordedCall,
        live: &RecordedCall,
    ) -> Result<()> {
        let calls = [recorded, live];
        let codes = calls.map(|call| call.error.as_ref().map(|error| error.0.as_str()));
        // An engine does without the calls about schemas that an older provider lacks.
        if subject.is_about_schemas() && codes.contains(&Some("Unimplemented")) {
            return Ok(());
        }
        if codes[0] != codes[1] && !recorded.is_cancelled {
            let words =
                |(code, message): &(Text, Text)| Value::string(&format!("{code}: {message}"));
            self.differ(
                "gRPC error",
                calls.map(|call| call.error.as_ref().map_or(Value::Null, words)),
            );
            return Ok(());
        }
        if !recorded.is_cancelled {
            self.differ("number of replies", calls.map(|call| (call.replies.len() as i64).into()));
        }
        let mut replies = recorded.replies.iter().zip(&live.replies);
        replies
            .try_for_each(|(a, b)| self.reply(subject, (&recorded.request, a), (&live.request, b)))
    }

    fn differ(&mut self, what: &str, sides: [Value; 2]) {
        if sides[0] != sides[1] && !self.ignores(&PathRef::Attribute(&PathRef::Root, what)) {
            self.note(what, sides);
        }
    }

    fn note(&mut self, what: &str, [recorded, live]: [Value; 2]) {
        let path = Path::attribute(what);
        self.differences.push(Difference { path, recorded, live, ..Difference::default() });
    }

    /// Each side is a request and a reply to it.
    fn reply(
        &mut self,
        subject: &Subject,
        recorded: (&Value, &Value),
        live: (&Value, &Value),
    ) -> Result<()> {
        let (a, mut b) = (parts(subject, recorded.1)?, parts(subject, live.1)?);
        if !self.diagnostics(&diagnostics(recorded.1), &diagnostics(live.1)) {
            return Ok(());
        }
        self.differ("requires_replace", [recorded, live].map(replaced));
        let renews = |reply: &Value| Value::Bool(reply.get("renew_at").is_some());
        self.differ("renew_at", [recorded.1, live.1].map(renews));

        // An identity is an addition that an engine can do without.
        b.retain(|part| !part.0.ends_with("identity") || a.iter().any(|other| other.0 == part.0));
        for (name, shape, value) in a.into_iter().rev() {
            let partner = b.iter().rposition(|other| other.0 == name).map(|at| b.remove(at).2);
            let values = (&value, &partner.unwrap_or_default());
            self.part(subject, &name, shape.as_ref(), values, recorded.0);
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
            return self.compare(recorded, live, cursor, &at);
        }
        for (index, child) in recorded.children().iter().enumerate() {
            let mut cursor = cursor.child(recorded, index);
            if subject.type_name.0 == Some(Kind::Ephemeral)
                && field(request, "config").child(index) != child
            {
                (cursor.is_secret, cursor.is_computed) = (true, true);
            }
            let at = PathRef::Root.child(recorded, index);
            self.compare(child, live.child(index), cursor, &at);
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
            self.note("errors", [recorded, live].map(words));
            return false;
        }
        let is_masked = a
            .contains(&|summary| summary.as_str().is_some_and(|text| text.contains("(sensitive)")));
        let trial = self.trial(&a, &b, MessageCursor::root(&Shape::Any), &PathRef::Root);
        if recorded.len() != live.len() || !(trial.is_some() || is_masked) {
            self.differ("diagnostics", [recorded, live].map(words));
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
