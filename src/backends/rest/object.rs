//! What one call knows of its object: the state, the plan, and the answers so far.

use super::{
    bindings::{Bindings, Result},
    caller::Caller,
    declared::{Request, RestType},
    fields::{Writer, merge_patch, with_write_only},
    members::{Decoder, lay_over},
};
use crate::{
    expression::Marked,
    handler::{Call, Handler, Method},
    schema::{Attribute, Block, Contains, Kind},
    value::{Text, Value},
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
    pub current: Value,
}

/// Where a result comes from, which decides how far it is believed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// A read of the object itself.
    Whole,
    /// An answer about the object, which may leave out much.
    Part,
    /// An answer from another path, whose ID may be another object's.
    Aside,
}

/// `object`, with the value that `change` gives any attribute of `block`.
pub fn amend(block: &Block, object: &Value, change: impl Fn(&Attribute) -> Option<Value>) -> Value {
    block.object(|_, attribute| {
        let kept = || object.get(&attribute.name).cloned().unwrap_or(Value::UNKNOWN);
        change(attribute).unwrap_or_else(kept)
    })
}

/// The attribute `name` of `object`, unless it is unknown.
pub fn known<'v>(object: &'v Value, name: &str) -> Option<&'v Value> {
    object.get(name).filter(|value| !value.is_unknown())
}

/// What `names` lead to. A part of an unknown is unknown.
pub fn part<'v>(object: &'v Value, names: &[Text]) -> &'v Value {
    names.iter().fold(object, |outer, name| match outer.get(name) {
        Some(inner) => inner,
        None if outer.is_unknown() => outer,
        None => &Value::Null,
    })
}

impl<'a> Object<'a> {
    pub fn new(call: &'a Call, caller: Caller<'a>, reader: Option<&'a dyn Handler>) -> Object<'a> {
        let (declared, params) = (caller.declared, &call.params);
        let block = &*declared.schema.block;
        let [prior, config] =
            [&params.prior, &params.config].map(|v| v.clone().unwrap_or_default());
        let (current, planned) = match (call.method, &params.planned) {
            (Method::Create, Some(plan)) => (plan.clone(), with_write_only(block, plan, &config)),
            (_, Some(plan)) => (prior.clone(), with_write_only(block, plan, &config)),
            (Method::Read | Method::Delete, _) => (prior.clone(), Value::Null),
            (Method::Close, _) => (params.private.clone().unwrap_or_default(), Value::Null),
            _ => (config.clone(), config),
        };
        Object {
            call,
            caller,
            declared,
            block,
            reader,
            operation: call.method,
            prior,
            planned,
            current,
        }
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

    /// The variables of `request`, with `fields` and `changes`, and the value of `fields`.
    pub fn with_fields(&self, request: &Request, object: &Value) -> (Bindings<'a>, Value) {
        if self.planned.is_null() {
            return (self.bindings(object), Value::Null);
        }
        let (block, mapping) = (self.block, &self.declared.mapping);
        let writer = Writer { mapping, is_put: request.method == http::Method::PUT };
        let is_sent = |attribute: &Attribute| self.is_sent(attribute, writer.is_put);
        let write = |old, new| writer.object(block, &mapping.keys, [old, new], &is_sent);
        let fields = write(&self.prior, &self.planned);
        let changes = match self.operation {
            Method::Update => {
                // What is unknown is not removed.
                let new = lay_over(&self.prior, &self.planned);
                merge_patch(&write(&Value::Null, &self.prior), &write(&Value::Null, &new))
            }
            _ => fields.clone(),
        };
        let bindings = self.bindings(object).with("changes", writer.marked(block, changes));
        (bindings.with("fields", writer.marked(block, fields.clone())), fields)
    }

    fn is_sent(&self, attribute: &Attribute, is_put: bool) -> bool {
        let (mapping, name) = (&self.declared.mapping, &attribute.name);
        match self.operation {
            // A new value for a part of the path has no other way to the API.
            Method::Update if mapping.in_url.contains(name) => {
                !attribute.replace && self.prior.get(name) != self.planned.get(name)
            }
            Method::Update => is_put || !attribute.replace,
            _ => !mapping.in_url.contains(name) && !mapping.keys.of(name).after_create,
        }
    }

    /// The attributes in `json` that may be laid over `object`, and the first `from` that failed.
    pub fn decode(
        &self,
        object: &Value,
        json: &Value,
        bindings: &Bindings,
        source: Source,
    ) -> (Value, Result<()>) {
        let decoder = Decoder::new(&self.declared.mapping, bindings, source == Source::Whole);
        let (answer, outcome) = decoder.read(self.block, json);
        (self.believed(object, &answer, source), outcome)
    }

    /// `answer`, less what must not change `object`. Its secrets are masked from here on.
    pub fn believed(&self, object: &Value, answer: &Value, source: Source) -> Value {
        let (mapping, context) = (&self.declared.mapping, self.caller.bindings.context);
        self.block.object(|_, attribute| {
            let name = &attribute.name;
            let Some(value) = known(answer, name) else { return Value::UNKNOWN };
            if attribute.is_secret() || self.call.kind == Some(Kind::Ephemeral) {
                context.hide(value);
            }
            let keys = mapping.keys.of(name);
            let has_value = known(object, name).is_some_and(|value| !value.is_null());
            let is_planned = self.planned.get(name) == Some(value);
            let is_address = self.declared.is_address(name);
            let is_fixed_id = !attribute.is_settable()
                && (self.operation != Method::Update || known(&self.planned, name).is_some());
            let is_ignored = (keys.after_create && self.operation == Method::Create)
                || (mapping.in_url.contains(name)
                    && keys.from.is_none()
                    && has_value
                    && !is_planned)
                || (is_address && (value.is_null() || value.as_str() == Some("")))
                || (is_address && source == Source::Aside && has_value && is_fixed_id);
            if is_ignored { Value::UNKNOWN } else { value.clone() }
        })
    }

    /// What a read needs, and `object` doesn't know yet.
    pub fn unknown_address(&self, object: &Value) -> Vec<&'a [Text]> {
        let address = self.declared.address.iter().map(Vec::as_slice);
        address.filter(|names| !part(object, names).is_wholly_known()).collect()
    }

    pub fn is_addressed(&self, object: &Value) -> bool {
        self.unknown_address(object).is_empty()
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
