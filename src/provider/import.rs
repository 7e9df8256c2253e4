//! Bringing an existing object under management.

use super::{Outcome, Session, Target, private::Private};
use crate::{
    coerce::{Rules, convert},
    handler::Method,
    lifecycle::{Phase, normalize_state},
    schema::{Contains, Diagnostic, Hook},
    value::{PathRef, Step, Value},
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
        let replacing =
            block.attributes().iter().filter(|attribute| attribute.contains(Contains::REPLACE));
        let mut private =
            Private { unfilled: replacing.map(|a| a.name.clone()).collect(), ..Private::default() };
        let mut state = None;
        if target.schema.has(Hook::Import) {
            let mut call = self.dispatch(target, Method::Import, &Value::Null);
            let base = match by {
                ImportBy::Id(id) => {
                    call.params.id = Some(id.into());
                    block.absent()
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
        outcome.state = normalize_state(block, &state.map_or_else(|| stub(target, by), Ok)?);
        outcome.private = private.encode();
        Ok(())
    }
}

/// An object with nothing but what the user named it by.
fn stub(target: Target, by: &ImportBy) -> Result<Value, Diagnostic> {
    let block = target.block();
    let given = match by {
        ImportBy::Identity(identity) => identity.clone(),
        ImportBy::Id(id) => {
            let identity =
                target.schema.identity().filter(|identity| identity.attributes().len() == 1);
            let name =
                block.attribute("id").or(identity.as_ref().and_then(|i| i.attributes().first()));
            let name = name.map(|attribute| attribute.name.clone()).ok_or_else(|| {
                let detail =
                    "It has no attribute id to put the ID in. Declare one, or add the hook import.";
                Diagnostic::error(format!("{} can't be imported by ID", target.name), detail)
            })?;
            Value::object([(name, Value::string(id))])
        }
    };
    let values = block.attributes().iter().map(|attribute| {
        let Some(value) = given.get(&attribute.name) else { return Ok(attribute.absent()) };
        convert(value, &attribute.shape.constraint(), Rules::Engine).map_err(|fault| {
            target
                .invalid("Invalid import ID", &fault.under(Step::Attribute(attribute.name.clone())))
        })
    });
    let values = values.collect::<Result<Vec<_>, _>>()?;
    Ok(block.object(|index, _| values[index].clone()))
}
