//! The type that a call is about.

use crate::{
    schema::{Block, Diagnostic, Kind, Schema},
    value::{Path, Text, Value, ValueError, msgpack::Fractions},
};

/// A declared type, or the provider's own settings.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    /// Its kind. The settings have none.
    pub kind: Option<Kind>,
    /// Its full name.
    pub name: &'a Text,
    /// Its schema.
    pub schema: &'a Schema,
}

impl<'a> Target<'a> {
    /// Its attributes.
    pub fn block(self) -> &'a Block {
        &self.schema.block
    }

    /// `config` as an object. An action or a list with no `config` block comes with null.
    pub(super) fn arguments(self, config: &Value) -> Value {
        let has_config_block = matches!(self.kind, Some(Kind::Action | Kind::List));
        if has_config_block && config.is_null() { self.block().absent() } else { config.clone() }
    }

    /// An error for a fault in one of its objects, which shows no sensitive or ephemeral value.
    pub fn invalid(self, summary: &str, fault: &ValueError) -> Diagnostic {
        if self.kind != Some(Kind::Ephemeral) {
            return Diagnostic::invalid(summary, fault, self.block());
        }
        let path: Path = fault.path.steps().iter().take(1).cloned().collect();
        let problem = fault.render(|_| "(ephemeral value)".into());
        Diagnostic::invalid(
            summary,
            &ValueError { path, problem, values: Vec::new(), kind: fault.kind },
            self.block(),
        )
    }

    /// The identity of a resource whose state or plan is `object`, if it has one that is known.
    pub fn identity_of(self, object: &Value) -> Option<(Block, Value)> {
        let block = self.schema.identity()?;
        let identity = block.pick(object);
        let is_usable =
            identity.is_wholly_known() && !identity.children().iter().all(Value::is_null);
        is_usable.then_some((block, identity))
    }

    /// Encodes the state of an object that exists, so it can't fail.
    ///
    /// An attribute that can't be sent takes its value in `fallback`, with an error.
    pub fn encode_surviving(
        self,
        state: &Value,
        fallback: &Value,
        fractions: Fractions,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Vec<u8> {
        let (block, mut state) = (self.block(), state.clone());
        let mut untried: Vec<usize> = (0..block.attributes().len()).collect();
        loop {
            let fault = match block.encode_as(&state, fractions) {
                Ok(encoded) => return encoded,
                Err(fault) => fault,
            };
            diagnostics.push(self.invalid("Part of the handler's answer can't be stored", &fault));
            untried.retain(|&index| state.child(index) != fallback.child(index));
            let named = fault.path.steps().first().and_then(|step| state.position(step));
            let largest =
                || untried.iter().copied().max_by_key(|&index| weight(state.child(index)));
            let Some(culprit) = named.filter(|index| untried.contains(index)).or_else(largest)
            else {
                return block.encode_as(fallback, fractions).unwrap_or_default();
            };
            state = state.map_children(|i, value| {
                if i == culprit { fallback.child(i) } else { value }.clone()
            });
        }
    }
}

/// Roughly the encoded size.
fn weight(value: &Value) -> usize {
    let number = value.as_number().map(|number| number.to_string().len());
    let keys = value.fields().map(|fields| fields.names().iter().map(Text::len).sum());
    let own = value.as_str().map(str::len).or(number).or(keys).unwrap_or(0);
    1 + own + value.children().iter().map(weight).sum::<usize>()
}
