//! The calls of an engine, each held to the engine's rules, with every real object kept in sight.

use std::sync::Arc;

use anyhow::{Error, Result, anyhow};
use bytes::Bytes;
use prost::Message;

use crate::{
    client::{
        catalog::{Catalog, SETTINGS},
        diagnostics::{errors_in, path},
        plugin::Plugin,
        published::name_object,
    },
    harness::{propose::propose, provider_path::ProviderPath},
    lifecycle::rules::{check_plan, check_result},
    protocol::{
        convert::decode_object,
        wire::{self, *},
    },
    schema::{Block, Diagnostic},
    value::{PathRef, Text, Value, ValueError},
};

const CLIENT: Option<ClientCapabilities> =
    Some(ClientCapabilities { deferral_allowed: false, write_only_attributes_allowed: true });

/// A rule that a provider broke.
#[derive(Clone, Debug)]
pub struct CaseError {
    /// The rule. A shrunk case must break the same one.
    pub rule: &'static str,
    /// The particulars.
    pub detail: String,
}

/// A resource type.
#[derive(Clone)]
pub struct Resource {
    /// Its name.
    pub name: Text,
    /// Its attributes.
    pub block: Arc<Block>,
    /// The version of its stored state.
    pub version: i64,
}

/// An object as an engine holds it, or a plan for one. By default there is none.
#[derive(Clone, Default)]
pub struct Object {
    /// Its attributes.
    pub state: Value,
    private: Bytes,
    /// Its identity, as the provider encoded it.
    pub identity: Option<ResourceIdentityData>,
}

/// A plan.
pub struct Plan {
    /// What will exist.
    pub object: Object,
    /// Whether the prior object must be replaced.
    pub replaces: bool,
    /// Whether the provider claims the old SDK's freedom from the engine's rules.
    pub is_legacy: bool,
}

/// A configured provider.
pub struct Engine {
    target: ProviderPath,
    /// What the provider declares.
    pub catalog: Arc<Catalog>,
    settings: Value,
    plugin: Plugin,
    /// The objects that exist, oldest first. Calls are always about the last.
    pub alive: Vec<(Resource, Object)>,
    /// The objects that could not be deleted, in words.
    pub abandoned: Vec<String>,
}

impl Resource {
    fn encode(&self, value: &Value) -> Result<Option<DynamicValue>, CaseError> {
        let bytes = self.block.encode(value);
        Ok(Some(
            bytes.map_err(|fault| self.broke("a value does not fit the schema", &[fault]))?.into(),
        ))
    }

    fn decode(&self, value: &Option<DynamicValue>) -> Result<Value, CaseError> {
        decode_object(value.as_ref(), &self.block)
            .map_err(|fault| self.broke("a reply does not fit the schema", &[fault]))
    }

    /// The broken `rule`, with `faults` in words that show no secret.
    pub fn broke(&self, rule: &'static str, faults: &[ValueError]) -> CaseError {
        let words = faults.iter().map(|fault| {
            // The remedy after the semicolon is for a terrashim handler, whose faults never get this far.
            let problem = fault.problem.split(';').next().unwrap_or_default().into();
            Diagnostic::invalid("", &ValueError { problem, ..fault.clone() }, &self.block).detail
        });
        CaseError { rule, detail: words.collect::<Vec<_>>().join("\n") }
    }

    /// Fails with `rule` if there are `faults`.
    pub fn hold(&self, rule: &'static str, faults: &[ValueError]) -> Result<(), CaseError> {
        if faults.is_empty() { Ok(()) } else { Err(self.broke(rule, faults)) }
    }

    /// A state that a read, an upgrade or an import gave.
    fn stored(&self, value: &Option<DynamicValue>) -> Result<Value, CaseError> {
        let state = self.decode(value)?;
        let unknown =
            state.paths_where(&Value::is_unknown).into_iter().map(|path| (path, "is unknown"));
        let kept = self
            .block
            .attributes()
            .iter()
            .zip(state.children())
            .filter(|(a, v)| a.write_only && !v.is_null());
        let kept = kept.map(|(a, _)| {
            (crate::value::Path::attribute(a.name.clone()), "is write-only, and not null")
        });
        let faults: Vec<_> = unknown
            .chain(kept)
            .map(|(path, problem)| ValueError { path, ..ValueError::new(&PathRef::Root, problem) })
            .collect();
        self.hold("the state can't be stored", &faults).map(|()| state)
    }
}

fn succeeded(rule: &'static str, diagnostics: &[wire::Diagnostic]) -> Result<(), CaseError> {
    errors_in(diagnostics).map_or(Ok(()), |detail| Err(CaseError { rule, detail }))
}

async fn connect(target: &ProviderPath, catalog: &Catalog, settings: &Value) -> Result<Plugin> {
    let config = Some(catalog.block(&SETTINGS)?.encode(settings)?.into());
    let plugin = target.launch().await?;
    let configure = async {
        catalog.published.prime(&plugin).await?;
        let request = validate_provider_config::Request { config: config.clone() };
        let reply: validate_provider_config::Response =
            plugin.call("ValidateProviderConfig", request).await?;
        if let Some(errors) = errors_in(&reply.diagnostics) {
            return Ok(Some(errors));
        }
        let request = configure_provider::Request {
            terraform_version: "1.11.0".into(),
            config,
            client_capabilities: CLIENT,
        };
        let reply: configure_provider::Response = plugin.call("ConfigureProvider", request).await?;
        Ok::<_, Error>(errors_in(&reply.diagnostics))
    };
    let Some(errors) = configure.await? else { return Ok(plugin) };
    plugin.shut_down().await;
    Err(anyhow!(
        "the provider refuses its settings: {errors}\nGive them with --setting NAME=VALUE."
    ))
}

impl Engine {
    /// Launches the provider, and configures it.
    pub async fn start(
        target: ProviderPath,
        catalog: Arc<Catalog>,
        settings: Value,
    ) -> Result<Engine> {
        let plugin = connect(&target, &catalog, &settings).await?;
        Ok(Engine { target, catalog, settings, plugin, alive: Vec::new(), abandoned: Vec::new() })
    }

    /// Ends the provider.
    pub async fn shut_down(&self) {
        self.plugin.shut_down().await;
    }

    async fn call<R: Message + Default>(
        &mut self,
        name: &str,
        request: impl Message,
    ) -> Result<R, CaseError> {
        let reply = self.plugin.call(name, request).await;
        // What was made must still be deleted after a crash.
        if reply.is_err()
            && !self.plugin.crash().await.is_empty()
            && let Ok(plugin) = connect(&self.target, &self.catalog, &self.settings).await
        {
            self.plugin = plugin;
        }
        reply.map_err(|error| CaseError {
            rule: "a call got no reply",
            detail: format!("{error:#}"),
        })
    }

    /// Why the provider refuses `config`, if it does.
    pub async fn refusal(
        &mut self,
        resource: &Resource,
        config: &Value,
    ) -> Result<Option<String>, CaseError> {
        let request = validate_resource_config::Request {
            type_name: resource.name.to_string(),
            config: resource.encode(config)?,
            client_capabilities: CLIENT,
        };
        let reply: validate_resource_config::Response =
            self.call("ValidateResourceConfig", request).await?;
        Ok(errors_in(&reply.diagnostics))
    }

    /// Plans `config` over `prior`.
    pub async fn plan(
        &mut self,
        resource: &Resource,
        prior: &Object,
        config: &Value,
    ) -> Result<Plan, CaseError> {
        let request = plan_resource_change::Request {
            type_name: resource.name.to_string(),
            prior_state: resource.encode(&prior.state)?,
            proposed_new_state: resource.encode(&propose(&resource.block, &prior.state, config))?,
            config: resource.encode(config)?,
            prior_private: prior.private.clone(),
            provider_meta: None,
            client_capabilities: CLIENT,
            prior_identity: prior.identity.clone(),
        };
        let reply: plan_resource_change::Response =
            self.call("PlanResourceChange", request).await?;
        succeeded("the plan failed", &reply.diagnostics)?;
        let state = resource.decode(&reply.planned_state)?;
        if !reply.legacy_type_system {
            resource.hold(
                "the plan is invalid",
                &check_plan(&resource.block, &prior.state, config, &state),
            )?;
        }
        let counts = |listed: &AttributePath| {
            let path = path(listed);
            let is_write_only = resource.block.follow(&path).iter().any(|step| step.1.write_only);
            is_write_only || prior.state.at(&path) != state.at(&path)
        };
        let replaces = !prior.state.is_null() && reply.requires_replace.iter().any(counts);
        let object =
            Object { state, private: reply.planned_private, identity: reply.planned_identity };
        Ok(Plan { object, replaces, is_legacy: reply.legacy_type_system })
    }

    async fn change(
        &mut self,
        resource: &Resource,
        prior: &Value,
        planned: &Object,
        config: &Value,
    ) -> Result<apply_resource_change::Response, CaseError> {
        let request = apply_resource_change::Request {
            type_name: resource.name.to_string(),
            prior_state: resource.encode(prior)?,
            planned_state: resource.encode(&planned.state)?,
            config: resource.encode(config)?,
            planned_private: planned.private.clone(),
            provider_meta: None,
            planned_identity: planned.identity.clone(),
        };
        self.call("ApplyResourceChange", request).await
    }

    /// Creates an object, or updates the last one if there is a `prior` state.
    pub async fn apply(
        &mut self,
        resource: &Resource,
        prior: &Value,
        plan: &Plan,
        config: &Value,
    ) -> Result<(), CaseError> {
        // Until the reply says otherwise, a create may have made something.
        let doubts = self.abandoned.len();
        if prior.is_null() {
            let object =
                name_object(&resource.name, &resource.block, &plan.object.state.without_unknowns());
            self.abandoned.push(format!("{object}: its create gave no usable reply"));
        }
        let reply = self.change(resource, prior, &plan.object, config).await?;
        let state = resource.decode(&reply.new_state)?;
        self.abandoned.truncate(doubts);
        if !state.is_null() {
            self.alive.truncate(self.alive.len().saturating_sub(usize::from(!prior.is_null())));
            let object = Object {
                state: state.without_unknowns(),
                private: reply.private,
                identity: reply.new_identity,
            };
            self.alive.push((resource.clone(), object));
        }
        succeeded(
            if prior.is_null() { "the create failed" } else { "the update failed" },
            &reply.diagnostics,
        )?;
        let is_excused = reply.legacy_type_system && !state.is_null();
        let faults = if is_excused {
            Vec::new()
        } else {
            check_result(&resource.block, &plan.object.state, &state)
        };
        resource.hold("the result is inconsistent with the plan", &faults)
    }

    /// Deletes `object`.
    pub async fn delete(&mut self, resource: &Resource, object: &Object) -> Result<(), CaseError> {
        let mut planned = Object { state: Value::Null, ..object.clone() };
        if self.catalog.published.schemas.server_capabilities.is_some_and(|can| can.plan_destroy) {
            planned = self.plan(resource, object, &Value::Null).await?.object;
        }
        let reply = self.change(resource, &object.state, &planned, &Value::Null).await?;
        succeeded("the delete failed", &reply.diagnostics)?;
        let faults =
            check_result(&resource.block, &Value::Null, &resource.decode(&reply.new_state)?);
        resource.hold("the delete answered with a state", &faults)
    }

    /// Reads `object`. Its state is null if it is gone.
    pub async fn read(
        &mut self,
        resource: &Resource,
        object: &Object,
    ) -> Result<Object, CaseError> {
        let request = read_resource::Request {
            type_name: resource.name.to_string(),
            current_state: resource.encode(&object.state)?,
            private: object.private.clone(),
            provider_meta: None,
            client_capabilities: CLIENT,
            current_identity: object.identity.clone(),
        };
        let reply: read_resource::Response = self.call("ReadResource", request).await?;
        succeeded("the read failed", &reply.diagnostics)?;
        Ok(Object {
            state: resource.stored(&reply.new_state)?,
            private: reply.private,
            identity: reply.new_identity,
        })
    }

    /// Takes `object` through a state file, as each run of an engine does.
    pub async fn reload(
        &mut self,
        resource: &Resource,
        object: &Object,
    ) -> Result<Object, CaseError> {
        let stored = resource.block.to_stored(&object.state);
        let stored =
            stored.map_err(|fault| resource.broke("the state can't be stored", &[fault]))?;
        let request = upgrade_resource_state::Request {
            type_name: resource.name.to_string(),
            version: resource.version,
            raw_state: Some(RawState { json: stored.into(), ..RawState::default() }),
        };
        let reply: upgrade_resource_state::Response =
            self.call("UpgradeResourceState", request).await?;
        succeeded("the stored state was refused", &reply.diagnostics)?;
        Ok(Object { state: resource.stored(&reply.upgraded_state)?, ..object.clone() })
    }

    /// Imports by `id`, or else by `identity`. Gives nothing if the provider declines.
    pub async fn import(
        &mut self,
        resource: &Resource,
        id: Option<Text>,
        identity: Option<ResourceIdentityData>,
    ) -> Result<Option<Object>, CaseError> {
        let request = import_resource_state::Request {
            type_name: resource.name.to_string(),
            identity: identity.filter(|_| id.is_none()),
            id: id.unwrap_or_default().into(),
            client_capabilities: CLIENT,
        };
        let reply: import_resource_state::Response =
            self.call("ImportResourceState", request).await?;
        let mut found = reply
            .imported_resources
            .into_iter()
            .filter(|_| errors_in(&reply.diagnostics).is_none());
        let Some(stub) = found.find(|stub| stub.type_name == resource.name) else {
            return Ok(None);
        };
        Ok(Some(Object {
            state: resource.stored(&stub.state)?,
            private: stub.private,
            identity: stub.identity,
        }))
    }
}
