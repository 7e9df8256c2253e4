//! The calls about the provider as a whole, and its functions.

use prost::Message;

use super::{
    convert::{decode, to_wire},
    pulumi,
};
use crate::{
    pipeline::{FunctionError, Session},
    protocol,
    protocol::{
        convert::decode_value,
        wire::{
            call_function, configure_provider, get_functions, get_metadata,
            get_resource_identity_schemas, stop_provider, validate_provider_config,
        },
    },
    schema::{Diagnostic, Kind},
    server::reply::Answered,
    value::msgpack,
};

pub async fn metadata(
    session: &Session,
    _: get_metadata::Request,
) -> Answered<get_metadata::Response> {
    use get_metadata::*;
    let schema = session.pipeline().schema();
    let names = |kind| session.pipeline().type_names(kind).into_iter().map(ToString::to_string);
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

pub async fn identity_schemas(
    session: &Session,
    _: get_resource_identity_schemas::Request,
) -> Answered<get_resource_identity_schemas::Response> {
    let Some(types) = session.pipeline().lazy_types() else {
        return Ok(protocol::schema::identities(session.pipeline().schema()));
    };
    Message::decode(types.encoded_identities()?)
        .map_err(|error| Diagnostic::error("The identities can't be read", error.to_string()))
}

pub async fn functions(
    session: &Session,
    _: get_functions::Request,
) -> Answered<get_functions::Response> {
    let functions = protocol::schema::functions(session.pipeline().schema());
    Ok(get_functions::Response { functions, diagnostics: Vec::new() })
}

pub async fn validate_provider(
    session: &Session,
    request: validate_provider_config::Request,
) -> Answered<validate_provider_config::Response> {
    let target = session.pipeline().settings();
    let diagnostics =
        to_wire(session.validate(target, &decode(session, target, &request.config)?).await);
    Ok(validate_provider_config::Response { diagnostics })
}

pub async fn configure(
    session: &Session,
    request: configure_provider::Request,
) -> Answered<configure_provider::Response> {
    session.set_pulumi(request.terraform_version == pulumi::BRIDGE);
    let config = decode(session, session.pipeline().settings(), &request.config)?;
    Ok(configure_provider::Response { diagnostics: to_wire(session.configure(&config)) })
}

pub async fn stop(
    session: &Session,
    _: stop_provider::Request,
) -> Answered<stop_provider::Response> {
    session.stop();
    Ok(stop_provider::Response::default())
}

pub async fn call_function(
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

/// The answer to every call about a state store.
pub async fn no_state_stores<Request, Response>(_: &Session, _: Request) -> Answered<Response> {
    let detail =
        "terrashim providers have no state stores. Keep state in one of the engine's backends.";
    Err(Diagnostic::error("State stores are not supported", detail))
}
