//! The calls about managed resources, from their wire types and back.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::{
    convert::{decode, encode, identity, to_wire},
    pulumi,
    received::Received,
};
use crate::{
    lifecycle::{config_for, write_only_values},
    pipeline::{ImportBy, MoveSource, Session, Target},
    protocol::{
        convert::decode_object,
        wire,
        wire::{
            apply_resource_change as apply, generate_resource_config as generate,
            import_resource_state as import, move_resource_state as moving,
            plan_resource_change as plan, read_resource as read,
            upgrade_resource_identity as upgrade_identity, upgrade_resource_state as upgrade,
            validate_resource_config as validate,
        },
    },
    schema::{Diagnostic, Kind, has_errors},
    server::{
        audit::apply_audited,
        connection::Connection,
        reply::{Answered, Applied},
        state::Mode,
        unclaimed::Change,
    },
    value::{Value, json::parse_stored},
};

fn resource<'a>(session: &'a Session, name: &str) -> Answered<Target<'a>> {
    session.pipeline().target(Kind::Resource, name)
}

fn stored(target: Target, raw: Option<&wire::RawState>) -> Answered<Value> {
    match raw {
        Some(raw) if !raw.json.is_empty() => parse_stored(&raw.json)
            .map_err(|fault| target.invalid("The stored state can't be read", &fault)),
        _ => {
            let detail = "The state holds no JSON for it, as before Terraform 0.12. Refresh it once with the provider that wrote it.";
            Err(Diagnostic::error(
                format!("The stored state of {} can't be read", target.name),
                detail,
            ))
        }
    }
}

fn version(stored: i64) -> u64 {
    stored.try_into().unwrap_or_default()
}

pub async fn validate(
    session: &Session,
    request: validate::Request,
) -> Answered<validate::Response> {
    let target = resource(session, &request.type_name)?;
    let config = decode(session, target, &request.config)?;
    let is_able =
        request.client_capabilities.is_some_and(|client| client.write_only_attributes_allowed);
    if !is_able && !write_only_values(target.block(), &config).is_empty() {
        let detail = "Use Terraform or OpenTofu 1.11 or later, which keep such values out of plans and state.";
        return Err(Diagnostic::error("This engine has no write-only attributes", detail));
    }
    Ok(validate::Response { diagnostics: to_wire(session.validate(target, &config).await) })
}

pub async fn upgrade(session: &Session, request: upgrade::Request) -> Answered<upgrade::Response> {
    let target = resource(session, &request.type_name)?;
    let stored = stored(target, request.raw_state.as_ref())?;
    let outcome = session.upgrade(target, version(request.version), stored).await;
    Ok(upgrade::Response {
        upgraded_state: encode(session, target, &outcome.state)?,
        diagnostics: to_wire(outcome.diagnostics),
    })
}

pub async fn upgrade_identity(
    session: &Session,
    request: upgrade_identity::Request,
) -> Answered<upgrade_identity::Response> {
    let target = resource(session, &request.type_name)?;
    // An engine without identities stored none, and a schema without one drops what was stored.
    let raw = request.raw_identity.filter(|raw| !raw.json.is_empty() && raw.json != "null");
    let (Some(block), Some(raw)) = (target.schema.identity(), raw) else {
        return Ok(upgrade_identity::Response::default());
    };
    let stored = stored(target, Some(&raw))?;
    let outcome = session.upgrade_identity(target, &block, version(request.version), stored).await;
    let encoded =
        block.encode(&outcome.state).map_err(|fault| target.invalid("Invalid identity", &fault))?;
    let upgraded_identity =
        Some(wire::ResourceIdentityData { identity_data: Some(encoded.into()) });
    Ok(upgrade_identity::Response { upgraded_identity, diagnostics: to_wire(outcome.diagnostics) })
}

pub async fn read(session: &Session, request: read::Request) -> Answered<read::Response> {
    let target = resource(session, &request.type_name)?;
    let given = Received::from(request).decode(session, target)?;
    let mut outcome = session.read(target, &given).await;
    if let Err(too_large) = pulumi::check_integers(session, target, &outcome.state) {
        outcome.diagnostics.push(too_large);
        outcome.state = given.prior.clone();
    }
    let (fractions, diagnostics) = (pulumi::fractions(session), &mut outcome.diagnostics);
    let state = target.encode_surviving(&outcome.state, &given.prior, fractions, diagnostics);
    Ok(read::Response {
        new_state: Some(state.into()),
        new_identity: identity(target, &outcome.state),
        private: outcome.private,
        diagnostics: to_wire(outcome.diagnostics),
        deferred: None,
    })
}

pub async fn plan(session: &Session, request: plan::Request) -> Answered<plan::Response> {
    let target = resource(session, &request.type_name)?;
    let given = Received::from(request).decode(session, target)?;
    let outcome = session.plan(target, &given).await;
    Ok(plan::Response {
        planned_state: encode(session, target, &outcome.state)?,
        planned_identity: identity(target, &outcome.state),
        requires_replace: outcome.replace.iter().map(Into::into).collect(),
        planned_private: outcome.private,
        diagnostics: to_wire(outcome.diagnostics),
        ..plan::Response::default()
    })
}

/// `cancelled` is set once the engine waits no longer.
pub async fn apply(
    session: &Session,
    request: apply::Request,
    connection: Arc<Connection>,
    cancelled: CancellationToken,
) -> Answered<Applied> {
    let target = resource(session, &request.type_name)?;
    let given = Received::from(request).decode(session, target)?;
    if given.prior.is_null() {
        connection.wait_for_pid_check(&cancelled).await?;
    }
    let mut outcome = match connection.server.mode {
        Mode::Sidecar => apply_audited(connection.number, session, target, &given).await,
        _ => session.apply(target, &given).await,
    };
    let mut change = Change::of(session, target, &given, &outcome);
    let fallback =
        if given.prior.is_null() { given.planned.without_unknowns() } else { given.prior };
    let (fractions, diagnostics) = (pulumi::fractions(session), &mut outcome.diagnostics);
    diagnostics.extend(pulumi::check_integers(session, target, &outcome.state).err());
    let state = target.encode_surviving(&outcome.state, &fallback, fractions, diagnostics);
    if session.is_pulumi() && has_errors(diagnostics) {
        diagnostics.extend(change.as_mut().and_then(Change::dropped_by_pulumi));
    }
    let response = apply::Response {
        new_state: Some(state.into()),
        new_identity: identity(target, &outcome.state),
        private: outcome.private,
        diagnostics: to_wire(outcome.diagnostics),
        legacy_type_system: false,
    };
    Ok(Applied { response, change })
}

pub async fn import(session: &Session, request: import::Request) -> Answered<import::Response> {
    let target = resource(session, &request.type_name)?;
    let given = request
        .identity
        .and_then(|identity| identity.identity_data)
        .filter(|_| request.id.is_empty());
    let by =
        match (given, target.schema.identity()) {
            (Some(given), Some(block)) => decode_object(Some(&given), &block)
                .map(ImportBy::Identity)
                .map_err(|fault| target.invalid("Invalid identity", &fault))?,
            _ => ImportBy::Id(request.id),
        };
    let outcome = session.import(target, &by).await;
    let imported = import::ImportedResource {
        type_name: request.type_name,
        state: encode(session, target, &outcome.state)?,
        identity: identity(target, &outcome.state),
        private: outcome.private.clone(),
    };
    Ok(import::Response {
        imported_resources: if outcome.has_errors() { Vec::new() } else { vec![imported] },
        diagnostics: to_wire(outcome.diagnostics),
        deferred: None,
    })
}

pub async fn move_state(session: &Session, request: moving::Request) -> Answered<moving::Response> {
    let target = resource(session, &request.target_type_name)?;
    let source = MoveSource {
        provider: request.source_provider_address.into(),
        type_name: request.source_type_name.into(),
        version: version(request.source_schema_version),
        state: stored(target, request.source_state.as_ref())?,
        private: request.source_private,
    };
    let outcome = session.move_from(target, source).await;
    Ok(moving::Response {
        target_state: encode(session, target, &outcome.state)?,
        target_identity: identity(target, &outcome.state),
        target_private: outcome.private,
        diagnostics: to_wire(outcome.diagnostics),
    })
}

pub async fn generate_config(
    session: &Session,
    request: generate::Request,
) -> Answered<generate::Response> {
    let target = resource(session, &request.type_name)?;
    let config = config_for(target.block(), &decode(session, target, &request.state)?);
    Ok(generate::Response { config: encode(session, target, &config)?, diagnostics: Vec::new() })
}
