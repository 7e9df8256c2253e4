//! The limits on a request's body.
//!
//! tonic makes room for a message on the word of its length prefix, which can lie. So it is handed
//! each message only once all of it has arrived.

use bytes::{Bytes, BytesMut};
use futures_util::stream;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Frame, Incoming};
use tonic::{Status, body::Body};

use super::budget::{Budget, Share};
use crate::value::{ByteSize, MAX_MESSAGE_BYTES};

/// A flag for compression, and a length.
const PREFIX_BYTES: usize = 5;

/// `body` with one whole message in each frame. What is held back is taken from `arriving`.
pub(super) fn whole_messages(body: Incoming, arriving: Budget) -> Body {
    let reader = Reader { body, arriving, held: BytesMut::new() };
    Body::new(StreamBody::new(stream::try_unfold(reader, async |mut reader| {
        let message = reader.next_message().await?;
        Ok::<_, Status>(message.map(|message| (Frame::data(message), reader)))
    })))
}

struct Reader {
    body: Incoming,
    arriving: Budget,
    held: BytesMut,
}

impl Reader {
    async fn next_message(&mut self) -> Result<Option<Bytes>, Status> {
        let mut share = self.take_share(0)?;
        loop {
            if let Some(message) = self.take_if_whole()? {
                return Ok(Some(message));
            }
            share.merge(self.take_share(self.held.len() - share.num_permits())?);
            let Some(frame) = self.body.frame().await else { break };
            let frame = frame.map_err(|error| Status::cancelled(error.to_string()))?;
            self.held.extend_from_slice(frame.data_ref().map_or(&[], |data| data));
        }
        if self.held.is_empty() {
            return Ok(None);
        }
        Err(Status::invalid_argument("the message is shorter than its length prefix says"))
    }

    fn take_if_whole(&mut self) -> Result<Option<Bytes>, Status> {
        let Some(&[_, length @ ..]) = self.held.first_chunk::<PREFIX_BYTES>() else {
            return Ok(None);
        };
        let length = u32::from_be_bytes(length) as usize;
        if length > MAX_MESSAGE_BYTES {
            let limit = ByteSize(MAX_MESSAGE_BYTES);
            let refusal = format!("the message is past the limit of {limit}");
            return Err(Status::resource_exhausted(refusal));
        }
        if self.held.len() < PREFIX_BYTES + length {
            return Ok(None);
        }
        if self.held.len() > PREFIX_BYTES + length {
            return Ok(Some(self.held.split_to(PREFIX_BYTES + length).freeze()));
        }
        // With no other owner, the buffer can become tonic's own.
        Ok(Some(std::mem::take(&mut self.held).freeze()))
    }

    fn take_share(&self, bytes: usize) -> Result<Share, Status> {
        let refusal = "too many large requests are arriving at once; lower -parallelism";
        self.arriving.take(bytes).ok_or_else(|| Status::resource_exhausted(refusal))
    }
}
