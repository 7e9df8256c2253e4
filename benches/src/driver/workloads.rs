//! The requests that an engine makes for one update, and what the replies mean.

use bytes::Bytes;
use prost::Message;
use serde_json::{Value as Json, json};
use terrashim::__bench::{
    Rules, convert,
    value::{Type, Value, json::parse, msgpack},
    wire::{self, apply_resource_change, plan_resource_change, validate_resource_config},
};

use crate::plugin::Plugin;

pub const VALIDATE: &str = "/tfplugin6.Provider/ValidateResourceConfig";
pub const PLAN: &str = "/tfplugin6.Provider/PlanResourceChange";
pub const APPLY: &str = "/tfplugin6.Provider/ApplyResourceChange";

/// An update of one resource.
pub struct Update {
    pub type_name: &'static str,
    prior: Json,
    config: Json,
    /// The configuration with the prior state's computed values, as an engine proposes it.
    proposed: Json,
}

impl Update {
    pub fn small() -> Update {
        let config = |size: u8| {
            json!({
                "name": "orders", "image": "postgres:17.2", "description": "The orders database of the web shop",
                "owner": "payments-team", "size_gb": size, "max_connections": 200, "replicas": 3, "encrypted": true,
                "zones": ["eu-west-1a", "eu-west-1b", "eu-west-1c"],
                "tags": {"cost-centre": "4711", "environment": "production", "team": "payments"},
            })
        };
        let computed = json!({
            "id": "small-orders", "etag": "postgres:17.2:100", "region": "eu-west", "tier": "standard", "port": 443,
            "timeout_seconds": 30, "enabled": true, "public": false, "cpu_share": 0.5,
        });
        let stored = |size| merge(config(size), &computed);
        Update {
            type_name: "bench_small",
            prior: stored(100),
            config: config(200),
            proposed: stored(200),
        }
    }

    /// `bench_set` or `bench_keyed`, with the port of one rule changed.
    pub fn rules(type_name: &'static str, count: usize) -> Update {
        let rule = |n: usize, port: usize| json!({"name": format!("rule-{n}"), "port": port});
        let stored = |n: usize| {
            let computed = json!({"proto": "tcp", "weight": 100, "rule_id": format!("rule-{n}:{n}"), "serial": n});
            merge(rule(n, n), &computed)
        };
        let edited = |each: &dyn Fn(usize) -> Json| -> Vec<Json> {
            (0..count).map(|n| if n == count / 2 { rule(n, 1) } else { each(n) }).collect()
        };
        let id = type_name.trim_start_matches("bench_");
        Update {
            type_name,
            prior: json!({"id": id, "rule": (0..count).map(stored).collect::<Vec<_>>()}),
            config: json!({"rule": edited(&|n| rule(n, n))}),
            proposed: json!({"id": id, "rule": edited(&stored)}),
        }
    }

    pub fn map(count: usize) -> Update {
        let entries: Json = (0..count)
            .map(|n| (format!("key-{n}"), format!("the value of entry number {n}")))
            .collect();
        Update::one_attribute(
            "bench_map",
            "entries",
            entries.clone(),
            merge(entries, &json!({"key-0": "changed"})),
        )
    }

    pub fn text(bytes: usize) -> Update {
        let body = |last: char| json!(format!("{}{last}", "x".repeat(bytes - 1)));
        Update::one_attribute("bench_text", "body", body('a'), body('b'))
    }

    fn one_attribute(type_name: &'static str, name: &str, before: Json, after: Json) -> Update {
        let id = type_name.trim_start_matches("bench_");
        let (prior, proposed) = (json!({"id": id, name: before}), json!({"id": id, name: after}));
        Update { type_name, prior, config: json!({name: after}), proposed }
    }

    /// Encodes the requests by the schema that `plugin` published.
    pub fn encode(&self, plugin: &Plugin) -> Requests {
        let schemas = wire::get_provider_schema::Response::decode(plugin.schema.clone()).unwrap();
        let ty = block_type(schemas.resource_schemas[self.type_name].block.as_ref().unwrap());
        let encode = |json: &Json| {
            let value =
                convert(&parse(json.to_string().as_bytes()).unwrap(), &(&ty).into(), Rules::Stored);
            Some(wire::DynamicValue::from(msgpack::encode(&value.unwrap(), &ty).unwrap()))
        };
        let (type_name, prior_state, config) =
            (self.type_name.to_owned(), encode(&self.prior), encode(&self.config));
        let validate = validate_resource_config::Request {
            type_name: type_name.clone(),
            config: config.clone(),
            ..Default::default()
        };
        let plan = plan_resource_change::Request {
            type_name,
            prior_state,
            config,
            proposed_new_state: encode(&self.proposed),
            ..Default::default()
        };
        Requests {
            validate: validate.encode_to_vec().into(),
            plan: plan.encode_to_vec().into(),
            ty,
        }
    }
}

fn merge(mut object: Json, more: &Json) -> Json {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

fn attributes_type(
    attributes: &[wire::schema::Attribute],
    blocks: &[wire::schema::NestedBlock],
) -> Type {
    let attributes = attributes.iter().map(|attribute| {
        let ty = match &attribute.nested_type {
            Some(nested) => Type::List(attributes_type(&nested.attributes, &[]).into()),
            None => Type::from_json(&attribute.r#type).unwrap(),
        };
        (attribute.name.as_str().into(), ty)
    });
    let blocks = blocks.iter().map(|nested| {
        (
            nested.type_name.as_str().into(),
            Type::Set(block_type(nested.block.as_ref().unwrap()).into()),
        )
    });
    Type::object(attributes.chain(blocks))
}

/// The benchmarks' blocks are all sets, and their nested attributes all lists.
pub fn block_type(block: &wire::schema::Block) -> Type {
    attributes_type(&block.attributes, &block.block_types)
}

pub struct Requests {
    pub validate: Bytes,
    pub plan: Bytes,
    ty: Type,
}

/// What a provider made of an update.
#[derive(Debug, PartialEq)]
pub struct Meaning {
    planned: Value,
    replaces: bool,
    state: Value,
}

impl Requests {
    /// Validates, plans and applies once. It gives the request that applies, and the replies' meaning.
    pub async fn run(&self, plugin: &Plugin) -> (Bytes, Meaning) {
        let validated =
            validate_resource_config::Response::decode(plugin.call(VALIDATE, &self.validate).await)
                .unwrap();
        let planned =
            plan_resource_change::Response::decode(plugin.call(PLAN, &self.plan).await).unwrap();
        let plan_resource_change::Request { type_name, prior_state, config, .. } =
            Message::decode(self.plan.clone()).unwrap();
        let planned_state = planned.planned_state.clone();
        let apply = apply_resource_change::Request {
            type_name,
            prior_state,
            config,
            planned_state,
            ..Default::default()
        };
        let apply = Bytes::from(apply.encode_to_vec());
        let applied =
            apply_resource_change::Response::decode(plugin.call(APPLY, &apply).await).unwrap();
        assert_eq!([validated.diagnostics, planned.diagnostics, applied.diagnostics].concat(), []);
        let decode = |value: Option<wire::DynamicValue>| {
            unrefined(&msgpack::decode(&value.unwrap().msgpack, &self.ty).unwrap())
        };
        let replaces = !planned.requires_replace.is_empty();
        (
            apply,
            Meaning {
                planned: decode(planned.planned_state),
                replaces,
                state: decode(applied.new_state),
            },
        )
    }
}

/// The Go framework can't say that an unknown won't be null.
fn unrefined(value: &Value) -> Value {
    if value.is_unknown() {
        Value::UNKNOWN
    } else {
        value.map_children(|_, child| unrefined(child))
    }
}
