//! The calls about the provider, data sources, ephemeral resources and functions, from their wire
//! types and back.

use bytes::Bytes;
use prost::Message;
use time::OffsetDateTime;

use super::{Connection, connection::Reply};
use crate::{
    handler::Method,
    protocol::{
        self,
        convert::{decode_object, decode_value},
        wire::{
            self, call_function, close_ephemeral_resource as close, configure_provider,
            get_functions, get_metadata, get_provider_schema, get_resource_identity_schemas,
            open_ephemeral_resource as open, plan_action, read_data_source,
            renew_ephemeral_resource as renew, stop_provider, validate_action_config,
            validate_data_resource_config, validate_ephemeral_resource_config,
            validate_list_resource_config, validate_provider_config,
        },
    },
    provider::{FunctionError, Request, Session, Target},
    schema::{Diagnostic, Kind},
    value::{Value, msgpack},
};

pub(super) type Answered<T> = Result<T, Diagnostic>;

/// Makes a [`Reply`] of each module's `Response`.
macro_rules! replies_with_diagnostics {
    ($($call:ident),*) => {$(
        impl $crate::server::connection::Reply for $call::Response {
            #[allow(clippy::needless_update, reason = "some replies have no other field")]
            fn failed(diagnostic: $crate::schema::Diagnostic) -> Self {
                Self { diagnostics: vec![diagnostic.into()], ..Self::default() }
            }

            fn diagnostics(&self) -> &[$crate::protocol::wire::Diagnostic] {
                &self.diagnostics
            }
        }
    )*};
}
pub(super) use replies_with_diagnostics;

replies_with_diagnostics!(
    close,
    configure_provider,
    get_functions,
    get_metadata,
    get_provider_schema,
    get_resource_identity_schemas,
    open,
    plan_action,
    read_data_source,
    renew,
    validate_action_config,
    validate_data_resource_config,
    validate_ephemeral_resource_config,
    validate_list_resource_config,
    validate_provider_config
);

impl Reply for call_function::Response {
    fn failed(diagnostic: Diagnostic) -> Self {
        FunctionError::new(None, diagnostic).into()
    }

    fn has_errors(&self) -> bool {
        self.error.is_some()
    }
}

impl From<FunctionError> for call_function::Response {
    fn from(FunctionError { text, argument }: FunctionError) -> Self {
        let function_argument = argument.map(|index| index as i64);
        Self { result: None, error: Some(wire::FunctionError { text, function_argument }) }
    }
}

impl Reply for stop_provider::Response {
    fn failed(diagnostic: Diagnostic) -> Self {
        Self { error: diagnostic.to_string() }
    }
}

pub(super) fn decode(target: Target, given: &Option<wire::DynamicValue>) -> Answered<Value> {
    decode_object(given.as_ref(), target.block())
        .map_err(|fault| target.invalid("Invalid value", &fault))
}

pub(super) fn decode_meta(
    session: &Session,
    given: &Option<wire::DynamicValue>,
) -> Answered<Value> {
    let settings = session.pipeline().settings();
    let meta = session.pipeline().schema().meta.as_ref();
    meta.map_or(Ok(Value::Null), |schema| decode(Target { schema, ..settings }, given))
}

pub(super) fn encode(target: Target, object: &Value) -> Answered<Option<wire::DynamicValue>> {
    let encoded = target.block().encode(object);
    Ok(Some(
        encoded
            .map_err(|fault| target.invalid("A value can't be sent to the engine", &fault))?
            .into(),
    ))
}

pub(super) fn to_wire(diagnostics: Vec<Diagnostic>) -> Vec<wire::Diagnostic> {
    diagnostics.into_iter().map(Into::into).collect()
}

fn timestamp(instant: OffsetDateTime) -> prost_types::Timestamp {
    prost_types::Timestamp { seconds: instant.unix_timestamp(), nanos: instant.nanosecond() as i32 }
}

pub(super) fn schema(connection: &Connection) -> Bytes {
    let encode = || match connection.session() {
        Ok(session) => protocol::schema::encode_provider(session.pipeline().schema()),
        Err(faults) => get_provider_schema::Response::failed(faults).encode_to_vec().into(),
    };
    connection.server.encoded_schema.get_or_init(encode).clone()
}

pub(super) async fn metadata(
    session: &Session,
    _: get_metadata::Request,
) -> Answered<get_metadata::Response> {
    use get_metadata::*;
    let schema = session.pipeline().schema();
    let names = |kind| schema.types(kind).keys().map(ToString::to_string);
    Ok(Response {
        server_capabilities: Some(protocol::schema::CAPABILITIES),
        resources: names(Kind::Resource).map(|type_name| ResourceMetadata { type_name }).collect(),
        data_sources: names(Kind::Data).map(|type_name| DataSourceMetadata { type_name }).collect(),
        ephemeral_resources: names(Kind::Ephemeral)
            .map(|type_name| EphemeralResourceMetadata { type_name })
            .collect(),
        list_resources: names(Kind::List)
            .map(|type_name| ListResourceMetadata { type_name })
            .collect(),
        actions: names(Kind::Action).map(|type_name| ActionMetadata { type_name }).collect(),
        functions: schema
            .functions
            .keys()
            .map(|name| FunctionMetadata { name: name.to_string() })
            .collect(),
        ..Response::default()
    })
}

pub(super) async fn identity_schemas(
    session: &Session,
    _: get_resource_identity_schemas::Request,
) -> Answered<get_resource_identity_schemas::Response> {
    Ok(protocol::schema::identities(session.pipeline().schema()))
}

pub(super) async fn functions(
    session: &Session,
    _: get_functions::Request,
) -> Answered<get_functions::Response> {
    let functions = protocol::schema::functions(session.pipeline().schema());
    Ok(get_functions::Response { functions, diagnostics: Vec::new() })
}

pub(super) async fn validate_provider(
    session: &Session,
    request: validate_provider_config::Request,
) -> Answered<validate_provider_config::Response> {
    let target = session.pipeline().settings();
    let diagnostics = to_wire(session.validate(target, &decode(target, &request.config)?).await);
    Ok(validate_provider_config::Response { diagnostics })
}

pub(super) async fn configure(
    session: &Session,
    request: configure_provider::Request,
) -> Answered<configure_provider::Response> {
    let config = decode(session.pipeline().settings(), &request.config)?;
    Ok(configure_provider::Response { diagnostics: to_wire(session.configure(&config)) })
}

pub(super) async fn stop(
    session: &Session,
    _: stop_provider::Request,
) -> Answered<stop_provider::Response> {
    session.stop();
    Ok(stop_provider::Response::default())
}

/// The validation calls differ only in their types' names.
macro_rules! validates {
    ($($name:ident: $call:ident, $kind:ident, $type_name:ident;)*) => {$(
        pub(super) async fn $name(session: &Session, request: $call::Request) -> Answered<$call::Response> {
            let target = session.pipeline().target(Kind::$kind, &request.$type_name)?;
            let diagnostics = session.validate(target, &decode(target, &request.config)?).await;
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
pub(super) async fn plan_action(
    session: &Session,
    request: plan_action::Request,
) -> Answered<plan_action::Response> {
    let target = session.pipeline().target(Kind::Action, &request.action_type)?;
    let diagnostics = session.check(target, &decode(target, &request.config)?);
    Ok(plan_action::Response { diagnostics: to_wire(diagnostics), deferred: None })
}

pub(super) async fn read_data(
    session: &Session,
    request: read_data_source::Request,
) -> Answered<read_data_source::Response> {
    let target = session.pipeline().target(Kind::Data, &request.type_name)?;
    let (config, meta) =
        (decode(target, &request.config)?, decode_meta(session, &request.provider_meta)?);
    let outcome = session.read_data(target, &Request { config, meta, ..Request::default() }).await;
    let state = encode(target, &outcome.state)?;
    Ok(read_data_source::Response {
        state,
        diagnostics: to_wire(outcome.diagnostics),
        deferred: None,
    })
}

pub(super) async fn open(session: &Session, request: open::Request) -> Answered<open::Response> {
    let target = session.pipeline().target(Kind::Ephemeral, &request.type_name)?;
    let config = decode(target, &request.config)?;
    let outcome = session.open(target, &Request { config, ..Request::default() }).await;
    Ok(open::Response {
        result: encode(target, &outcome.state)?,
        renew_at: outcome.renew_at.map(timestamp),
        private: Some(outcome.private),
        diagnostics: to_wire(outcome.diagnostics),
        deferred: None,
    })
}

pub(super) async fn renew(session: &Session, request: renew::Request) -> Answered<renew::Response> {
    let target = session.pipeline().target(Kind::Ephemeral, &request.type_name)?;
    let outcome =
        session.follow_up(target, Method::Renew, request.private.unwrap_or_default()).await;
    Ok(renew::Response {
        renew_at: outcome.renew_at.map(timestamp),
        private: Some(outcome.private),
        diagnostics: to_wire(outcome.diagnostics),
    })
}

pub(super) async fn close(session: &Session, request: close::Request) -> Answered<close::Response> {
    let target = session.pipeline().target(Kind::Ephemeral, &request.type_name)?;
    let outcome =
        session.follow_up(target, Method::Close, request.private.unwrap_or_default()).await;
    Ok(close::Response { diagnostics: to_wire(outcome.diagnostics) })
}

pub(super) async fn call_function(
    session: &Session,
    request: call_function::Request,
) -> Answered<call_function::Response> {
    let result = async {
        let (_, function) = session.function(&request.name)?;
        let arguments = request.arguments.iter().enumerate().map(|(index, argument)| {
            let extra = || FunctionError::new(Some(index), "the function takes no such argument");
            let parameter = function.parameter(index).ok_or_else(extra)?;
            decode_value(argument, &parameter.implied_type())
                .map_err(|fault| FunctionError::about(index, parameter, &fault))
        });
        let value = session
            .call_function(&request.name, &arguments.collect::<Result<Vec<_>, _>>()?)
            .await?;
        msgpack::encode(&value, &function.returns.constraint().implied_type())
            .map_err(|fault| FunctionError::new(None, fault))
    };
    Ok(result.await.map_or_else(Into::into, |result| call_function::Response {
        result: Some(result.into()),
        error: None,
    }))
}

/// The encoded refusal, if `method` is one of the state store calls.
pub(super) fn refuse_state_store(method: &str) -> Option<Bytes> {
    let diagnostics_field = match method {
        "ValidateStateStoreConfig"
        | "ConfigureStateStore"
        | "WriteStateBytes"
        | "UnlockState"
        | "DeleteState" => 1,
        "LockState" | "GetStates" => 2,
        "ReadStateBytes" => 4,
        _ => return None,
    };
    let detail =
        "terrashim providers have no state stores. Keep state in one of the engine's backends.";
    let refusal =
        wire::Diagnostic::from(Diagnostic::error("State stores are not supported", detail));
    let mut reply = Vec::new();
    prost::encoding::message::encode(diagnostics_field, &refusal, &mut reply);
    Some(reply.into())
}
