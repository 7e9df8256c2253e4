//! Stored state from an older schema, or from another type.

use bytes::Bytes;

use super::{Outcome, Session, Target, call::Dispatch, private::Private};
use crate::{
    coerce::{Rules, convert_leniently},
    handler::Method,
    lifecycle::{
        clear_stripped, fill_provider_defaults, normalize_state,
        stored::{apply_renames, fill_missing},
    },
    schema::{Attribute, Block, Contains, Diagnostic, Hook},
    value::{Text, Value},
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
        let (block, mut outcome) = (target.block(), Outcome::default());
        if version != target.schema.version {
            let steps = self.carry_over(&mut outcome, target, version, stored).await;
            return outcome.ending(steps);
        }
        // At its own version, the engine has removed from the state whatever the schema lacks.
        let (_, lost) = apply_renames(block, &stored);
        if !lost.is_empty() {
            let detail = format!(
                "{} was renamed, so the provider must raise the version of {} to {}. Until it does, \
                 engines hide the value that is stored under the old name.",
                lost.join(", "),
                target.name,
                version + 1
            );
            return outcome
                .ending(Err(Diagnostic::error("A renamed attribute can't be read", detail)));
        }
        let (stored, stripped) = clear_stripped(block, &stored);
        outcome.adopt(target, block, &self.with_new_defaults(target, &stored));
        let remedy = format!(
            "To keep the stored one, raise the version of {} before you apply.",
            target.name
        );
        self.leave_to_read(&mut outcome, target, stripped, &remedy);
        outcome
    }

    /// Takes as the state one that the engine has passed on whole.
    async fn carry_over(
        &self,
        outcome: &mut Outcome,
        target: Target<'_>,
        version: u64,
        stored: Value,
    ) -> Result<(), Diagnostic> {
        let (block, versions) = (target.block(), version..target.schema.version);
        let stored = self.run_hook(outcome, Method::Upgrade, target, versions, stored).await?;
        let stored = self.with_new_defaults(target, &apply_renames(block, &stored).0);
        let dialect = self.pipeline.handler().dialect_for(target.kind, target.name, Method::Read);
        // A provider with no code can't convert a value, but the API still has it.
        let (stored, retyped) = match dialect.is_the_api && !target.schema.has(Hook::Upgrade) {
            true => clear_retyped(block, &stored),
            false => (stored, Vec::new()),
        };
        outcome.adopt(target, block, &stored);
        self.leave_to_read(
            outcome,
            target,
            retyped,
            "Don't plan with -refresh=false until it has.",
        );
        Ok(())
    }

    /// Warns that the attributes `names` have lost their values, and tells the next read so.
    fn leave_to_read(&self, outcome: &mut Outcome, target: Target, names: Vec<Text>, remedy: &str) {
        if names.is_empty() {
            return;
        }
        let summary = format!("A stored value of {} was dropped", target.name);
        let detail = format!(
            "The type of {} has changed, so only a read can bring its value back. {remedy}",
            names.join(", ")
        );
        outcome.diagnostics.push(Diagnostic::error(summary, detail).into_warning());
        self.stripped.lock().insert(outcome.state.clone(), names);
    }

    /// `stored`, in which each new attribute has its default from the settings, as it would a
    /// literal one. If such a default fails, the plan says so.
    fn with_new_defaults(&self, target: Target, stored: &Value) -> Value {
        let settings = self.settings.lock().configured.clone();
        let declared = self.pipeline.settings().block();
        fill_missing(
            target.block(),
            stored,
            Contains::PROVIDER_DEFAULT,
            &mut |block, attribute, _| {
                let alone = block.object(|_, other| match other.name == attribute.name {
                    true => other.unset(),
                    false => Value::UNKNOWN,
                });
                let filled = fill_provider_defaults(block, &alone, declared, &settings).ok()?;
                filled.get(&attribute.name).map(Value::without_unknowns)
            },
        )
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
        let mut outcome = Outcome::default();
        let steps =
            self.run_hook(&mut outcome, Method::UpgradeIdentity, target, versions, stored).await;
        let steps = steps
            .map(|stored| outcome.adopt(target, identity, &apply_renames(identity, &stored).0));
        outcome.ending(steps)
    }

    /// `stored`, after the hook for `method` has had it once for each of `versions`.
    async fn run_hook(
        &self,
        outcome: &mut Outcome,
        method: Method,
        target: Target<'_>,
        versions: std::ops::Range<u64>,
        mut stored: Value,
    ) -> Result<Value, Diagnostic> {
        if versions.start > versions.end {
            let detail = format!(
                "{} was stored at version {}, and this release of the provider knows only {}. Use a newer one.",
                target.name, versions.start, versions.end
            );
            return Err(Diagnostic::error("State from a newer provider", detail));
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
                    return Err(failure);
                }
            }
        }
        Ok(stored)
    }

    /// Turns an object of another type into one of `target`.
    pub async fn move_from(&self, target: Target<'_>, source: MoveSource) -> Outcome {
        let mut outcome = Outcome::default();
        let refusal = || {
            let detail = format!(
                "{} takes no object from {}. If that is its old name, list it in renamed_from; \
                 otherwise add the hook move to it.",
                target.name, source.type_name
            );
            Diagnostic::error("The move is not supported", detail)
        };
        let steps = async {
            if target.schema.renamed_from.contains(&source.type_name) {
                outcome.private = source.private.clone();
                return self
                    .carry_over(&mut outcome, target, source.version, source.state.clone())
                    .await;
            }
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

/// `stored` with null for each attribute that no longer fits its type, and their names. One that a
/// read can't give back, or may need, keeps its value, and so its error.
fn clear_retyped(block: &Block, stored: &Value) -> (Value, Vec<Text>) {
    let (_, faults) = convert_leniently(stored, block.constraint(), Rules::Stored);
    let at_fault =
        faults.iter().filter_map(|fault| block.follow(&fault.path).first().map(|step| step.1));
    let can_be_read = |attribute: &&Attribute| {
        let is_scalar = attribute.shape.block().is_none() && attribute.shape.element().is_none();
        let is_name = attribute.identity || attribute.stable && is_scalar || attribute.name == "id";
        !is_name && !attribute.contains(Contains::SECRET | Contains::UNREADABLE)
    };
    let mut names = Vec::from_iter(at_fault.filter(can_be_read).map(|own| own.name.clone()));
    names.dedup();
    let cleared = stored.map_children(|index, value| {
        let is_cleared = stored.fields().is_some_and(|all| names.contains(&all.names()[index]));
        if is_cleared { Value::Null } else { value.clone() }
    });
    (cleared, names)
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
