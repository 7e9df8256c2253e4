//! A sidecar's audit trail: a line before each create, update and delete, and one when it ends.

use super::object_name::{ObjectName, secrets_of};
use crate::{
    handler::Method,
    pipeline::{Outcome, Request, Session, Target},
    schema::Severity,
    value::Value,
};

/// Applies a change. It is logged before it is sent, so that a sidecar that is killed leaves a trace.
pub(super) async fn apply_audited(
    connection: u64,
    session: &Session,
    target: Target<'_>,
    request: &Request,
) -> Outcome {
    let (method, before) = match (&request.prior, &request.planned) {
        (Value::Null, planned) => (Method::Create, planned),
        (prior, Value::Null) => (Method::Delete, prior),
        (prior, _) => (Method::Update, prior),
    };
    let (operation, r#type) = (method.name(), target.name.as_str());
    let secrets = secrets_of(session, target, request, &Value::Null);
    let object = ObjectName::of(target.schema, before, &secrets).for_log();
    tracing::info!(connection, operation, "type" = r#type, object, "{operation} begins");

    let outcome = session.apply(target, request).await;

    let mut secrets = secrets_of(session, target, request, &outcome.state);
    let latest = if outcome.state.is_null() { before } else { &outcome.state };
    let named = ObjectName::of(target.schema, latest, &secrets);
    let object = named.for_log();
    let Some(error) = outcome.diagnostics.iter().find(|d| d.severity == Severity::Error) else {
        tracing::info!(connection, operation, "type" = r#type, object, "{operation} succeeded");
        return outcome;
    };
    // An API's refusal often quotes what it was sent.
    for values in [&request.prior, &request.config] {
        let members = target.block().names().iter().zip(values.children());
        let others = members.filter(|(name, _)| !named.is_logged(name));
        others.for_each(|(_, value)| secrets.add_all(value));
    }
    let cause = &*secrets.scrub(&error.summary);
    tracing::error!(connection, operation, "type" = r#type, object, cause, "{operation} failed");
    outcome
}
