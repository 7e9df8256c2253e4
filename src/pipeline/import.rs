//! Bringing an existing object under management.

use std::slice;

use super::{Outcome, Session, Target, private::Private};
use crate::{
    coerce::{Rules, convert},
    handler::Method,
    lifecycle::{Phase, normalize_state},
    schema::{Block, Contains, Diagnostic, Hook, ImportId, Shape},
    value::{Fields, PathRef, Step, Text, Value, ValueError},
};

/// What the user names the object by.
#[derive(Clone, Debug)]
pub enum ImportBy {
    /// The text of an ID.
    Id(String),
    /// An object of the resource's identity attributes.
    Identity(Value),
}

impl Session {
    /// Makes the stub that the engine then has `read` fill in.
    pub async fn import(&self, target: Target<'_>, by: &ImportBy) -> Outcome {
        let mut outcome = Outcome::default();
        let steps = self.import_into(&mut outcome, target, by).await;
        outcome.ending(steps)
    }

    async fn import_into(
        &self,
        outcome: &mut Outcome,
        target: Target<'_>,
        by: &ImportBy,
    ) -> Result<(), Diagnostic> {
        self.require_settings(&format!("{} can't be imported yet", target.name))?;
        let block = target.block();
        if target.schema.import_id == Some(ImportId::Refused) {
            let detail = "Its provider says so, with import_id = null. Create it anew instead.";
            return Err(Diagnostic::error(format!("{} can't be imported", target.name), detail));
        }
        let attributes = block.attributes().iter();
        let unfilled =
            attributes.filter(|own| own.contains(Contains::REPLACE | Contains::UNREADABLE));
        let has_habits = block.contains(Contains::IGNORE_ADDED | Contains::UNREADABLE);
        let mut private = Private {
            unfilled: unfilled.map(|attribute| attribute.name.clone()).collect(),
            is_stub: has_habits || target.schema.omits_empty == Some(true),
            is_imported: has_habits,
            ..Private::default()
        };
        let mut state = None;
        if target.schema.has(Hook::Import) {
            let mut call = self.dispatch(target, Method::Import, &Value::Null);
            let base = match by {
                ImportBy::Id(id) => {
                    call.params.id = Some(id.into());
                    // The hook may know forms of its own.
                    let declared =
                        target.schema.import_id.as_ref().and_then(|_| stub(target, by).ok());
                    declared.unwrap_or_else(|| block.absent())
                }
                ImportBy::Identity(identity) => {
                    let (stub, numbers) = (stub(target, by)?, call.dialect.numbers);
                    let converted = target
                        .schema
                        .identity()
                        .map(|b| b.to_handler(identity, numbers, &PathRef::Root));
                    call.params.identity = converted
                        .transpose()
                        .map_err(|f| target.invalid("Invalid identity", &f))?;
                    stub
                }
            };
            let finished = call.send(&mut outcome.diagnostics).await;
            if !finished.is_unsupported() {
                if finished.state()?.is_null() {
                    let detail =
                        format!("The import handler of {} found no such object.", target.name);
                    return Err(Diagnostic::error(
                        "Cannot import non-existent remote object",
                        detail,
                    ));
                }
                state = Some(finished.merge_answer(
                    &base,
                    finished.object()?,
                    Phase::Read,
                    &mut outcome.diagnostics,
                ));
                private.keep(finished.answer()?.private.clone());
            }
        }
        let state = normalize_state(block, &state.map_or_else(|| stub(target, by), Ok)?);
        // The read may need to know, say, which project to look in.
        outcome.state = self.with_provider_defaults(target, &state)?.without_unknowns();
        outcome.private = private.encode();
        Ok(())
    }
}

/// An object with nothing but what the user named it by.
fn stub(target: Target, by: &ImportBy) -> Result<Value, Diagnostic> {
    let (block, form) = (target.block(), target.schema.import_form());
    let stub = match by {
        ImportBy::Identity(identity) => {
            let parts = identity.fields().into_iter().flat_map(Fields::iter);
            with_parts(
                block,
                &Vec::from_iter(parts.map(|(name, part)| (slice::from_ref(name), part.clone()))),
            )
        }
        ImportBy::Id(id) => {
            let form = form.as_ref().ok_or_else(|| {
                let detail = "It has no attribute id to put the ID in. Declare one, or add \
                    import_id or the hook import.";
                Diagnostic::error(format!("{} can't be imported by ID", target.name), detail)
            })?;
            let parts = form.split(id).ok_or_else(|| {
                let form = form.form().unwrap_or_default();
                let detail =
                    format!("{id:?} is not the ID of a {}; write it as {form}", target.name);
                Diagnostic::error("Invalid import ID", detail)
            })?;
            with_parts(
                block,
                &Vec::from_iter(parts.into_iter().map(|(path, text)| (path, Value::string(&text)))),
            )
        }
    };
    stub.map_err(|mut fault| {
        if let (ImportBy::Id(_), Some(form)) =
            (by, target.schema.import_id.as_ref().and_then(ImportId::form))
        {
            fault.problem = format!("{}. The ID has the form {form}", fault.problem);
        }
        target.invalid("Invalid import ID", &fault)
    })
}

/// An object of `block` that has each of `parts` where its names lead.
fn with_parts(block: &Block, parts: &[(&[Text], Value)]) -> Result<Value, ValueError> {
    let values = block.attributes().iter().map(|attribute| {
        let own = parts.iter().filter_map(|(path, value)| {
            Some((path.strip_prefix(slice::from_ref(&attribute.name))?, value.clone()))
        });
        let value = match (&own.collect::<Vec<_>>()[..], &attribute.shape) {
            ([], _) => Ok(attribute.absent()),
            (inner @ [([_, ..], _), ..], Shape::Object(block)) => with_parts(block, inner),
            ([(_, value), ..], shape) => convert(value, &shape.constraint(), Rules::Engine),
        };
        value.map_err(|fault| fault.under(Step::Attribute(attribute.name.clone())))
    });
    let values = values.collect::<Result<Vec<_>, _>>()?;
    Ok(block.object(|index, _| values[index].clone()))
}
