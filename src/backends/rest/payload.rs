//! What a request sends: its default body, and the variables that a written one is made from.

use http::{HeaderMap, header};

use super::{
    bindings::{Bindings, Result},
    declared::{Body, Request},
    decode::lay_over,
    encode::Encoder,
    merge::{Merger, Versions, is_hidden, is_mask, merge, without_unconfigured_secrets},
    object::{Object, amend, given, members},
    patch::{json_patch, merge_patch},
    read::Remote,
    transport::Outgoing,
    undeclared::{Both, Keeper, Replaces, without_masks},
};
use crate::{
    expression::Marked,
    handler::{Cause, HandlerError, Method},
    schema::{Attribute, Contains},
    value::{Step, Text, Value},
};

/// The variables that hold attributes as JSON.
pub const BODY_VARIABLES: [&str; 3] = ["fields", "changes", "patch"];

pub struct Payload<'a> {
    pub bindings: Bindings<'a>,
    /// The attributes that the object is to have. What is not sent is unknown.
    pub attributes: Value,
    fields: Value,
    patch: Value,
}

impl<'a> Object<'a> {
    /// The variables of `request`, which is no update, and its default body.
    pub fn with_fields(&self, request: &Request, object: &Value) -> (Bindings<'a>, Value) {
        let (mapping, bindings) = (&self.declared.mapping, self.bindings(object));
        if self.planned.is_null() {
            return (bindings, Value::Null);
        }
        let is_sent = |Attribute { name, .. }: &Attribute| {
            request.takes(name)
                && !mapping.in_url.contains(name)
                && !mapping.keys.of(name).after_create
        };
        let encoder = Encoder { mapping, is_put: true };
        let fields =
            encoder.object(self.block, &mapping.keys, [&Value::Null, &self.planned], &is_sent);
        let marked = encoder.marked(self.block, fields.clone());
        (bindings.with("changes", marked.clone()).with("fields", marked), fields)
    }

    /// What `request` sends. For an update, that is the plan's changes laid over `remote`.
    pub fn payload(&self, request: &Request, remote: Option<&Remote>) -> Result<Payload<'a>> {
        if self.operation != Method::Update {
            let (bindings, fields) = self.with_fields(request, &self.known);
            return Ok(Payload {
                bindings,
                attributes: self.planned.clone(),
                fields,
                patch: Value::Null,
            });
        }
        let (block, mapping) = (self.block, &self.declared.mapping);
        let is_put = request.method == http::Method::PUT;
        let attributes = self.merged(remote, is_put)?;
        let encoder = Encoder { mapping, is_put };
        let encode = |old: &Value, new: &Value, is_sent: &dyn Fn(&Attribute) -> bool| {
            let is_sent = |own: &Attribute| self.may_send(request, own) && is_sent(own);
            encoder.object(block, &mapping.keys, [old, new], &is_sent)
        };
        let fields = encode(&self.prior, &attributes, &|own| is_put || !self.is_left_alone(own));

        let is_changed =
            |own: &Attribute| self.is_changed(own) || own.contains(Contains::WRITE_ONLY);
        let old = encode(&Value::Null, &self.prior, &is_changed);
        // What is not sent is not removed.
        let new = encode(&Value::Null, &lay_over(&self.prior, &attributes), &is_changed);
        let changes = merge_patch(&old, &new);
        let current = remote.map_or(Value::Null, |remote| without_masks(&remote.json));
        let mut patch = Value::Null;
        if matches!(request.body, Body::Fields) || request.uses(&["patch"]) {
            // A secret is there to be replaced or removed, though no read shows it.
            let hidden = encode(&Value::Null, &self.prior, &is_hidden);
            let theirs = remote.map_or(&old, |remote| &remote.json);
            let target = Value::object(members(&hidden).chain(members(theirs)));
            patch = json_patch(&changes, &target, &new);
        }
        let has_secret =
            block.attributes().iter().any(|own| own.contains(Contains::SECRET) && is_changed(own));
        let bindings = self
            .bindings(&self.known)
            .with("fields", encoder.marked(block, fields.clone()))
            .with("changes", encoder.marked(block, changes))
            .with("current", encoder.marked(block, current))
            .with("patch", Marked::new(patch.clone(), has_secret));
        Ok(Payload { bindings, attributes, fields, patch })
    }

    /// The plan's changes, over the attributes of `remote`.
    fn merged(&self, remote: Option<&Remote>, is_put: bool) -> Result<Value> {
        let planned = without_unconfigured_secrets(self.block, &self.planned, self.config());
        let planned = self.with_cleared(&planned);
        let drifted = remote.map(|remote| self.drifted(remote)).unwrap_or_default();
        let omits_empty = self.declared.schema.omits_empty == Some(true);
        let is_stale_secret = |own: &Attribute| {
            drifted.contains(&own.name)
                && !self.is_changed(own)
                && own.contains(Contains::SECRET | Contains::UNREADABLE)
        };
        let mut attributes = self.block.attributes().iter();
        if let Some(secret) =
            attributes.find(|own| is_put && own.is_secret() && is_stale_secret(own))
        {
            let message = format!("{} has changed at the API since the plan was made", secret.name);
            let detail = "The update would put the old value back, so it was not sent. Plan again.";
            return Err(HandlerError::new(Cause::NotSent, message, detail));
        }
        Ok(amend(self.block, &planned, |own| {
            let has_more = own.contains(Contains::IGNORE_ADDED | Contains::HANDLER_COMPUTED);
            let remote = remote.filter(|_| has_more || drifted.contains(&own.name));
            let versions = Versions {
                prior: self.prior.get(&own.name).unwrap_or(&Value::Null),
                planned: planned.get(&own.name)?,
                remote: remote
                    .and_then(|remote| remote.answer.get(&own.name))
                    .unwrap_or(&Value::UNKNOWN),
            };
            let merger = Merger { omits_empty: omits_empty && remote.is_some(), is_put };
            let is_outdated = merger.is_outdated(own, [&self.prior, &planned]);
            Some(match is_outdated || !is_put && is_stale_secret(own) {
                true => Value::UNKNOWN,
                false => merge(own, versions, merger),
            })
        }))
    }

    /// The attributes that users can set, and that `remote` has otherwise than the state.
    pub fn drifted(&self, remote: &Remote) -> Vec<Text> {
        let [state, read] = self.refresh(&self.prior, &remote.answer);
        let attributes = self.block.attributes().iter().enumerate().filter(|(index, own)| {
            let (ours, theirs) = (state.child(*index), read.child(*index));
            let is_masked = own.is_secret() && is_mask(theirs);
            let is_told =
                given(&remote.answer, &own.name).is_some() || !self.is_only_in_url(&own.name);
            own.is_settable() && !own.internal && ours != theirs && !is_masked && is_told
        });
        attributes.map(|(_, own)| own.name.clone()).collect()
    }

    /// `object`, with null for each `server_default` attribute that the update gives back to the API.
    pub fn with_cleared(&self, object: &Value) -> Value {
        fn clear(value: &Value, steps: &[Step]) -> Value {
            let Some((step, inner)) = steps.split_first() else { return Value::Null };
            let position = value.position(step);
            value.map_children(|index, child| match position == Some(index) {
                true => clear(child, inner),
                false => child.clone(),
            })
        }
        self.call
            .params
            .cleared
            .iter()
            .fold(object.clone(), |object, path| clear(&object, path.steps()))
    }

    /// Whether the update that is under way changes the top-level `attribute`.
    pub fn is_changed(&self, attribute: &Attribute) -> bool {
        match &self.call.params.changed {
            Some(changed) => changed.contains(&attribute.name),
            // The update that follows a create sets these.
            None => {
                let value = given(&self.planned, &attribute.name).unwrap_or(&Value::Null);
                self.declared.mapping.keys.of(&attribute.name).after_create
                    && !value.is_null()
                    && *value != attribute.absent()
            }
        }
    }

    /// The top-level attributes that it changes.
    pub fn changed(&self) -> impl Iterator<Item = &'a Attribute> {
        self.block.attributes().iter().filter(|own| self.is_changed(own))
    }

    /// Whether users leave `attribute` to the API, so that a PATCH has no reason to name it.
    fn is_left_alone(&self, attribute: &Attribute) -> bool {
        let is_unset = self.config().get(&attribute.name).is_none_or(Value::is_null);
        is_unset && !attribute.has_default() && !self.is_changed(attribute)
    }

    /// Whether the default body of the update `request` can have `attribute`.
    pub fn may_send(&self, request: &Request, attribute: &Attribute) -> bool {
        let name = &attribute.name;
        request.takes(name)
            && match self.declared.mapping.in_url.contains(name) {
                // A new value for a part of the path has no other way to the API.
                true => !attribute.replace && self.prior.get(name) != self.planned.get(name),
                false => request.method == http::Method::PUT || !attribute.replace,
            }
    }

    /// The default body of `outgoing`, and the names of the members that it repeats from `remote`.
    pub fn default_body(
        &self,
        request: &Request,
        outgoing: &Outgoing,
        payload: &Payload,
        remote: Option<&Remote>,
    ) -> Result<(Value, Vec<Text>)> {
        let has_type = |name| has_content_type(&outgoing.headers, name);
        if self.operation == Method::Update && has_type("application/json-patch+json") {
            return Ok((payload.patch.clone(), Vec::new()));
        }
        let is_own_path = |remote: &&Remote| {
            let read_at = remote.exchange.as_ref().map(|read| read.response.url.path());
            read_at.is_some_and(|path| !request.has_own_path || path == outgoing.url.path())
        };
        let is_open = matches!(request.body, Body::Fields) && request.only.is_none();
        let Some(remote) = remote.filter(is_own_path).filter(|_| is_open) else {
            return Ok((payload.fields.clone(), Vec::new()));
        };
        let replaces = match request.method {
            http::Method::PUT => Replaces::Whole,
            _ if has_type("application/merge-patch+json") => Replaces::Lists,
            _ => Replaces::Members,
        };
        let changed = self.call.params.changed.as_deref().unwrap_or_default();
        let mut keeper = Keeper { mapping: &self.declared.mapping, changed, kept: Vec::new() };
        let sent = Both { attributes: &payload.attributes, json: &payload.fields };
        let read = Both { attributes: &remote.attributes, json: &remote.json };
        let body = keeper.body(self.block, [sent, read], replaces);
        if !body.is_wholly_known() {
            let remedy = "It must repeat a member that is past the limits on numbers or nesting. \
                          To send only the attributes, write body = fields.";
            return Err(outgoing.label.error(Cause::NotSent, "was not sent", &[remedy]));
        }
        Ok((body, keeper.kept))
    }
}

fn has_content_type(headers: &HeaderMap, media_type: &str) -> bool {
    let given =
        headers.get(header::CONTENT_TYPE).map(|value| value.as_bytes().to_ascii_lowercase());
    given.is_some_and(|given| given.starts_with(media_type.as_bytes()))
}
