//! What one call knows of its object: the state, the plan, and the answers so far.

use super::{
    bindings::{Bindings, Result},
    caller::Caller,
    declared::RestType,
    identity::{is_blank, is_same},
    merge::with_write_only,
    private::Private,
};
use crate::{
    expression::Marked,
    handler::{Call, Handler, Method},
    schema::{Attribute, Block, Contains, Kind},
    value::{Text, Value, normalize},
};

pub struct Object<'a> {
    pub call: &'a Call,
    pub caller: Caller<'a>,
    pub declared: &'a RestType,
    pub block: &'a Block,
    /// The handler that `hooks` gives this type's reads to.
    pub reader: Option<&'a dyn Handler>,
    /// The operation that is under way. A create may end in an update.
    pub operation: Method,
    /// What an update starts from, or null.
    pub prior: Value,
    /// The plan or the configuration, with its write-only values.
    pub planned: Value,
    /// The variable `self`, but with its unknowns.
    pub known: Value,
    pub private: Private,
}

/// `object`, with the value that `change` gives any attribute of `block`.
pub fn amend(block: &Block, object: &Value, change: impl Fn(&Attribute) -> Option<Value>) -> Value {
    block.object(|_, attribute| {
        let kept = || object.get(&attribute.name).cloned().unwrap_or(Value::UNKNOWN);
        change(attribute).unwrap_or_else(kept)
    })
}

/// The attribute `name` of `object`, unless it is unknown.
pub fn given<'v>(object: &'v Value, name: &str) -> Option<&'v Value> {
    object.get(name).filter(|value| !value.is_unknown())
}

/// The entries of an object or a map. Any other value has none.
pub fn members(value: &Value) -> impl Iterator<Item = (Text, Value)> {
    let entries = value.fields().into_iter().flat_map(|fields| fields.iter());
    entries.map(|(name, member)| (name.clone(), member.clone()))
}

/// `json`, less the members that `is_dropped` picks, at any depth.
pub fn without(json: &Value, is_dropped: &dyn Fn(&Text, &Value) -> bool) -> Value {
    if json.fields().is_none() {
        return json.map_children(|_, item| without(item, is_dropped));
    }
    let kept = members(json).filter(|(name, member)| !is_dropped(name, member));
    Value::object(kept.map(|(name, member)| (name, without(&member, is_dropped))))
}

/// What `names` lead to. A part of an unknown is unknown.
pub fn part<'v>(object: &'v Value, names: &[Text]) -> &'v Value {
    names.iter().fold(object, |outer, name| match outer.get(name) {
        Some(inner) => inner,
        None if outer.is_unknown() => outer,
        None => &Value::Null,
    })
}

/// `object`, with `value` where `names` lead.
pub fn with_part(object: &Value, names: &[Text], value: &Value) -> Value {
    let Some((name, inner)) = names.split_first() else { return value.clone() };
    let position = object.fields().and_then(|fields| fields.names().position(name));
    object.map_children(|index, child| match position == Some(index) {
        true => with_part(child, inner, value),
        false => child.clone(),
    })
}

/// `value` with its strings and keys in the engines' normal form, which the API's need not have.
pub fn normalized(value: &Value) -> Value {
    let is_foreign = |value: &Value| {
        let mut names = value.fields().into_iter().flat_map(|fields| fields.names().iter());
        value.as_str().is_some_and(|text| !text.is_ascii()) || names.any(|name| !name.is_ascii())
    };
    let entries =
        || members(value).map(|(name, own)| (normalize(&name), normalized(&own))).collect();
    match value {
        _ if !value.contains(&is_foreign) => value.clone(),
        Value::String(text) => Value::string(text),
        Value::Map(_) => Value::Map(entries()),
        Value::Object(_) => Value::Object(entries()),
        _ => value.map_children(|_, child| normalized(child)),
    }
}

impl<'a> Object<'a> {
    pub fn new(call: &'a Call, caller: Caller<'a>, reader: Option<&'a dyn Handler>) -> Object<'a> {
        let (declared, params) = (caller.declared, &call.params);
        let block = &*declared.schema.block;
        let [prior, config] =
            [&params.prior, &params.config].map(|v| v.clone().unwrap_or_default());
        let (known, planned) = match (call.method, &params.planned) {
            (Method::Create, Some(plan)) => (plan.clone(), with_write_only(block, plan, &config)),
            (_, Some(plan)) => (prior.clone(), with_write_only(block, plan, &config)),
            (Method::Read | Method::Delete, _) => (prior.clone(), Value::Null),
            (Method::Close, _) => (params.private.clone().unwrap_or_default(), Value::Null),
            _ => (config.clone(), config),
        };
        let private = Private::of(call);
        let known = private.as_spelled(&declared.address, &known);
        let operation = call.method;
        Object { call, caller, declared, block, reader, operation, prior, planned, known, private }
    }

    /// What users wrote, or null.
    pub fn config(&self) -> &'a Value {
        self.call.params.config.as_ref().unwrap_or(&Value::Null)
    }

    /// An answer that leaves everything out.
    pub fn nothing(&self) -> Value {
        self.block.object(|_, _| Value::UNKNOWN)
    }

    /// The variables, with `object` as `self`. To expressions, what is unknown is null.
    pub fn bindings(&self, object: &Value) -> Bindings<'a> {
        let marked = |object: &Value| Marked::by_block(object.without_unknowns(), self.block);
        let bindings = self.caller.bindings.clone();
        bindings.with("self", marked(object)).with("planned", marked(&self.planned))
    }

    /// Has the secrets of `answer` masked from here on.
    pub fn hide_secrets(&self, answer: &Value) {
        for attribute in self.block.attributes() {
            let is_secret = attribute.is_secret() || self.call.kind == Some(Kind::Ephemeral);
            if let Some(value) = given(answer, &attribute.name).filter(|_| is_secret) {
                self.call.context.hide(value);
            }
        }
    }

    /// `answer`, less what must not change `object`.
    ///
    /// An answer `is_aside` if it comes from another path. Its ID may then be another object's.
    pub fn filter_answer(&self, object: &Value, answer: &Value, is_aside: bool) -> Value {
        let mapping = &self.declared.mapping;
        let mut usable = self.block.object(|_, attribute| {
            let name = &attribute.name;
            let Some(value) = given(answer, name) else { return Value::UNKNOWN };
            let has_value = given(object, name).is_some_and(|value| !value.is_null());
            let is_ignored = (mapping.keys.of(name).after_create
                && self.operation == Method::Create)
                || (self.is_only_in_url(name) && has_value && !self.is_planned(attribute, value))
                || (self.declared.is_address(name) && is_blank(value));
            if is_ignored { Value::UNKNOWN } else { value.clone() }
        });
        for names in self.declared.address.iter().chain(&self.declared.ids) {
            let (ours, theirs) = (part(object, names), part(&usable, names));
            let is_kept = match self.agree_on(names, object, &usable) {
                // The API's own spelling of the same text is the one that finds it.
                Some(true) => normalized(ours) != normalized(theirs),
                Some(false) => is_aside && !part(&self.planned, names).is_unknown(),
                None => false,
            };
            if is_kept {
                usable = with_part(&usable, names, ours);
            }
        }
        usable
    }

    /// Whether `value` is what the plan has for `attribute`.
    pub fn is_planned(&self, attribute: &Attribute, value: &Value) -> bool {
        let planned = given(&self.planned, &attribute.name);
        planned.is_some_and(|planned| is_same(attribute, planned, value))
    }

    /// What a read needs, and `object` doesn't know yet.
    pub fn unknown_address(&self, object: &Value) -> Option<&'a Vec<Text>> {
        self.declared.address.iter().find(|names| !part(object, names).is_wholly_known())
    }

    pub fn is_addressed(&self, object: &Value) -> bool {
        self.unknown_address(object).is_none()
    }

    /// `object`, with the parts of the address that `other` has.
    pub fn with_address_of(&self, object: &Value, other: &Value) -> Value {
        let parts = self.declared.address.iter().filter(|names| !is_blank(part(other, names)));
        parts.fold(object.clone(), |object, names| with_part(&object, names, part(other, names)))
    }

    /// The resource's `path` for `object`.
    pub fn path_of(&self, object: &Value) -> Result<String> {
        let Some(path) = &self.declared.path else { return Ok(String::new()) };
        let bindings = self.bindings(object);
        path.render(|part| bindings.value(part))
    }

    /// Whether an answer may fill `attribute` of a type that has only a configuration.
    pub fn is_left_open(&self, attribute: &Attribute) -> bool {
        let is_unset = self.planned.get(&attribute.name).is_none_or(Value::is_null);
        match is_unset {
            true => attribute.computed,
            false => attribute.shape.contains(Contains::HANDLER_COMPUTED),
        }
    }
}
