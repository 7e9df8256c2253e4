//! Rewrites the reads, plans and applies of the resources that an overlay has rules for.
//!
//! A value that can't be decoded is passed on as it is, for the engine or the provider to refuse.

use std::{collections::BTreeSet, sync::Arc};

use anyhow::Result;
use bytes::Bytes;
use parking_lot::Mutex;
use prost::Message;

use super::{
    overlay::Rules,
    protobuf::{first_string, patch},
    suggest::Suggestions,
};
use crate::{
    client::logs,
    lifecycle::{Origin, propose, respell, restore_order},
    protocol::{
        convert::decode_object,
        wire::{
            DynamicValue, apply_resource_change as apply, import_resource_state as import,
            plan_resource_change as plan, read_resource as read,
        },
    },
    schema::Block,
    value::Value,
};

// The calls that give an object, or a plan for one.
pub const IMPORT: &str = "ImportResourceState";
pub const READ: &str = "ReadResource";
pub const PLAN: &str = "PlanResourceChange";
pub const APPLY: &str = "ApplyResourceChange";

/// What the replies to a read, a plan and an apply have in common.
#[derive(Message)]
struct Answer {
    #[prost(message, optional, tag = "1")]
    state: Option<DynamicValue>,
}

/// One provider's rules, and what has come of them.
pub struct OverlayRewriter {
    pub rules: Rules,
    /// The names of the rules that have changed a value.
    pub acted: Mutex<BTreeSet<String>>,
    /// Present under `--suggest`.
    pub suggestions: Option<Suggestions>,
    /// The stubs that imports gave. The read that fills one in has nothing to be compared with.
    stubs: Mutex<BTreeSet<Value>>,
}

/// A call whose reply is yet to be rewritten.
pub struct Pending<'a> {
    name: &'a str,
    type_name: String,
    block: Arc<Block>,
    /// The prior state, or in an apply the plan.
    old: Value,
    /// A plan's configuration, if the provider was given it in another spelling.
    respelled_config: Option<Value>,
}

fn or_unchanged<T>(rewritten: Result<T>, unchanged: T) -> T {
    // The error's own words could show a value.
    rewritten
        .inspect_err(|_| {
            logs::note(format_args!("a message does not fit its schema, and is not rewritten"))
        })
        .unwrap_or(unchanged)
}

impl OverlayRewriter {
    pub fn new(rules: Rules, suggestions: Option<Suggestions>) -> OverlayRewriter {
        OverlayRewriter { rules, acted: Mutex::default(), suggestions, stubs: Mutex::default() }
    }

    /// The request to send, and what [`OverlayRewriter::reply`] needs, if the type is one to look into.
    pub fn request<'a>(&self, name: &'a str, request: Bytes) -> (Bytes, Option<Pending<'a>>) {
        let type_name = first_string(&request).unwrap_or_default();
        let suggestions = self.suggestions.as_ref().filter(|_| matches!(name, PLAN | APPLY));
        let unruled = || suggestions?.block(type_name);
        let Some(block) = self.rules.resources.get(type_name).cloned().or_else(unruled) else {
            return (request, None);
        };
        let type_name = type_name.into();
        let mut call = Pending { name, type_name, block, old: Value::Null, respelled_config: None };
        let rewritten = or_unchanged(self.rewrite_request(&mut call, &request), request.clone());
        (rewritten, Some(call))
    }

    /// The reply to give the engine.
    pub fn reply(&self, call: Option<Pending>, reply: Bytes) -> Bytes {
        match call.filter(|call| !call.old.is_null() || call.name == IMPORT) {
            Some(call) => or_unchanged(self.rewrite_reply(&call, &reply), reply),
            None => reply,
        }
    }

    /// A provider that saw the configuration's own spelling would plan all that follows from a change.
    fn rewrite_request(&self, call: &mut Pending, request: &Bytes) -> Result<Bytes> {
        let block = call.block.clone();
        let decode = |given: &Option<DynamicValue>| decode_object(given.as_ref(), &block);
        match call.name {
            READ => {
                let stored = decode(&read::Request::decode(request.clone())?.current_state)?;
                if !self.stubs.lock().remove(&stored) {
                    call.old = stored;
                }
                Ok(request.clone())
            }
            PLAN => {
                let given = plan::Request::decode(request.clone())?;
                call.old = decode(&given.prior_state)?;
                let configured = decode(&given.config)?;
                let Some(config) = self.respell(call, Origin::Config, &configured) else {
                    return Ok(request.clone());
                };
                let anew = propose(&block, &call.old, &config);
                let proposed = decode(&given.proposed_new_state)?.map_children(|index, own| {
                    if config.child(index) == configured.child(index) {
                        own
                    } else {
                        anew.child(index)
                    }
                    .clone()
                });
                call.respelled_config = Some(configured);
                let (config, proposed_new_state) =
                    (call.encode(Some(config))?, call.encode(Some(proposed))?);
                Ok(patch(
                    request,
                    &plan::Request { config, proposed_new_state, ..Default::default() },
                )?)
            }
            APPLY => {
                let given = apply::Request::decode(request.clone())?;
                call.old = decode(&given.planned_state)?;
                let config =
                    call.encode(self.respell(call, Origin::Config, &decode(&given.config)?))?;
                Ok(patch(request, &apply::Request { config, ..Default::default() })?)
            }
            _ => Ok(request.clone()),
        }
    }

    fn rewrite_reply(&self, call: &Pending, reply: &Bytes) -> Result<Bytes> {
        let Pending { name, type_name, block, old, .. } = call;
        if *name == IMPORT {
            for stub in import::Response::decode(reply.clone())?.imported_resources {
                self.stubs.lock().extend(decode_object(stub.state.as_ref(), block));
            }
            return Ok(reply.clone());
        }
        let new = decode_object(Answer::decode(reply.clone())?.state.as_ref(), block)?;
        let origin = if *name == PLAN { Origin::Plan } else { Origin::Answer };
        let mut rewritten = self.respell(call, origin, &new);
        if let Some(config) = &call.respelled_config {
            let planned = rewritten.as_ref().unwrap_or(&new);
            rewritten = Some(restore_order(block, planned, config, old));
        }
        if let Some(suggestions) = &self.suggestions {
            let new = rewritten.as_ref().unwrap_or(&new);
            // An engine lets the older SDK's result differ from its plan, and shows no diff for it.
            if *name == APPLY && !apply::Response::decode(reply.clone())?.legacy_type_system {
                suggestions.consider(type_name, block, old, new);
            } else if *name == PLAN {
                suggestions.consider(type_name, block, new, old);
            }
        }
        Ok(patch(reply, &Answer { state: call.encode(rewritten)? })?)
    }

    /// `new` as the rules spell it, if that is another value.
    fn respell(&self, call: &Pending, origin: Origin, new: &Value) -> Option<Value> {
        let respelled = respell(&call.block, origin, new, &call.old);
        let names = respelled.changed.iter().map(|path| format!("{}.{path}", call.type_name));
        self.acted.lock().extend(names);
        Some(respelled.value).filter(|value| value != new)
    }
}

impl Pending<'_> {
    fn encode(&self, value: Option<Value>) -> Result<Option<DynamicValue>> {
        Ok(value.map(|value| self.block.encode(&value)).transpose()?.map(DynamicValue::from))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        coerce::{Rules as Conversion, convert},
        manifest::parse_schema,
        schema::Kind,
        value::json,
    };

    /// Our own providers never contradict a plan, so the engine tests can't show these calls.
    #[test]
    fn an_apply_gets_the_planned_spelling_and_nothing_else_changes() {
        let schema = parse_schema(
            r#"provider "t" {
              source  = "example.com/test/t"
              version = "0.1.0"
            }
            resource "t_acl" {
              attribute "tags" { type = list(string) }
              block "rule" {
                nesting = "set"
                attribute "limit" { type = number }
                attribute "name" {
                  type        = string
                  custom_type = case_insensitive
                }
              }
            }"#,
        );
        let block = schema.unwrap().types(Kind::Resource)["t_acl"].block.clone();
        let object = |text: &str| {
            let value = convert(
                &json::parse(text.as_bytes()).unwrap(),
                block.constraint(),
                Conversion::Engine,
            );
            Some(DynamicValue::from(block.encode(&value.unwrap()).unwrap()))
        };
        let resources = [("t_acl".to_owned(), block.clone())].into();
        let suggestions = Some(Suggestions::new(Default::default()));
        let rewriter = OverlayRewriter::new(Rules { resources, ..Rules::default() }, suggestions);
        let planned = r#"{"tags": null, "rule": [{"name": "Id", "limit": null}]}"#;
        let request = |config: &str| apply::Request {
            type_name: "t_acl".into(),
            planned_state: object(planned),
            config: object(config),
            planned_private: Bytes::from_static(b"planned"),
            ..Default::default()
        };
        let reply = |state: &str| apply::Response {
            new_state: object(state),
            private: Bytes::from_static(b"kept"),
            legacy_type_system: true,
            ..Default::default()
        };

        let given = request(&planned.replace("Id", "ID")).encode_to_vec();
        let (sent, call) = rewriter.request(APPLY, given.into());
        assert_eq!(apply::Request::decode(sent).unwrap(), request(planned));
        // The older SDK answers with zeros and empty lists for null.
        let answered = r#"{"tags": [], "rule": [{"name": "id", "limit": 0}]}"#;
        let rewritten = rewriter.reply(call, reply(answered).encode_to_vec().into());
        assert_eq!(
            apply::Response::decode(rewritten).unwrap(),
            reply(&answered.replace("id", "Id"))
        );
        assert_eq!(*rewriter.acted.lock(), ["t_acl.rule.name".to_owned()].into());

        let (_, call) = rewriter.request(APPLY, request(planned).encode_to_vec().into());
        assert_eq!(rewriter.reply(call, Bytes::from_static(b"\xff")), b"\xff"[..]);

        // Only a result that the engine would refuse calls for a rule.
        let tagged =
            |tag: &str| planned.replace("\"tags\": null", &format!("\"tags\": [\"{tag}\"]"));
        for legacy_type_system in [true, false] {
            let sent =
                apply::Request { planned_state: object(&tagged("A")), ..request(&tagged("A")) };
            let (_, call) = rewriter.request(APPLY, sent.encode_to_vec().into());
            let result = apply::Response { legacy_type_system, ..reply(&tagged("a")) };
            rewriter.reply(call, result.encode_to_vec().into());
            let suggested = rewriter.suggestions.as_ref().unwrap().overlay("example.com/test/t");
            assert_eq!(suggested.is_none(), legacy_type_system, "{suggested:?}");
        }
    }
}
