//! What the calls of one provider configuration tell each other.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::sync::OnceCell;
use url::Url;

use super::{
    body::Wanted,
    object::{Object, part},
    response::Response,
    transport::Outgoing,
};
use crate::{
    expression::to_text,
    value::{Text, Value},
};

/// An object's type, and the parts of its address.
pub type ObjectKey = (Text, Vec<Option<Text>>);
/// A request's URL, headers and body, and what is read of its response.
type PageKey = (Url, Vec<Vec<u8>>, Option<Bytes>, Option<Arc<Wanted>>);

#[derive(Default)]
pub struct Shared {
    /// The mark of each object that was created, and has not been refreshed or deleted since.
    pub created: Mutex<HashMap<ObjectKey, Value>>,
    listings: Mutex<Listings>,
}

/// The pages that refreshes have read since the last mutation.
#[derive(Default)]
struct Listings {
    pages: HashMap<PageKey, Arc<OnceCell<Response>>>,
    refreshed: HashSet<ObjectKey>,
}

impl Shared {
    pub fn forget_listings(&self) {
        *self.listings.lock() = Listings::default();
    }

    /// Notes that an object is being refreshed. An engine does that once in a run, so a second
    /// time starts a new one.
    pub fn begin_refresh(&self, key: ObjectKey, uses_listing: bool) {
        self.created.lock().remove(&key);
        let mut listings = self.listings.lock();
        if uses_listing && !listings.refreshed.insert(key.clone()) {
            *listings = Listings { pages: HashMap::new(), refreshed: HashSet::from([key]) };
        }
    }

    /// The place of the response to `outgoing`, which the first to want it fills.
    pub fn page(&self, outgoing: &Outgoing) -> Arc<OnceCell<Response>> {
        let headers = outgoing.headers.iter();
        let headers = headers.map(|(name, value)| [name.as_ref(), value.as_bytes()].join(&b':'));
        let key = (
            outgoing.url.clone(),
            headers.collect(),
            outgoing.body.clone(),
            outgoing.wanted.clone(),
        );
        self.listings.lock().pages.entry(key).or_default().clone()
    }
}

impl Object<'_> {
    pub fn shared(&self) -> &Shared {
        &self.caller.connection.shared
    }

    /// What tells `object` from all others of this configuration.
    pub fn key_of(&self, object: &Value) -> ObjectKey {
        let address = self.declared.address.iter().map(|names| to_text(part(object, names)));
        (self.call.params.type_name.clone(), address.collect())
    }
}
