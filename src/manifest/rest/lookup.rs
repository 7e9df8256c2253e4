//! Makes a request from the blocks that it takes its keys from.

use super::{
    api::ApiKeys,
    keys::{self, Inherited, Key},
    layer::Layer,
    type_keys::TypeKeys,
};
use crate::{
    backends::rest::{Body, Request, Target, Wait},
    expression::Expression,
    handler::Method,
    manifest::source::ManifestError,
};

/// The four blocks that one request may take a key from.
pub struct Layers<'a> {
    method: Method,
    own: Option<&'a Layer>,
    of_type: &'a Layer,
    of_api_operation: Option<&'a Layer>,
    of_api: &'a Layer,
}

impl<'a> Layers<'a> {
    /// One for each request of an operation.
    pub fn of(
        method: Method,
        blocks: &'a [Layer],
        keys: &'a TypeKeys,
        api: &'a ApiKeys,
    ) -> Vec<Self> {
        let (of_type, of_api_operation, of_api) = (&keys.layer, api.layer_of(method), &api.layer);
        let layers = |own| Layers { method, own, of_type, of_api_operation, of_api };
        match blocks {
            // Most of what is opened needs no closing.
            [] if method == Method::Close => Vec::new(),
            [] => vec![layers(None)],
            _ => blocks.iter().map(Some).map(layers).collect(),
        }
    }

    fn nearest_first(&self) -> impl DoubleEndedIterator<Item = &'a Layer> {
        [self.own, Some(self.of_type), self.of_api_operation, Some(self.of_api)]
            .into_iter()
            .flatten()
    }

    fn nearest(&self, key: &str) -> Option<Expression> {
        self.nearest_first().find_map(|layer| layer.get(key)).cloned()
    }

    /// Every layer's value for `key`, with the one that wins last.
    fn merged(&self, key: &str) -> Vec<Expression> {
        self.nearest_first().rev().filter_map(|layer| layer.get(key)).cloned().collect()
    }

    fn own(&self, key: &str) -> Option<Expression> {
        self.own?.get(key).cloned()
    }

    /// Each value that the request takes for any of its keys.
    pub fn values(&self) -> impl Iterator<Item = (&'static Key, Expression)> {
        keys::of(self.method).flat_map(|key| {
            let values = match key.inherited {
                Inherited::Merged => self.merged(key.name),
                Inherited::Never => Vec::from_iter(self.own(key.name)),
                Inherited::AsBody => Vec::from_iter(self.body(key.name)),
                Inherited::AsMatch if self.method == Method::List => {
                    Vec::from_iter(self.own(key.name).or(self.of_type.get(key.name).cloned()))
                }
                Inherited::Nearest | Inherited::AsMatch => Vec::from_iter(self.nearest(key.name)),
            };
            values.into_iter().map(move |value| (key, value))
        })
    }

    /// The key `confirm`, which the delete block of `api` may hold for every type.
    pub fn confirm(&self) -> Option<bool> {
        self.nearest_first().find_map(|layer| layer.confirm)
    }

    /// Whether it is sent at all.
    pub fn is_sent(&self) -> bool {
        self.http_method().is_some()
    }

    fn http_method(&self) -> Option<http::Method> {
        let default = match self.method {
            Method::Read | Method::Data | Method::List => http::Method::GET,
            Method::Update => http::Method::PATCH,
            Method::Delete => http::Method::DELETE,
            _ => http::Method::POST,
        };
        self.nearest_first().find_map(|layer| layer.method.clone()).unwrap_or(Some(default))
    }

    /// The request, unless its path is at fault. One that is not sent still has a path.
    pub fn request(&self) -> Result<Option<Request>, ManifestError> {
        let location = self.own.unwrap_or(self.of_type).location.clone();
        let Some(layer) = self.nearest_first().find(|layer| layer.get("path").is_some()) else {
            let message = "this request has no path; add one, such as path = \"/things\"";
            return Err(ManifestError::new(location.offset, message));
        };
        let Some(mut path) = layer.path.clone() else { return Ok(None) };
        let method = self.http_method().unwrap_or(http::Method::PUT);
        let has_own_path = self.own("path").is_some();
        if self.method == Method::Create && method == http::Method::POST && !has_own_path {
            path = path.parent();
        }
        let is_mutation = self.method.is_mutation();
        let may_be_gone = match self.method {
            Method::Read | Method::Data | Method::Delete | Method::Close => true,
            Method::Update => method == http::Method::DELETE || self.own("gone").is_some(),
            _ => false,
        };
        let mut request = Request {
            body: if self.sends_object() { Body::Fields } else { Body::None },
            wait: self.wait().filter(|_| is_mutation).map(Box::new),
            only: self.own.and_then(|own| own.only.clone()).map(|(_, names)| names),
            has_limited_retry: self.method == Method::Create
                && self.own("retry").is_none()
                && self.of_type.get("retry").is_none(),
            has_own_result: self.own("result").is_some()
                || self.of_api_operation.is_some_and(|layer| layer.get("result").is_some()),
            has_own_next: self.own("next").is_some()
                || (self.method == Method::Data && self.of_type.get("next").is_some()),
            has_own_path,
            is_mutation,
            may_be_gone,
            method,
            ..Request::get(location, Target::Path(path))
        };
        self.values().for_each(|(key, value)| (key.set)(&mut request, value));
        request.matching.take_if(|matching| matching.is_null());
        if request.next.is_none() && (request.matching.is_some() || self.method == Method::List) {
            let remedy = "add next = response.links.next, or next = null if it has only one page";
            let message = format!("this reads a list, and doesn't say how that goes on; {remedy}");
            return Err(ManifestError::new(request.location.offset, message));
        }
        Ok(Some(request))
    }

    /// A GET of the path of this request, a create, that lists the collection there.
    pub fn search(&self, create: &Request, api: &'a ApiKeys) -> Request {
        let of_api_operation = api.layer_of(Method::List);
        let list = Layers { method: Method::List, own: None, of_api_operation, ..*self };
        let mut request = Request::get(create.location.clone(), create.target.clone());
        request.server = create.server.clone();
        // The type's own `result` and `body` are for one object.
        let values =
            list.values().filter(|(key, _)| !["result", "body", "match"].contains(&key.name));
        values.for_each(|(key, value)| (key.set)(&mut request, value));
        request.result = of_api_operation.and_then(|layer| layer.get("result")).cloned();
        request
    }

    /// Whether its body is the object, unless a block says otherwise.
    fn sends_object(&self) -> bool {
        use http::Method as Http;
        !matches!(self.method, Method::Read | Method::Delete | Method::Close)
            && !matches!(self.http_method(), Some(Http::GET | Http::HEAD | Http::DELETE))
    }

    fn body(&self, key: &str) -> Option<Expression> {
        let is_resource_body = matches!(self.method, Method::Create | Method::Update);
        let layers = [
            self.own,
            Some(self.of_type).filter(|_| self.sends_object()),
            self.of_api_operation.filter(|_| self.sends_object() || !is_resource_body),
            Some(self.of_api).filter(|_| self.sends_object() && is_resource_body),
        ];
        layers.into_iter().flatten().find_map(|layer| layer.get(key)).cloned()
    }

    fn wait(&self) -> Option<Wait> {
        let wait = self.nearest_first().find_map(|layer| layer.wait.as_deref())?;
        let path = wait.path.clone().map(Target::Path);
        let poll = path.or(wait.get("url").cloned().map(Target::Url)).map(|target| Request {
            query: self.merged("query").into_iter().chain(wait.get("query").cloned()).collect(),
            headers: self
                .merged("headers")
                .into_iter()
                .chain(wait.get("headers").cloned())
                .collect(),
            server: self.nearest("server"),
            retry: wait.get("retry").cloned().or(self.nearest("retry")),
            ..Request::get(wait.location.clone(), target)
        });
        // What a type says of being ready would end the wait for its deletion at once.
        let mut of_operation = [self.own, self.of_api_operation].into_iter().flatten();
        let is_about_this = self.method != Method::Delete
            || poll.is_some()
            || of_operation
                .any(|layer| layer.wait.as_deref().is_some_and(|w| std::ptr::eq(w, wait)));
        Some(Wait {
            location: wait.location.clone(),
            when: wait.get("when").cloned(),
            until: wait.get("until").filter(|_| is_about_this).cloned(),
            error: wait.get("error").filter(|_| is_about_this).cloned(),
            result: wait.get("result").cloned(),
            poll,
        })
    }
}
