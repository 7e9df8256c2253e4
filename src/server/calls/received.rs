//! The objects of a read, a plan or an apply, decoded in little more memory than they came in.
//!
//! A request's values are all slices of one buffer, which holds a large string up to three times.
//! So equal strings are decoded once, and the buffer is given up as early as can be.

use bytes::Bytes;

use super::convert::{decode_meta, decode_sharing};
use crate::{
    pipeline::{Request, Session, Target},
    protocol::wire::{DynamicValue, apply_resource_change, plan_resource_change, read_resource},
    server::reply::Answered,
    value::Value,
};

/// A smaller prior state is not worth moving.
const LARGE_STATE_BYTES: usize = 1 << 20;

/// The parts of a request that are read. The others are dropped when it is made.
#[derive(Default)]
pub(super) struct Received {
    prior: Option<DynamicValue>,
    config: Option<DynamicValue>,
    planned: Option<DynamicValue>,
    meta: Option<DynamicValue>,
    private: Bytes,
}

impl From<read_resource::Request> for Received {
    fn from(request: read_resource::Request) -> Received {
        Received {
            prior: request.current_state,
            meta: request.provider_meta,
            private: request.private,
            ..Received::default()
        }
    }
}

/// The engine's proposed state is never decoded: it can't tell a removed value from a kept one.
impl From<plan_resource_change::Request> for Received {
    fn from(request: plan_resource_change::Request) -> Received {
        Received {
            prior: request.prior_state,
            config: request.config,
            planned: None,
            meta: request.provider_meta,
            private: request.prior_private,
        }
    }
}

impl From<apply_resource_change::Request> for Received {
    fn from(request: apply_resource_change::Request) -> Received {
        Received {
            prior: request.prior_state,
            config: request.config,
            planned: request.planned_state,
            meta: request.provider_meta,
            private: request.planned_private,
        }
    }
}

impl Received {
    pub fn decode(mut self, session: &Session, target: Target) -> Answered<Request> {
        let private = Bytes::copy_from_slice(&self.private);
        let meta = decode_meta(session, &self.meta)?;
        let config = decode_sharing(session, target, &self.config, &Value::Null)?;
        let planned = decode_sharing(session, target, &self.planned, &config)?;

        let mut prior = self.prior.take();
        drop(self);
        if let Some(prior) = prior.as_mut().filter(|prior| prior.msgpack.len() >= LARGE_STATE_BYTES)
        {
            // The last slice of a buffer takes that buffer over, and so can free the rest of it.
            let mut alone = Vec::from(std::mem::take(&mut prior.msgpack));
            alone.shrink_to_fit();
            prior.msgpack = alone.into();
        }
        let prior = decode_sharing(
            session,
            target,
            &prior,
            if planned.is_null() { &config } else { &planned },
        )?;
        Ok(Request { prior, config, planned, private, meta })
    }
}
