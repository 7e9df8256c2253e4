//! The key `from`, for a property that is answered in another form than it is sent.

use anyhow::Result;

use super::{
    names::snake_case,
    resolved::{JsonType, opening},
    validators::Layers,
};
use crate::value::hcl::{Section, member};

/// The members by which an answered object may be what was sent as a scalar.
const HANDLES: [&str; 6] = ["id", "value", "slug", "login", "name", "key"];

/// How the answer of a property that is also sent is read.
pub enum Reading {
    AsSent,
    /// By this expression.
    From(String),
    /// By this expression at first, though another member may be what users send.
    Ambiguous(String),
    /// It has another structure, and is passed over.
    Never,
}

impl Reading {
    /// `answer` is the schema of the answered member `field`. A doubt becomes a check in `section`.
    pub fn of<'d>(
        sent: &Layers<'d>,
        answer: &Layers<'d>,
        field: &str,
        section: &mut Section,
    ) -> Result<Reading> {
        let (is_like, sent_type) = (sent.is_like(answer), sent.leaf.ty);
        let is_same_sort = sent_type.is_scalar() == answer.leaf.ty.is_scalar();
        let is_free_object = answer.is_loose() && answer.leaf.ty == JsonType::Object;
        if sent.is_loose()
            || (is_like && is_same_sort)
            || (answer.is_loose() && !(is_free_object && is_like))
        {
            return Ok(Reading::AsSent);
        }
        let mut handles = Vec::new();
        for name in HANDLES.into_iter().filter(|_| is_like && sent_type.is_scalar()) {
            let handle = answer.leaf.property(name)?;
            handles.extend(handle.filter(|handle| handle.ty == sent_type).map(|_| name));
        }
        // Of several, the description may say which one is sent.
        let words = snake_case(opening(sent.leaf.description(), 80));
        handles.sort_by_key(|name| !words.split('_').any(|word| word == *name));
        let whole = member("object", field);
        let from = match (handles.first(), &sent.collections[..]) {
            (Some(handle), []) => format!("{whole}.{handle}"),
            (Some(handle), ["list" | "set"]) => {
                format!("{whole} == null ? null : [for item in {whole} : item.{handle}]")
            }
            _ => {
                section.check(
                    "it is answered in another form than it is sent; say with from how to read it",
                );
                return Ok(Reading::Never);
            }
        };
        if handles.len() > 1 {
            section.check(format!(
                "it is answered as an object, so drift isn't seen; if users send its {}, set unreadable = false",
                handles[0]
            ));
            return Ok(Reading::Ambiguous(from));
        }
        section.check(format!("it is answered as an object, whose {} is taken", handles[0]));
        Ok(Reading::From(from))
    }
}
