//! Stored state from an older schema, or from another type.

use bytes::Bytes;

use super::{Outcome, Session, Target, call::Dispatch, private::Private};
use crate::{
    coerce::{Rules, convert_leniently},
    handler::Method,
    lifecycle::{clear_stripped, normalize_state},
    schema::{Attribute, Block, Contains, Diagnostic, Hook, Shape},
    value::{Text, Value, json::stored_dynamic},
};

/// The object that a `moved` block takes from.
#[derive(Clone, Debug)]
pub struct MoveSource {
    /// Its provider: a full address from Terraform, and a bare name from OpenTofu.
    pub provider: Text,
    /// Its type.
    pub type_name: Text,
    /// The version of its schema.
    pub version: u64,
    /// Its state, as the JSON that was stored.
    pub state: Value,
    /// Its private data.
    pub private: Bytes,
}

impl Session {
    /// Brings `stored`, the JSON of a state at `version`, to the current schema.
    pub async fn upgrade(&self, target: Target<'_>, version: u64, stored: Value) -> Outcome {
        let (block, versions) = (target.block(), version..target.schema.version);
        let (stored, stripped) = if version == target.schema.version {
            clear_stripped(block, &stored)
        } else {
            (stored, Vec::new())
        };
        let mut outcome =
            self.upgrade_by(Method::Upgrade, target, block, versions, stored.clone()).await;
        // A new attribute gets its default from the settings, as it would a literal one. If that
        // fails, the plan says so.
        if block.contains(Contains::PROVIDER_DEFAULT)
            && let Ok(filled) = self.with_provider_defaults(target, &outcome.state)
        {
            outcome.state = outcome.state.map_children(|index, value| {
                let is_new = lacks_provider_default(&stored, &block.attributes()[index]);
                if is_new { filled.child(index).without_unknowns() } else { value.clone() }
            });
        }
        if !stripped.is_empty() {
            let summary = format!("The engine dropped a stored value of {}", target.name);
            let detail = format!(
                "The type of {} has changed, as from any to an object, so only a read can bring \
                 its value back. To keep the stored one, raise the version of {} before you apply.",
                stripped.join(", "),
                target.name
            );
            outcome.diagnostics.push(Diagnostic::error(summary, detail).into_warning());
            self.stripped.lock().insert(outcome.state.clone(), stripped);
        }
        outcome
    }

    /// Brings `stored`, the JSON of an identity at `version`, to the current one, which is `identity`.
    pub async fn upgrade_identity(
        &self,
        target: Target<'_>,
        identity: &Block,
        version: u64,
        stored: Value,
    ) -> Outcome {
        let versions = version..target.schema.identity_version;
        self.upgrade_by(Method::UpgradeIdentity, target, identity, versions, stored).await
    }

    async fn upgrade_by(
        &self,
        method: Method,
        target: Target<'_>,
        block: &Block,
        versions: std::ops::Range<u64>,
        mut stored: Value,
    ) -> Outcome {
        let mut outcome = Outcome::default();
        if versions.start > versions.end {
            let detail = format!(
                "{} was stored at version {}, and this release of the provider knows only {}. Use a newer one.",
                target.name, versions.start, versions.end
            );
            return outcome.ending(Err(Diagnostic::error("State from a newer provider", detail)));
        }
        let hook = if method == Method::Upgrade { Hook::Upgrade } else { Hook::UpgradeIdentity };
        // Without the hook there are no steps, and attributes carry over by name.
        let steps = if target.schema.has(hook) { versions } else { 0..0 };
        for from in steps {
            let call = self.dispatch_stored(target, method, from, &stored);
            let finished = call.send(&mut outcome.diagnostics).await;
            match finished.object() {
                Ok(state) => stored = state.clone(),
                Err(_) if finished.is_unsupported() => {}
                Err(mut failure) => {
                    failure.summary =
                        format!("From version {from} to {}, {}", from + 1, failure.summary);
                    return outcome.ending(Err(failure));
                }
            }
        }
        outcome.adopt(target, block, &stored);
        outcome
    }

    /// Turns an object of another type into one of `target`.
    pub async fn move_from(&self, target: Target<'_>, source: MoveSource) -> Outcome {
        let mut outcome = Outcome::default();
        let refusal = || {
            let detail = format!(
                "{} takes no object from {}. Add the hook move to it.",
                target.name, source.type_name
            );
            Diagnostic::error("The move is not supported", detail)
        };
        let steps = async {
            if !target.schema.has(Hook::Move) {
                return Err(refusal());
            }
            let mut private = Private {
                handler: Private::decode(&source.private)?.handler,
                ..Private::default()
            };
            let mut call =
                self.dispatch_stored(target, Method::Move, source.version, &source.state);
            call.params.from_provider = Some(source.provider.clone());
            call.params.from_type = Some(source.type_name.clone());
            call.params.private = private.for_handler();
            let finished = call.send(&mut outcome.diagnostics).await;
            if finished.is_unsupported() {
                return Err(refusal());
            }
            outcome.adopt(target, target.block(), finished.object()?);
            private.keep(finished.answer()?.private.clone());
            outcome.private = private.encode();
            Ok(())
        };
        let steps = steps.await;
        outcome.ending(steps)
    }

    fn dispatch_stored<'a>(
        &'a self,
        target: Target<'a>,
        method: Method,
        version: u64,
        stored: &Value,
    ) -> Dispatch<'a> {
        let mut call = self.dispatch(target, method, &Value::Null);
        // The old schema is gone, and with it the knowledge of which attributes were sensitive.
        if target.block().contains(Contains::SECRET) {
            call.secrets.add_all(stored);
        }
        call.params.prior = Some(call.dialect.numbers.untyped(stored));
        call.params.from_version = Some(version);
        call
    }
}

/// Whether `stored`, an object's JSON, predates a default from the settings in or on `attribute`.
fn lacks_provider_default(stored: &Value, attribute: &Attribute) -> bool {
    if !attribute.contains(Contains::PROVIDER_DEFAULT) {
        return false;
    }
    let Some(value) = stored.get(&attribute.name) else { return true };
    let Some(block) = attribute.shape.block() else { return false };
    let value = stored_dynamic(value).map_or(value, |(_, content)| content);
    // The objects of one collection were all stored under one schema.
    let object = match attribute.shape {
        Shape::Object(_) => value,
        _ => value.child(0),
    };
    !object.is_null()
        && block.attributes().iter().any(|inner| lacks_provider_default(object, inner))
}

impl Outcome {
    /// Takes stored JSON as the state. A null state would make the engine forget the object.
    fn adopt(&mut self, target: Target, block: &Block, stored: &Value) {
        let summary = format!("The stored state of {} does not fit its schema", target.name);
        let (state, faults) = convert_leniently(stored, block.constraint(), Rules::Stored);
        self.diagnostics.extend(faults.iter().map(|fault| target.invalid(&summary, fault)));
        if state.is_null() && !stored.is_null() {
            self.diagnostics.push(Diagnostic::error(summary, "It is not an object."));
        }
        self.state = normalize_state(block, &state.without_unknowns());
    }
}
