//! Converts a value to a constraint.

use super::{
    Constraint, Member, Width, convert_primitive,
    primitive::{check_digits, check_precision},
    unify::unify_elements,
};
use crate::value::{
    Fields, MAX_FAULTS, Names, PathRef, Type, Value, ValueError, ValueErrorKind, json,
    split_dynamic, wrap_dynamic,
};

/// The fault of an attribute in an answer that the constraint lacks.
const UNKNOWN_KEY: &str = "the schema has no such attribute; declare it, leave it out of the \
    answer, or set ignore_unknown_keys in the handler block";

/// Where a value comes from, which decides what is forgiven.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rules {
    /// As the engine converts a configuration.
    Engine,
    /// JSON as an engine stores it. Missing attributes get their defaults, unknown ones are
    /// dropped, and widths are not judged, so that an object can always be repaired. What was stored
    /// as `any` may have a type now, and the reverse.
    Stored,
    /// A handler's answer, taken alone. `[x]` is `x` where one object is due, and `[]` is null.
    Answer,
    /// An answer that is laid over another value. What it leaves out becomes unknown.
    Overlay {
        /// Drops attributes that the constraint lacks, which are otherwise a fault.
        ignore_unknown_keys: bool,
    },
}

/// Converts `value`, or gives the first fault.
pub fn convert(value: &Value, to: &Constraint, rules: Rules) -> Result<Value, ValueError> {
    let (value, faults) = convert_leniently(value, to, rules);
    faults.into_iter().next().map_or(Ok(value), Err)
}

/// Converts what it can. Each part with a fault becomes unknown.
pub fn convert_leniently(value: &Value, to: &Constraint, rules: Rules) -> (Value, Vec<ValueError>) {
    Converter { rules, judges_widths: rules != Rules::Stored, faults: Vec::new() }.run(value, to)
}

/// The same, taking a number of any size for one of a width.
pub fn convert_past_widths(
    value: &Value,
    to: &Constraint,
    rules: Rules,
) -> (Value, Vec<ValueError>) {
    Converter { rules, judges_widths: false, faults: Vec::new() }.run(value, to)
}

struct Converter {
    rules: Rules,
    judges_widths: bool,
    faults: Vec<ValueError>,
}

impl Converter {
    fn run(mut self, value: &Value, to: &Constraint) -> (Value, Vec<ValueError>) {
        (self.convert(value, to, &PathRef::Root), self.faults)
    }

    fn fault(&mut self, fault: impl FnOnce() -> ValueError) -> Value {
        if self.faults.len() < MAX_FAULTS {
            self.faults.push(fault());
        }
        Value::UNKNOWN
    }

    fn mismatch(&mut self, value: &Value, due: &str, to: &Constraint, at: &PathRef) -> Value {
        let problem = || format!("is not {due}; use a value of the type {}", to.implied_type());
        self.fault(|| ValueError::about(at, value, problem()))
    }

    fn convert(&mut self, value: &Value, to: &Constraint, at: &PathRef) -> Value {
        let bare = value.bare();
        let converted = match (to, bare) {
            (Constraint::Any, _) => return self.any(value, at),
            (_, Value::Null | Value::Unknown(_)) => return bare.clone(),
            (Constraint::Number(width), _) if !self.judges_widths && *width != Width::Exact => {
                return self.convert(bare, &Constraint::Number(Width::Exact), at);
            }
            // It was `any` when it was stored, or is a block that had `any` inside.
            _ if self.is_stored_dynamic(value, to) => {
                let (ty, content) = split_dynamic(&Type::Dynamic, &self.any(value, at));
                let wrapped = wrap_dynamic(&to.implied_type(), &ty, &content);
                return self.convert(&Value::dynamic(ty, wrapped), to, at);
            }
            (Constraint::Object(names, members), _) => {
                return self.object(bare, to, names, members, at);
            }
            (Constraint::List(element), Value::List(items) | Value::Set(items)) => {
                Value::list(self.items(items, |_| element, at))
            }
            (Constraint::Set(element), Value::List(items) | Value::Set(items)) => {
                Value::set(self.items(items, |_| element, at))
            }
            (Constraint::Tuple(members), Value::List(items)) if members.len() == items.len() => {
                return Value::list(self.items(items, |index| &members[index], at));
            }
            (Constraint::Map(element), Value::Map(fields) | Value::Object(fields)) => {
                let values =
                    fields.iter().map(|(key, v)| self.convert(v, element, &PathRef::Key(at, key)));
                Value::Map(Fields::new(fields.names().clone(), values))
            }
            (Constraint::List(_) | Constraint::Set(_), _) => {
                return self.mismatch(bare, "a list", to, at);
            }
            (Constraint::Tuple(_), _) => {
                return self.mismatch(bare, "a tuple of that length", to, at);
            }
            (Constraint::Map(_), _) => return self.mismatch(bare, "a map", to, at),
            _ => return self.primitive(bare, to, at),
        };
        // Blocks need not agree on a type, so a schema's values are unified later, where they must.
        if matches!(self.rules, Rules::Overlay { .. } | Rules::Stored) || !to.has_any() {
            return converted;
        }
        unify_elements(&converted, &to.implied_type(), self.rules != Rules::Engine, at)
            .unwrap_or_else(|fault| self.fault(|| fault))
    }

    fn items<'c>(
        &mut self,
        items: &[Value],
        constraint: impl Fn(usize) -> &'c Constraint,
        at: &PathRef,
    ) -> Vec<Value> {
        let items = items.iter().enumerate();
        items.map(|(i, item)| self.convert(item, constraint(i), &PathRef::Index(at, i))).collect()
    }

    fn primitive(&mut self, value: &Value, to: &Constraint, at: &PathRef) -> Value {
        match (convert_primitive(value, to), to) {
            (Err(problem), _) => self.fault(|| ValueError::about(at, value, problem)),
            // A float's exact expansion can be that long, and its shortest decimal means the same.
            (Ok(Value::Number(number)), Constraint::Number(width))
                if width.is_float() && !number.survives_the_engine() =>
            {
                Value::Number(width.narrow(&number).unwrap_or(number))
            }
            (Ok(converted), _) => self.storable(converted, at),
        }
    }

    /// `value`, unless it is an answer that the engine would change.
    fn storable(&mut self, value: Value, at: &PathRef) -> Value {
        if matches!(self.rules, Rules::Answer | Rules::Overlay { .. })
            && let Err(fault) = check_precision(&value, at)
        {
            return self.fault(|| fault);
        }
        value
    }

    fn is_stored_dynamic(&self, value: &Value, to: &Constraint) -> bool {
        if self.rules != Rules::Stored {
            return false;
        }
        let Some((ty, _)) = json::stored_dynamic(value) else { return false };
        // `{ type = "string", value = "a" }` is also an ordinary map or object.
        let is_primitive = matches!(ty, Type::Bool | Type::Number | Type::String | Type::Dynamic);
        !(is_primitive && matches!(to, Constraint::Map(_) | Constraint::Object(..)))
    }

    fn any(&mut self, value: &Value, at: &PathRef) -> Value {
        let (ty, content) =
            match json::stored_dynamic(value).filter(|_| self.rules == Rules::Stored) {
                Some((ty, content)) => {
                    let content = self.convert(content, &(&ty).into(), at);
                    (ty, content)
                }
                None => split_dynamic(&Type::Dynamic, value),
            };
        self.storable(Value::dynamic(ty, content), at)
    }

    fn object(
        &mut self,
        value: &Value,
        to: &Constraint,
        names: &Names,
        members: &[Member],
        at: &PathRef,
    ) -> Value {
        let fields = match (value.fields(), value.items()) {
            (Some(fields), _) => fields,
            (_, Some([])) if self.rules != Rules::Engine => return Value::Null,
            (_, Some([only])) if self.rules != Rules::Engine && only.items().is_none() => {
                return self.convert(only, to, at);
            }
            _ => return self.mismatch(value, "one object", to, at),
        };
        if matches!(self.rules, Rules::Answer | Rules::Overlay { ignore_unknown_keys: false }) {
            self.refuse_unknown_keys(fields, names, at);
        }
        let values = names.iter().zip(members).enumerate().map(|(index, (name, member))| {
            let at = PathRef::Attribute(at, name);
            let given = fields.get_near(name, index);
            if let (Some(given), Some(width), Rules::Overlay { .. }) =
                (given, member.digits, self.rules)
                && let Err(fault) =
                    check_digits(given, if self.judges_widths { width } else { Width::Exact }, &at)
            {
                return self.fault(|| fault);
            }
            match (given, self.rules) {
                (Some(given), Rules::Engine) if given.is_null() && !member.default.is_null() => {
                    member.default.clone()
                }
                (Some(given), _)
                    if member.holds_one
                        && given.fields().is_some()
                        && !self.is_stored_dynamic(given, &member.constraint) =>
                {
                    self.convert(&Value::list([given.clone()]), &member.constraint, &at)
                }
                (Some(given), _) => self.convert(given, &member.constraint, &at),
                (None, Rules::Overlay { .. }) => Value::UNKNOWN,
                (None, Rules::Engine) if !member.optional => {
                    self.fault(|| ValueError::new(&at, "this attribute is required; set it"))
                }
                (None, _) => member.default.clone(),
            }
        });
        Value::Object(Fields::new(names.clone(), values))
    }

    fn refuse_unknown_keys(&mut self, fields: &Fields, names: &Names, at: &PathRef) {
        if fields.names() == names {
            return;
        }
        for key in fields.names().iter().filter(|key| names.position(key).is_none()) {
            let fault = || ValueError::new(&PathRef::Attribute(at, key), UNKNOWN_KEY);
            self.fault(|| fault().of_kind(ValueErrorKind::UnknownAttribute));
        }
    }
}
