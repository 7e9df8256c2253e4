//! The key `unique`: the search for an object that a POST would overwrite.

use super::{
    bindings::Result,
    caller::{Caller, Exchange},
    declared::{Request, RestType},
    identity::is_same,
    matcher::Matcher,
    object::{Object, given},
    pages::Pages,
};
use crate::{
    handler::Method,
    schema::Attribute,
    value::{Text, Value},
};

impl<'a> Object<'a> {
    /// The attributes of an object in the collection that has the planned `unique` values, and
    /// the request that found it. `list` is the `list` block of the same name, if there is one.
    pub async fn find_unique(&self, list: Option<&'a RestType>) -> Result<Option<(Value, String)>> {
        let unique = &self.declared.unique;
        // The API chooses a value that users leave to it, and so one that is free.
        if unique.iter().any(|name| given(&self.planned, name).is_none()) {
            return Ok(None);
        }
        let lister = list.map(|list| self.as_list(list));
        let first = self.first_of_collection(lister.as_ref(), self.declared.search.as_ref());
        let Some(mut pages) = first.await? else { return Ok(None) };
        let filter = lister.as_ref().unwrap_or(self);
        let filter = Matcher::new(filter.block, pages.exchange.request, &filter.known);
        let is_twin = |page: &Exchange, item: &Value| {
            let theirs = self.item_attributes(item);
            if item.fields().is_none() || unique.iter().any(|name| self.is_untold(name, &theirs)) {
                return Err(
                    page.wrong_result(item, "a list of objects with the attributes of unique")
                );
            }
            let has_same = |name: &Text| {
                let [ours, theirs] =
                    [&self.planned, &theirs].map(|own| given(own, name).unwrap_or(&Value::Null));
                let is_alike = |own| self.is_only_in_url(name) || is_same(own, ours, theirs);
                self.block.attribute(name).is_some_and(is_alike)
            };
            Ok(unique.iter().all(has_same) && filter.holds(page, item)?)
        };
        let found = pages.collect(pages.result()?, 1, is_twin).await?;
        let found_by = pages.exchange.response.label.line;
        Ok(found.first().map(|item| (self.item_attributes(item), found_by)))
    }

    /// The first page of the collection, by the request of `lister`, or else by `search`.
    pub async fn first_of_collection(
        &self,
        lister: Option<&Object<'a>>,
        search: Option<&'a Request>,
    ) -> Result<Option<Pages<'_, 'a>>> {
        let listing = lister.and_then(|lister| lister.declared.requests(Method::List).first());
        let (request, variables) = match (lister.zip(listing), search) {
            (Some((lister, request)), _) => (request, lister.with_fields(request, &lister.known)),
            (_, Some(search)) => (search, (self.bindings(&self.known), Value::Null)),
            _ => return Ok(None),
        };
        let mut pages = Pages::first(&self.caller, request, variables, false, None).await?;
        pages.finds_its_list = true;
        Ok(Some(pages))
    }

    /// The attributes in one `item` of the collection.
    pub fn item_attributes(&self, item: &Value) -> Value {
        self.decode(item, &self.bindings(&self.known).with("response", Value::Null), true)
            .attributes
    }

    /// Whether `listed` lacks the attribute `name`, though every object has it.
    fn is_untold(&self, name: &Text, listed: &Value) -> bool {
        let is_required = self.block.attribute(name).is_some_and(Attribute::is_required);
        is_required && !self.is_only_in_url(name) && given(listed, name).is_none()
    }

    /// This call as one of `list`, with the planned values that it needs and those of `unique`.
    pub fn as_list(&self, list: &'a RestType) -> Object<'a> {
        let block = &*list.schema.block;
        let config = block.object(|_, own| match given(&self.planned, &own.name) {
            Some(value) if own.is_required() || self.declared.unique.contains(&own.name) => {
                value.clone()
            }
            _ => own.unset(),
        });
        Object {
            caller: Caller { declared: list, ..self.caller.clone() },
            declared: list,
            block,
            prior: Value::Null,
            planned: config.clone(),
            known: config,
            private: Default::default(),
            ..*self
        }
    }
}
