//! The calls that answer with a stream: lists and actions.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use prost::Message;
use tokio::sync::mpsc;

use super::{
    Connection,
    calls::{decode, encode, to_wire},
    connection::{Reply, malformed},
    resource_calls::identity,
};
use crate::{
    protocol::{
        grpc::Replies,
        wire::{
            self,
            invoke_action::{self, event},
            list_resource,
        },
    },
    provider::Listed,
    schema::{Diagnostic, Kind, has_errors},
};

/// How far a handler may run ahead of the engine.
const BACKLOG: usize = 64;

impl Reply for list_resource::Event {
    fn failed(diagnostic: Diagnostic) -> Self {
        Self { diagnostic: vec![diagnostic.into()], ..Self::default() }
    }

    fn diagnostics(&self) -> &[wire::Diagnostic] {
        &self.diagnostic
    }
}

impl Reply for event::Completed {
    fn failed(diagnostic: Diagnostic) -> Self {
        Self { diagnostics: vec![diagnostic.into()] }
    }

    fn diagnostics(&self) -> &[wire::Diagnostic] {
        &self.diagnostics
    }
}

fn replies(mut events: mpsc::Receiver<impl Message + 'static>) -> Replies {
    stream::poll_fn(move |context| events.poll_recv(context))
        .map(|event| Ok(event.encode_to_vec().into()))
        .boxed()
}

pub(super) fn list(connection: Arc<Connection>, request: Bytes) -> Replies {
    let request = match list_resource::Request::decode(request) {
        Ok(request) => request,
        Err(error) => return stream::iter([Err(malformed(error))]).boxed(),
    };
    let (events, stream) = mpsc::channel(BACKLOG);
    tokio::spawn(async move {
        let last = connection.answer("ListResource", async {
            let session = connection.session()?;
            let target = session.pipeline().target(Kind::List, &request.type_name)?;
            let resource = session.pipeline().target(Kind::Resource, &request.type_name)?;
            let config = decode(target, &request.config)?;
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
                            encode(resource, &state)?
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
        });
        if let Some(failure) = Some(last.await).filter(|last| !last.diagnostic.is_empty()) {
            _ = events.send(failure).await;
        }
    });
    replies(stream)
}

/// An action is a mutation, so it goes on if the engine stops listening.
pub(super) fn invoke(connection: Arc<Connection>, request: Bytes) -> Replies {
    let request = match invoke_action::Request::decode(request) {
        Ok(request) => request,
        Err(error) => return stream::iter([Err(malformed(error))]).boxed(),
    };
    let (events, stream) = mpsc::channel(BACKLOG);
    connection.clone().outlive(async move {
        let send = async |event| _ = events.send(invoke_action::Event { r#type: Some(event) }).await;
        let (sender, mut progress) = mpsc::channel(BACKLOG);
        let mut running = std::pin::pin!(connection.answer("InvokeAction", async {
            let session = connection.session()?;
            let target = session.pipeline().target(Kind::Action, &request.action_type)?;
            let config = decode(target, &request.config)?;
            // Nothing validates again between plan and here, where the last unknowns are gone.
            let mut diagnostics = session.check(target, &config);
            if !has_errors(&diagnostics) {
                diagnostics = session.invoke(target, &config, sender).await;
            }
            Ok(event::Completed { diagnostics: to_wire(diagnostics) })
        }));
        let completed = loop {
            tokio::select! {
                biased;
                Some(message) = progress.recv() => send(event::Type::Progress(event::Progress { message })).await,
                completed = &mut running => break completed,
            }
        };
        while let Ok(message) = progress.try_recv() {
            send(event::Type::Progress(event::Progress { message })).await;
        }
        send(event::Type::Completed(completed)).await;
    });
    replies(stream)
}
