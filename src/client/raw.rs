//! gRPC calls whose messages stay bytes. On the wire a unary call is a stream of one reply.

use bytes::{Buf, BufMut, Bytes};
use futures_util::{StreamExt, TryStreamExt, stream::BoxStream};
use tonic::{
    Status,
    codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder},
};

use crate::{
    protocol::{http2::Channel, net::Stream},
    value::MAX_MESSAGE_BYTES,
};

/// The call by which a Go provider sends what it prints. It stays open as long as the connection.
pub(super) const STREAM_STDIO: &str = "/plugin.GRPCStdio/StreamStdio";

/// The encoded replies to one call.
pub type Replies = BoxStream<'static, Result<Bytes, Status>>;

/// The calling side of one connection. Clones share it.
#[derive(Clone)]
pub struct RawClient(tonic::client::Grpc<Channel>);

impl RawClient {
    /// Starts HTTP/2 on `stream`. The connection closes when the last clone is dropped.
    pub async fn over(stream: Box<dyn Stream>) -> hyper::Result<RawClient> {
        let grpc =
            tonic::client::Grpc::with_origin(Channel::over(stream).await?, Channel::origin());
        Ok(RawClient(grpc.max_decoding_message_size(MAX_MESSAGE_BYTES)))
    }

    /// Calls `path`, and gives the replies as they come.
    pub async fn stream(&self, path: &str, request: Bytes) -> Result<Replies, Status> {
        let path = path.parse().map_err(|_| Status::invalid_argument("not a method's path"))?;
        let mut grpc = self.0.clone();
        let response = grpc.server_streaming(tonic::Request::new(request), path, Raw).await?;
        Ok(response.into_inner().boxed())
    }

    /// Calls `path`, which has one reply.
    pub async fn unary(&self, path: &str, request: Bytes) -> Result<Bytes, Status> {
        let replies: Vec<Bytes> = self.stream(path, request).await?.try_collect().await?;
        replies.into_iter().next().ok_or_else(|| Status::internal("the call ended with no reply"))
    }
}

/// A codec that leaves messages as they are.
#[derive(Clone, Copy)]
pub(super) struct Raw;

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
