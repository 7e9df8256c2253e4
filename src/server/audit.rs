//! A sidecar's audit trail: a line before each create, update and delete, and one when it ends.

use super::object_name::{naming, object_name, secrets_of};
use crate::{
    handler::Method,
    pipeline::{Outcome, Request, Session, Target},
    schema::Severity,
    value::Value,
};

/// A change that has been logged as begun.
pub(super) struct Audit<'a> {
    connection: u64,
    session: &'a Session,
    target: Target<'a>,
    request: &'a Request,
}

impl<'a> Audit<'a> {
    /// Logs the change before it is sent, so that a sidecar that is killed leaves a trace of it.
    pub fn begin(
        connection: u64,
        session: &'a Session,
        target: Target<'a>,
        request: &'a Request,
    ) -> Audit<'a> {
        let audit = Audit { connection, session, target, request };
        let (operation, r#type) = (audit.operation(), target.name.as_str());
        let secrets = secrets_of(session, target, request, &Value::Null);
        let object = object_name(target.schema, audit.object(&Value::Null), &secrets);
        tracing::info!(connection, operation, "type" = r#type, object, "{operation} begins");
        audit
    }

    /// Logs how it ended.
    pub fn end(self, outcome: &Outcome) {
        let Audit { connection, session, target, request } = self;
        let (operation, r#type) = (self.operation(), target.name.as_str());
        let mut secrets = secrets_of(session, target, request, &outcome.state);
        let named = self.object(&outcome.state);
        let object = object_name(target.schema, named, &secrets);
        let Some(error) = outcome.diagnostics.iter().find(|d| d.severity == Severity::Error) else {
            tracing::info!(connection, operation, "type" = r#type, object, "{operation} succeeded");
            return;
        };
        // An API's refusal often quotes what it was sent.
        let shown = naming(target.schema, named);
        for values in [&request.prior, &request.config] {
            let members = target.block().names().iter().zip(values.children());
            let others = members.filter(|(name, _)| !shown.contains(name));
            others.for_each(|(_, value)| secrets.add_all(value));
        }
        let cause = &*secrets.scrub(&error.summary);
        tracing::error!(
            connection,
            operation,
            "type" = r#type,
            object,
            cause,
            "{operation} failed"
        );
    }

    fn operation(&self) -> &'static str {
        match (self.request.prior.is_null(), self.request.planned.is_null()) {
            (true, _) => Method::Create.name(),
            (false, true) => Method::Delete.name(),
            (false, false) => Method::Update.name(),
        }
    }

    /// The latest that is known of the object.
    fn object<'b>(&'b self, state: &'b Value) -> &'b Value {
        let known = [state, &self.request.prior].into_iter().find(|object| !object.is_null());
        known.unwrap_or(&self.request.planned)
    }
}
