//! The calls about what has no stored state: data sources, ephemeral resources, lists and actions.

use time::OffsetDateTime;

use super::convert::{decode, decode_meta, encode, to_wire};
use crate::{
    handler::Method,
    pipeline::{Request, Session, TIME_TO_CLOSE},
    protocol::wire::{
        close_ephemeral_resource as close, open_ephemeral_resource as open, plan_action,
        read_data_source, renew_ephemeral_resource as renew, validate_action_config,
        validate_data_resource_config, validate_ephemeral_resource_config,
        validate_list_resource_config,
    },
    schema::{Diagnostic, Kind},
    server::reply::Answered,
};

/// The validation calls differ only in their types' names.
macro_rules! validates {
    ($($name:ident: $call:ident, $kind:ident, $type_name:ident;)*) => {$(
        pub async fn $name(session: &Session, request: $call::Request) -> Answered<$call::Response> {
            let target = session.pipeline().target(Kind::$kind, &request.$type_name)?;
            let diagnostics = session.validate(target, &decode(session, target, &request.config)?).await;
            Ok($call::Response { diagnostics: to_wire(diagnostics) })
        }
    )*};
}

validates! {
    validate_data: validate_data_resource_config, Data, type_name;
    validate_ephemeral: validate_ephemeral_resource_config, Ephemeral, type_name;
    validate_list: validate_list_resource_config, List, type_name;
    validate_action: validate_action_config, Action, action_type;
}

/// An action has nothing to plan, but here its configuration is better known than at validation.
pub async fn plan_action(
    session: &Session,
    request: plan_action::Request,
) -> Answered<plan_action::Response> {
    let target = session.pipeline().target(Kind::Action, &request.action_type)?;
    let diagnostics = session.check(target, &decode(session, target, &request.config)?);
    Ok(plan_action::Response { diagnostics: to_wire(diagnostics), deferred: None })
}

pub async fn read_data(
    session: &Session,
    request: read_data_source::Request,
) -> Answered<read_data_source::Response> {
    let target = session.pipeline().target(Kind::Data, &request.type_name)?;
    let (config, meta) =
        (decode(session, target, &request.config)?, decode_meta(session, &request.provider_meta)?);
    let outcome = session.read_data(target, &Request { config, meta, ..Request::default() }).await;
    let state = encode(session, target, &outcome.state)?;
    Ok(read_data_source::Response {
        state,
        diagnostics: to_wire(outcome.diagnostics),
        deferred: None,
    })
}

pub async fn open(session: &Session, request: open::Request) -> Answered<open::Response> {
    let target = session.pipeline().target(Kind::Ephemeral, &request.type_name)?;
    let config = decode(session, target, &request.config)?;
    let outcome = session.open(target, &Request { config, ..Request::default() }).await;
    Ok(open::Response {
        result: encode(session, target, &outcome.state)?,
        renew_at: outcome.renew_at.map(timestamp),
        private: Some(outcome.private),
        diagnostics: to_wire(outcome.diagnostics),
        deferred: None,
    })
}

pub async fn renew(session: &Session, request: renew::Request) -> Answered<renew::Response> {
    let target = session.pipeline().target(Kind::Ephemeral, &request.type_name)?;
    let outcome =
        session.follow_up(target, Method::Renew, request.private.unwrap_or_default()).await;
    Ok(renew::Response {
        renew_at: outcome.renew_at.map(timestamp),
        private: Some(outcome.private),
        diagnostics: to_wire(outcome.diagnostics),
    })
}

pub async fn close(session: &Session, request: close::Request) -> Answered<close::Response> {
    let target = session.pipeline().target(Kind::Ephemeral, &request.type_name)?;
    let outcome =
        session.follow_up(target, Method::Close, request.private.unwrap_or_default()).await;
    // The engine may have had `still_closing` by now.
    for diagnostic in &outcome.diagnostics {
        tracing::warn!("{diagnostic}");
    }
    Ok(close::Response { diagnostics: to_wire(outcome.diagnostics) })
}

/// The reply to a `close` that goes on, but that the engine can't wait for.
pub fn still_closing() -> close::Response {
    let detail = format!(
        "Its handler has not answered in {TIME_TO_CLOSE:?}, and an engine can't wait longer. \
         The call goes on. If it fails, only the provider's log says so."
    );
    let warning = Diagnostic::error("An ephemeral resource is still closing", detail);
    close::Response { diagnostics: vec![warning.into_warning().into()] }
}

fn timestamp(instant: OffsetDateTime) -> prost_types::Timestamp {
    prost_types::Timestamp { seconds: instant.unix_timestamp(), nanos: instant.nanosecond() as i32 }
}
