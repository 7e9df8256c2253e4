//! What the back end keeps about one object, in the private data that the engine stores.

use super::object::{normalized, part, with_part};
use crate::{
    handler::Call,
    value::{Text, Value},
};

#[derive(Clone, Default)]
pub struct Private {
    /// A mark of the create that made it, which tells it from an object that it replaces.
    pub created: Value,
    /// The parts of its address that the API spells otherwise than the state can.
    spellings: Vec<Value>,
    /// The parts of the address that a rename was to give it, while it is unknown whether it did.
    pub renaming: Value,
}

impl Private {
    pub fn of(call: &Call) -> Private {
        let stored = call.context.backend_private.lock();
        let member = |name| stored.get(name).cloned().unwrap_or_default();
        Private {
            created: member("created"),
            spellings: member("spellings").children().to_vec(),
            renaming: member("renaming"),
        }
    }

    /// Has it stored, whatever becomes of `call`, for the object whose `address` is in `object`.
    pub fn store(&self, call: &Call, address: &[Vec<Text>], object: &Value) {
        let parts = address.iter().map(|names| part(object, names));
        let spellings = Value::list(parts.filter(|part| normalized(part) != **part).cloned());
        let members = [
            ("created", self.created.clone()),
            ("spellings", spellings),
            ("renaming", self.renaming.clone()),
        ];
        let members = Value::object(members.into_iter().filter(|member| !member.1.is_absent()));
        let is_empty = members.children().is_empty();
        *call.context.backend_private.lock() = if is_empty { Value::Null } else { members };
    }

    /// `object`, with its `address` as the API spelled it.
    pub fn as_spelled(&self, address: &[Vec<Text>], object: &Value) -> Value {
        address.iter().fold(object.clone(), |object, names| {
            match self.spellings.iter().find(|own| normalized(own) == *part(&object, names)) {
                Some(spelling) => with_part(&object, names, spelling),
                None => object,
            }
        })
    }
}
