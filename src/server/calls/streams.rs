//! The calls that answer with a stream: lists and actions. Each returns its last event.

use tokio::sync::mpsc;

use super::convert::{decode, encode, identity, to_wire};
use crate::{
    pipeline::{Listed, Session},
    protocol::wire::{invoke_action, invoke_action::event, list_resource},
    schema::{Kind, has_errors},
    server::reply::Answered,
};

/// How far a handler may run ahead of the engine.
pub const BACKLOG: usize = 64;

pub async fn list(
    session: &Session,
    request: list_resource::Request,
    events: mpsc::Sender<list_resource::Event>,
) -> Answered<list_resource::Event> {
    let target = session.pipeline().target(Kind::List, &request.type_name)?;
    let resource = session.pipeline().target(Kind::Resource, &request.type_name)?;
    let config = decode(session, target, &request.config)?;
    let (sender, mut found) = mpsc::channel::<Listed>(1);
    let search = async move {
        session.list(target, &config, request.limit.try_into().unwrap_or(0), &sender).await
    };
    let forward = async {
        while let Some(Listed { state, display_name, diagnostics }) = found.recv().await {
            let wants_object = request.include_resource_object && !state.is_null();
            let event = list_resource::Event {
                identity: identity(resource, &state),
                display_name: display_name.into(),
                resource_object: if wants_object {
                    encode(session, resource, &state)?
                } else {
                    None
                },
                diagnostic: to_wire(diagnostics),
            };
            if events.send(event).await.is_err() {
                break;
            }
        }
        Ok(list_resource::Event::default())
    };
    // The search ends with the stream, whether the engine or a fault ended that.
    tokio::select! {
        last = forward => last,
        last = async { search.await; std::future::pending().await } => last,
    }
}

/// An action is a mutation, so it goes on if the engine stops listening.
pub async fn invoke(
    session: &Session,
    request: invoke_action::Request,
    events: mpsc::Sender<invoke_action::Event>,
) -> Answered<event::Completed> {
    let target = session.pipeline().target(Kind::Action, &request.action_type)?;
    let config = decode(session, target, &request.config)?;
    // Nothing validates again between plan and here, where the last unknowns are gone.
    let diagnostics = session.check(target, &config);
    if has_errors(&diagnostics) {
        return Ok(event::Completed { diagnostics: to_wire(diagnostics) });
    }
    let tell = async |message| {
        let progress = event::Type::Progress(event::Progress { message });
        _ = events.send(invoke_action::Event { r#type: Some(progress) }).await;
    };
    let (sender, mut progress) = mpsc::channel(BACKLOG);
    let mut running = std::pin::pin!(session.invoke(target, &config, sender));
    let diagnostics = loop {
        tokio::select! {
            biased;
            Some(message) = progress.recv() => tell(message).await,
            diagnostics = &mut running => break diagnostics,
        }
    };
    while let Ok(message) = progress.try_recv() {
        tell(message).await;
    }
    Ok(event::Completed { diagnostics: to_wire(diagnostics) })
}
