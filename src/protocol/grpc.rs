//! gRPC with messages as bytes, so that one code path carries every call, on either side.
//!
//! On the wire a unary call is a stream of one, so every call here has a stream of replies.

use std::{
    convert::Infallible,
    io::Cursor,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use bytes::{Buf, BufMut, Bytes, buf::Chain};
use futures_util::{StreamExt, TryStreamExt, future::BoxFuture, stream::BoxStream};
use http::header::CONTENT_TYPE;
use http_body_util::BodyExt;
use hyper::{
    body::{Frame, Incoming},
    client, server,
};
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio_util::sync::CancellationToken;
pub use tonic::Status;
use tonic::{
    body::Body,
    codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder},
    metadata::GRPC_CONTENT_TYPE,
};

use super::net::Stream;
use crate::value::MAX_MESSAGE_BYTES;

/// HTTP/2's own window of 64 KiB would stall a large message on every round trip.
const WINDOW_BYTES: u32 = 16 << 20;
const FRAME_BYTES: u32 = 1 << 20;
/// A flag for compression, and a length.
const PREFIX_BYTES: usize = 5;

/// The encoded replies to one call.
pub type Replies = BoxStream<'static, Result<Bytes, Status>>;

/// What answers the calls of one connection.
pub trait Service: Send + Sync + 'static {
    /// Answers the call to `path`, such as `/tfplugin6.Provider/ReadResource`.
    ///
    /// The stream is dropped if the caller cancels or the connection is lost.
    fn call(self: Arc<Self>, path: &str, request: Bytes) -> Replies;
}

/// Serves one connection until it closes. After `drain` it takes no new calls, and ends with the last.
pub async fn serve(
    stream: Box<dyn Stream>,
    service: Arc<dyn Service>,
    drain: &CancellationToken,
) -> hyper::Result<()> {
    let connection = server::conn::http2::Builder::new(TokioExecutor::new())
        .initial_stream_window_size(WINDOW_BYTES)
        .initial_connection_window_size(4 * WINDOW_BYTES)
        .max_frame_size(FRAME_BYTES)
        .max_concurrent_streams(None)
        .auto_date_header(false)
        .serve_connection(TokioIo::new(stream), Route(service));
    let mut connection = std::pin::pin!(connection);
    match drain.run_until_cancelled(connection.as_mut()).await {
        Some(closed) => closed,
        None => {
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    }
}

struct Route(Arc<dyn Service>);

impl hyper::service::Service<http::Request<Incoming>> for Route {
    type Response = http::Response<Framed>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Self::Response, Infallible>>;

    fn call(&self, request: http::Request<Incoming>) -> Self::Future {
        let (service, (head, body)) = (self.0.clone(), request.into_parts());
        Box::pin(async move {
            let replies = match first_message(body).await {
                Ok(message) => service.call(head.uri.path(), message),
                Err(refusal) => futures_util::stream::iter([Err(refusal)]).boxed(),
            };
            let mut response = http::Response::new(Framed(Some(replies)));
            response.headers_mut().insert(CONTENT_TYPE, GRPC_CONTENT_TYPE);
            Ok(response)
        })
    }
}

fn too_large() -> Status {
    Status::resource_exhausted("the message is past the limit of 256 MiB")
}

/// Reads a request. tonic would make room for it on the word of its length prefix, which can lie.
async fn first_message(mut body: Incoming) -> Result<Bytes, Status> {
    let (mut bytes, mut end) = (Vec::new(), usize::MAX);
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|error| Status::cancelled(error.to_string()))?;
        let data = frame.data_ref().map_or(&[][..], |data| data);
        bytes.extend_from_slice(&data[..data.len().min(end.saturating_sub(bytes.len()))]);
        if let Some(&[is_compressed, ref length @ ..]) = bytes.first_chunk::<PREFIX_BYTES>() {
            let length = u32::from_be_bytes(*length) as usize;
            if length > MAX_MESSAGE_BYTES {
                return Err(too_large());
            } else if is_compressed != 0 {
                return Err(Status::unimplemented("compressed messages are not supported"));
            }
            end = PREFIX_BYTES + length;
        }
    }
    if bytes.len() < end {
        return Err(Status::invalid_argument("the message is shorter than its length prefix says"));
    }
    Ok(Bytes::from(bytes).slice(PREFIX_BYTES..end))
}

/// A response's body: each reply behind its prefix, and then the status. tonic would copy the replies.
struct Framed(Option<Replies>);

impl hyper::body::Body for Framed {
    type Data = Chain<Cursor<[u8; PREFIX_BYTES]>, Bytes>;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context,
    ) -> Poll<Option<Result<Frame<Self::Data>, Status>>> {
        let Some(replies) = &mut self.0 else { return Poll::Ready(None) };
        let status = match ready!(replies.poll_next_unpin(context)) {
            Some(Ok(reply)) if reply.len() <= MAX_MESSAGE_BYTES => {
                let [a, b, c, d] = (reply.len() as u32).to_be_bytes();
                return Poll::Ready(Some(Ok(Frame::data(
                    Cursor::new([0, a, b, c, d]).chain(reply),
                ))));
            }
            Some(Ok(_)) => too_large(),
            Some(Err(status)) => status,
            None => Status::ok(""),
        };
        self.0 = None;
        let mut trailers = http::HeaderMap::new();
        Poll::Ready(Some(status.add_header(&mut trailers).map(|()| Frame::trailers(trailers))))
    }
}

/// The calling side of one connection. Clones share it.
#[derive(Clone)]
pub struct Client(client::conn::http2::SendRequest<Body>);

impl Client {
    /// Starts HTTP/2 on `stream`. The connection closes when the last clone is dropped.
    pub async fn over(stream: Box<dyn Stream>) -> hyper::Result<Client> {
        let (sender, connection) = client::conn::http2::Builder::new(TokioExecutor::new())
            .initial_stream_window_size(WINDOW_BYTES)
            .initial_connection_window_size(4 * WINDOW_BYTES)
            .max_frame_size(FRAME_BYTES)
            .handshake(TokioIo::new(stream))
            .await?;
        tokio::spawn(connection);
        Ok(Client(sender))
    }

    /// Calls `path`, and gives the replies as they come.
    pub async fn stream(&self, path: &str, request: Bytes) -> Result<Replies, Status> {
        let path = path.parse().map_err(|_| Status::invalid_argument("not a method's path"))?;
        let origin = http::Uri::from_static("http://localhost");
        let mut grpc = tonic::client::Grpc::with_origin(self.clone(), origin)
            .max_decoding_message_size(MAX_MESSAGE_BYTES);
        Ok(grpc
            .server_streaming(tonic::Request::new(request), path, Raw)
            .await?
            .into_inner()
            .boxed())
    }

    /// Calls `path`, which has one reply.
    pub async fn unary(&self, path: &str, request: Bytes) -> Result<Bytes, Status> {
        let replies: Vec<Bytes> = self.stream(path, request).await?.try_collect().await?;
        replies.into_iter().next().ok_or_else(|| Status::internal("the call ended with no reply"))
    }
}

impl tower_service::Service<http::Request<Body>> for Client {
    type Response = http::Response<Incoming>;
    type Error = hyper::Error;
    type Future = BoxFuture<'static, hyper::Result<Self::Response>>;

    fn poll_ready(&mut self, context: &mut Context) -> Poll<hyper::Result<()>> {
        self.0.poll_ready(context)
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        Box::pin(self.0.send_request(request))
    }
}

/// A codec that leaves messages as they are.
#[derive(Clone, Copy)]
struct Raw;

impl Codec for Raw {
    type Encode = Bytes;
    type Decode = Bytes;
    type Encoder = Raw;
    type Decoder = Raw;

    fn encoder(&mut self) -> Raw {
        Raw
    }

    fn decoder(&mut self) -> Raw {
        Raw
    }
}

impl Encoder for Raw {
    type Item = Bytes;
    type Error = Status;

    fn encode(&mut self, message: Bytes, out: &mut EncodeBuf) -> Result<(), Status> {
        out.put(message);
        Ok(())
    }
}

impl Decoder for Raw {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, input: &mut DecodeBuf) -> Result<Option<Bytes>, Status> {
        Ok(Some(input.copy_to_bytes(input.remaining())))
    }
}
