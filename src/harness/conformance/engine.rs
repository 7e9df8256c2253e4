//! The calls of an engine, each held to the engine's rules, with every real object kept in sight.

use std::sync::Arc;

use anyhow::{Error, Result, anyhow};
use prost::Message;

use super::{
    differences::reworded,
    resource::{Object, Plan, Resource},
    rule::{CaseError, Rule},
};
use crate::{
    client::{
        catalog::{Catalog, SETTINGS},
        diagnostics::{errors_in, path},
    },
    harness::provider_path::{ProviderPath, Running, serve},
    lifecycle::{
        propose,
        rules::{check_plan, check_result},
    },
    pipeline::Pipeline,
    protocol::{wire, wire::*},
    server::Server,
    value::Value,
};

const CLIENT: Option<ClientCapabilities> =
    Some(ClientCapabilities { deferral_allowed: false, write_only_attributes_allowed: true });
const UNLIKE_PLAN: &str = "the plan has {} but the answer has {}";

/// A configured provider.
pub struct Engine {
    /// Where it is started again after a crash, unless it is in this process.
    target: Option<ProviderPath>,
    /// What the provider declares.
    pub catalog: Arc<Catalog>,
    settings: Value,
    plugin: Running,
    /// The objects that exist, oldest first. Calls are always about the last.
    pub alive: Vec<(Resource, Object)>,
    /// The objects that could not be deleted, in words.
    pub abandoned: Vec<String>,
}

fn succeeded(rule: Rule, diagnostics: &[wire::Diagnostic]) -> Result<(), CaseError> {
    errors_in(diagnostics).map_or(Ok(()), |detail| Err(rule.broken(detail)))
}

async fn configure(plugin: Running, catalog: &Catalog, settings: &Value) -> Result<Running> {
    let config = Some(catalog.block(&SETTINGS)?.encode(settings)?.into());
    plugin.prime(catalog.schemas.server_capabilities).await?;
    let request = validate_provider_config::Request { config: config.clone() };
    let reply: validate_provider_config::Response =
        plugin.call("ValidateProviderConfig", request).await?;
    let mut errors = errors_in(&reply.diagnostics);
    if errors.is_none() {
        let request = configure_provider::Request {
            terraform_version: "1.11.0".into(),
            config,
            client_capabilities: CLIENT,
        };
        let reply: configure_provider::Response = plugin.call("ConfigureProvider", request).await?;
        errors = errors_in(&reply.diagnostics);
    }
    let Some(errors) = errors else { return Ok(plugin) };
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
        Engine::of(target.launch().await?, Some(target), catalog, settings).await
    }

    /// Serves `pipeline` in this process, and configures it.
    pub async fn serving(
        pipeline: Pipeline,
        catalog: Arc<Catalog>,
        settings: Value,
    ) -> Result<Engine> {
        let plugin = serve(Server::new(Ok::<_, Error>(pipeline))).await?;
        Engine::of(Running { plugin, tap: None, recording: None }, None, catalog, settings).await
    }

    async fn of(
        plugin: Running,
        target: Option<ProviderPath>,
        catalog: Arc<Catalog>,
        settings: Value,
    ) -> Result<Engine> {
        let plugin = configure(plugin, &catalog, &settings).await?;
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
            && let Some(target) = &self.target
            && let Ok(plugin) = target.launch().await
            && let Ok(plugin) = configure(plugin, &self.catalog, &self.settings).await
        {
            self.plugin = plugin;
        }
        reply.map_err(|error| Rule::NoReply.broken(format!("{error:#}")))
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
        succeeded(Rule::PlanFailed, &reply.diagnostics)?;
        let state = resource.decode(&reply.planned_state)?;
        if !reply.legacy_type_system {
            let faults = check_plan(&resource.block, &prior.state, config, &state);
            let faults = reworded(faults, "the configuration has {} but the plan has {}");
            resource.hold(Rule::InvalidPlan, &faults)?;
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
        let abandoned_before = self.abandoned.len();
        if prior.is_null() {
            let object = resource.name_of(&plan.object.state.without_unknowns());
            self.abandoned.push(format!("{object}: its create gave no usable reply"));
        }
        let reply = self.change(resource, prior, &plan.object, config).await?;
        let state = resource.decode(&reply.new_state)?;
        self.abandoned.truncate(abandoned_before);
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
            if prior.is_null() { Rule::CreateFailed } else { Rule::UpdateFailed },
            &reply.diagnostics,
        )?;
        if reply.legacy_type_system && !state.is_null() {
            return Ok(());
        }
        let faults = check_result(&resource.block, &plan.object.state, &state);
        resource.hold(Rule::InconsistentResult, &reworded(faults, UNLIKE_PLAN))
    }

    /// Deletes `object`.
    pub async fn delete(&mut self, resource: &Resource, object: &Object) -> Result<(), CaseError> {
        let mut planned = Object { state: Value::Null, ..object.clone() };
        if self.catalog.schemas.server_capabilities.is_some_and(|can| can.plan_destroy) {
            planned = self.plan(resource, object, &Value::Null).await?.object;
        }
        let reply = self.change(resource, &object.state, &planned, &Value::Null).await?;
        succeeded(Rule::DeleteFailed, &reply.diagnostics)?;
        let faults =
            check_result(&resource.block, &Value::Null, &resource.decode(&reply.new_state)?);
        resource.hold(Rule::DeleteLeftState, &reworded(faults, UNLIKE_PLAN))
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
        succeeded(Rule::ReadFailed, &reply.diagnostics)?;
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
        let stored = stored.map_err(|fault| resource.broke(Rule::UnstorableState, &[fault]))?;
        let request = upgrade_resource_state::Request {
            type_name: resource.name.to_string(),
            version: resource.version,
            raw_state: Some(RawState { json: stored.into(), ..RawState::default() }),
        };
        let reply: upgrade_resource_state::Response =
            self.call("UpgradeResourceState", request).await?;
        succeeded(Rule::StoredStateRefused, &reply.diagnostics)?;
        Ok(Object { state: resource.stored(&reply.upgraded_state)?, ..object.clone() })
    }

    /// Imports by `id`, or if that is empty by `identity`.
    pub async fn import(
        &mut self,
        resource: &Resource,
        id: String,
        identity: Option<ResourceIdentityData>,
    ) -> Result<Object, CaseError> {
        let type_name = resource.name.to_string();
        let request =
            import_resource_state::Request { type_name, identity, id, client_capabilities: CLIENT };
        let reply: import_resource_state::Response =
            self.call("ImportResourceState", request).await?;
        succeeded(Rule::ImportFailed, &reply.diagnostics)?;
        let mut stubs = reply.imported_resources.into_iter();
        let stub = stubs.find(|stub| stub.type_name == resource.name);
        let stub = stub.ok_or_else(|| Rule::ImportFailed.broken("it gave no object"))?;
        let state = resource.stored(&stub.state)?;
        Ok(Object { state, private: stub.private, identity: stub.identity })
    }

    /// Reads a data source, unless the provider's validation refuses `config`.
    pub async fn read_data(
        &mut self,
        source: &Resource,
        config: &Value,
    ) -> Result<Option<Value>, CaseError> {
        let (type_name, config) = (source.name.to_string(), source.encode(config)?);
        let request = validate_data_resource_config::Request {
            type_name: type_name.clone(),
            config: config.clone(),
        };
        let reply: validate_data_resource_config::Response =
            self.call("ValidateDataResourceConfig", request).await?;
        if errors_in(&reply.diagnostics).is_some() {
            return Ok(None);
        }
        let request = read_data_source::Request {
            type_name,
            config,
            provider_meta: None,
            client_capabilities: CLIENT,
        };
        let reply: read_data_source::Response = self.call("ReadDataSource", request).await?;
        succeeded(Rule::DataSourceFailed, &reply.diagnostics)?;
        source.stored(&reply.state).map(Some)
    }
}
