//! Reads for a caller that studies an API: each is made once, and shows what was really answered.

use super::{
    backend::Rest,
    bindings::Result,
    caller::Caller,
    declared::{Body, Request, Target},
    object::{Object, normalized},
    pages::Pages,
};
use crate::{
    handler::{Call, Cause, HandlerError, Method},
    schema::Kind,
    value::Value,
};

/// An object as one read found it.
pub struct Sighting {
    /// Its JSON.
    pub json: Value,
    /// The attributes in that. What it leaves out is unknown.
    pub answer: Value,
}

/// What came of following a list's pages.
pub struct Walk {
    /// The items of the first page.
    pub first: Value,
    /// The body that had them.
    pub first_body: Value,
    /// The attributes of each object, unless a later page failed.
    pub objects: Option<Vec<Value>>,
}

impl Rest {
    /// Reads the object of `call`, unless it is gone.
    pub async fn inspect(&self, call: &Call) -> Result<Option<Sighting>> {
        let object = self.object(call).await?;
        object.shared().begin_refresh(object.key_of(&object.known), false);
        match object.look_up(&object.known).await {
            Ok(remote) => {
                Ok(Some(Sighting { json: remote.json, answer: normalized(&remote.answer) }))
            }
            Err(missing) if missing.is_free() => Ok(None),
            Err(other) => Err(other.error),
        }
    }

    /// The attributes of each object in the collection to which the create `call` would add. If
    /// nothing says how its pages go on, these are of the first.
    pub async fn collection(&self, call: &Call) -> Result<Vec<Value>> {
        let object = self.object(call).await?;
        let (lister, guessed) = (self.lister(call, &object), object.guessed_listing());
        let search = object.declared.search.as_ref().or(guessed.as_ref());
        let mut pages = object.first_page(lister.as_ref(), search).await?;
        let first = pages.result()?;
        let items = match pages.collect(first.clone(), usize::MAX, |_, _| Ok(true)).await {
            Err(error) if pages.exchange.request.next.is_none() => {
                first.items().ok_or(error)?.to_vec()
            }
            all => all?,
        };
        Ok(items.iter().map(|item| object.item_attributes(item)).collect())
    }

    /// The objects that the `list` block, or with `None` the request `search`, finds in the
    /// collection of the create `call`. The parameters `size` ask for a small first page.
    pub async fn walk_pages(
        &self,
        call: &Call,
        search: Option<&Request>,
        size: Option<&Value>,
    ) -> Result<Walk> {
        let object = self.object(call).await?;
        let lister = self.lister(call, &object).filter(|_| search.is_none());
        let mut pages = object.first_page(lister.as_ref(), search).await?;
        if let Some(size) = size {
            pages.start_again_with(size).await?;
        }
        let (first, first_body) = (pages.result()?, pages.exchange.response.body.clone());
        let items = pages.collect(first.clone(), usize::MAX, |_, _| Ok(true)).await.ok();
        let objects = items.map(|all| all.iter().map(|one| object.item_attributes(one)).collect());
        Ok(Walk { first, first_body, objects })
    }

    /// Fails unless the read `request` succeeds.
    pub async fn send(&self, call: &Call, request: &Request) -> Result<()> {
        let object = self.object(call).await?;
        let caller = Caller { bindings: object.bindings(&object.known), ..object.caller.clone() };
        caller.ask(request).await
    }

    /// `object` as a call of the `list` block of its name, if there is one.
    fn lister<'a>(&'a self, call: &Call, object: &Object<'a>) -> Option<Object<'a>> {
        let list = self.types.get(&(Kind::List, call.params.type_name.clone()))?;
        Some(object.as_list(list))
    }
}

impl<'a> Object<'a> {
    async fn first_page(
        &self,
        lister: Option<&Object<'a>>,
        search: Option<&'a Request>,
    ) -> Result<Pages<'_, 'a>> {
        let pages = self.first_of_collection(lister, search).await?;
        pages.ok_or(HandlerError::new(Cause::NotSent, "nothing lists it", ""))
    }

    /// A GET of the path above the object's, with the keys of its read.
    fn guessed_listing(&self) -> Option<Request> {
        let create = self.declared.requests(Method::Create).first()?;
        let target = match &create.target {
            Target::Path(path) if create.names_one() => Target::Path(path.parent()),
            other => other.clone(),
        };
        let read = self.declared.requests(Method::Read).first()?.clone();
        let (method, body) = (http::Method::GET, Body::None);
        Some(Request { method, target, body, result: None, matching: None, gone: None, ..read })
    }
}
