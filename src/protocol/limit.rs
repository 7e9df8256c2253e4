//! The limits on a request's body.
//!
//! tonic makes room for a message on the word of its length prefix, which can lie. So it is handed
//! each message only once all of it has arrived.

use bytes::{Buf, Bytes};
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
    let reader = Reader { body, arriving, unread: Bytes::new() };
    Body::new(StreamBody::new(stream::try_unfold(reader, async |mut reader| {
        let message = reader.next_message().await?;
        Ok::<_, Status>(message.map(|message| (Frame::data(message), reader)))
    })))
}

struct Reader {
    body: Incoming,
    arriving: Budget,
    /// The rest of the last frame.
    unread: Bytes,
}

impl Reader {
    /// The next message with its prefix, in a buffer of its own that tonic can adopt.
    async fn next_message(&mut self) -> Result<Option<Bytes>, Status> {
        if !self.has_more().await? {
            return Ok(None);
        }
        let mut message = Vec::new();
        self.read_up_to(PREFIX_BYTES, &mut message).await?;
        let length = (&message[1..]).get_u32() as usize;
        if length > MAX_MESSAGE_BYTES {
            let limit = ByteSize(MAX_MESSAGE_BYTES);
            let refusal = format!("the message is past the limit of {limit}");
            return Err(Status::resource_exhausted(refusal));
        }
        self.read_up_to(PREFIX_BYTES + length, &mut message).await?;
        Ok(Some(message.into()))
    }

    async fn read_up_to(&mut self, end: usize, message: &mut Vec<u8>) -> Result<(), Status> {
        let mut share = self.take_share(0)?;
        while message.len() < end {
            // Only what waits for more is charged, so a sidecar that is full still takes small calls.
            if self.unread.is_empty() {
                share.merge(self.take_share(message.capacity() - share.num_permits())?);
            }
            if !self.has_more().await? {
                let refusal = "the message is shorter than its length prefix says";
                return Err(Status::invalid_argument(refusal));
            }
            let part = self.unread.split_to(self.unread.len().min(end - message.len()));
            // The room doubles as the bytes arrive, and never passes their end.
            let needed = message.len() + part.len();
            if needed > message.capacity() {
                message.reserve_exact((2 * needed).min(end) - message.len());
            }
            message.extend_from_slice(&part);
        }
        Ok(())
    }

    async fn has_more(&mut self) -> Result<bool, Status> {
        while self.unread.is_empty() {
            let Some(frame) = self.body.frame().await else { return Ok(false) };
            let frame = frame.map_err(|error| Status::cancelled(error.to_string()))?;
            self.unread = frame.into_data().unwrap_or_default();
        }
        Ok(true)
    }

    fn take_share(&self, bytes: usize) -> Result<Share, Status> {
        let refusal = "too many large requests are arriving at once; lower -parallelism";
        self.arriving.take(bytes).ok_or_else(|| Status::resource_exhausted(refusal))
    }
}
