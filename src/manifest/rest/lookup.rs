//! Makes a request from the blocks that it takes its keys from.

use super::{api::ApiKeys, layer::Layer, type_keys::TypeKeys};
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
        let shared = if method == Method::Data { Method::Read } else { method };
        let of_api_operation = api.operations.iter().find(|o| o.0 == shared).map(|o| &o.1);
        let layers = |own| Layers {
            method,
            own,
            of_type: &keys.layer,
            of_api_operation,
            of_api: &api.layer,
        };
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
        let is_read = !self.method.is_mutation();
        let is_removal = match self.method {
            Method::Delete | Method::Close => true,
            Method::Update => method == http::Method::DELETE || self.own("gone").is_some(),
            _ => false,
        };
        let may_be_gone = is_removal || matches!(self.method, Method::Read | Method::Data);
        let matching = match self.method {
            // The API's own `match` finds one object, and a list wants them all.
            Method::List => self.own("match").or(self.of_type.get("match").cloned()),
            _ => self.nearest("match").filter(|_| is_read),
        };
        let request = Request {
            query: self.merged("query"),
            headers: self.merged("headers"),
            body: self.body(&method),
            result: self.nearest("result"),
            matching: matching.filter(|matching| !matching.is_null()),
            next: self.nearest("next").filter(|_| is_read),
            gone: self.nearest("gone").filter(|_| may_be_gone),
            retry: self.nearest("retry"),
            error: self.nearest("error"),
            wait: self.wait().filter(|_| !is_read).map(Box::new),
            when: self.own("when"),
            for_each: self.own("for_each"),
            has_own_result: self.own("result").is_some()
                || self.of_api_operation.is_some_and(|layer| layer.get("result").is_some()),
            has_own_next: self.own("next").is_some()
                || (self.method == Method::Data && self.of_type.get("next").is_some()),
            has_own_path,
            is_removal,
            method,
            ..Request::get(location, Target::Path(path))
        };
        if request.next.is_none() && (request.matching.is_some() || self.method == Method::List) {
            let remedy = "add next = response.links.next, or next = null if it has only one page";
            let message = format!("this reads a list, and doesn't say how that goes on; {remedy}");
            return Err(ManifestError::new(request.location.offset, message));
        }
        Ok(Some(request))
    }

    fn body(&self, method: &http::Method) -> Body {
        let is_resource_body = matches!(self.method, Method::Create | Method::Update);
        let sends_object = !matches!(self.method, Method::Read | Method::Delete | Method::Close)
            && !matches!(*method, http::Method::GET | http::Method::HEAD | http::Method::DELETE);
        let layers = [
            self.own,
            Some(self.of_type).filter(|_| sends_object),
            self.of_api_operation.filter(|_| sends_object || !is_resource_body),
            Some(self.of_api).filter(|_| sends_object && is_resource_body),
        ];
        match layers.into_iter().flatten().find_map(|layer| layer.get("body")) {
            Some(body) => Body::Computed(body.clone()),
            None if sends_object => Body::Fields,
            None => Body::None,
        }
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
