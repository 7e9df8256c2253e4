//! Finds the operations that together manage an object.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::{Result, bail};

use super::{
    names::singular,
    operation::{Body, Operation, Route},
    outline::{JsonType, Outlines},
    paging::Listing,
};
use crate::value::tree::Tree;

/// How many POSTs that answer one schema are weighed as its create.
const MOST_RIVALS: usize = 64;

/// The operations of one resource.
pub struct Lifecycle<'d> {
    /// The path of one object.
    pub route: &'d Route<'d>,
    pub create: Operation<'d>,
    /// A GET of the object, or of the collection that has it.
    pub read: Operation<'d>,
    pub update: Option<Operation<'d>>,
    pub delete: Option<Operation<'d>>,
    /// A GET of the collection.
    pub list: Option<Operation<'d>>,
}

impl<'d> Lifecycle<'d> {
    /// Whether `operation` is on the object's own path.
    pub fn is_own(&self, operation: Operation) -> bool {
        operation.route.path == self.route.path
    }

    /// Whether `operation` serves only the `list` block.
    pub fn is_only_list(&self, operation: Operation) -> bool {
        operation.method == "GET" && operation.route.path != self.read.route.path
    }

    pub fn operations(&self) -> impl Iterator<Item = Operation<'d>> {
        let others = [self.update, self.delete, self.list].into_iter().flatten();
        [self.create, self.read].into_iter().chain(others)
    }

    /// The words that its name is made of.
    pub fn words(&self) -> Vec<String> {
        let words: Vec<String> = self.route.fixed_segments().map(singular).collect();
        let parameter = self.route.parameters.last().copied().unwrap_or_default();
        if words.is_empty() { vec![singular(parameter)] } else { words }
    }
}

/// For each parameter of `other`, the one of `item` that it is, if any. It is `None` as a whole if
/// `other` lacks one of the first `needed` parameters of `item`.
pub fn correspond(item: &Route, needed: usize, other: &Route) -> Option<Vec<Option<usize>>> {
    let shared = item.literals.iter().zip(&other.literals).take_while(|(a, b)| a == b).count();
    let mut unused: BTreeSet<usize> = (0..needed).collect();
    let mut pair = |(index, name): (usize, &&str)| {
        let by_name = unused.iter().copied().find(|own| item.parameters[*own] == *name);
        unused.take(&if index < shared { index } else { by_name? })
    };
    let mut pairs: Vec<Option<usize>> =
        other.parameters.iter().enumerate().map(&mut pair).collect();
    // What is left is paired in order, as `/orgs/{org}/repos` is with `/repos/{owner}/{repo}`.
    if pairs.iter().filter(|pair| pair.is_none()).count() == unused.len() {
        pairs.iter_mut().filter(|pair| pair.is_none()).for_each(|pair| *pair = unused.pop_first());
    }
    unused.is_empty().then_some(pairs)
}

pub struct Finder<'d, 'o> {
    outlines: &'o Outlines<'d>,
    by_pattern: HashMap<String, &'d Route<'d>>,
    /// The patterns of the paths that have items below them.
    collections: HashSet<String>,
    /// The POSTs that are no collection's own, by the schema that they answer.
    loose_creates: HashMap<BTreeSet<*const Tree>, Vec<Operation<'d>>>,
}

impl<'d, 'o> Finder<'d, 'o> {
    pub fn new(routes: &'d [Route<'d>], outlines: &'o Outlines<'d>) -> Finder<'d, 'o> {
        let items = routes.iter().filter(|route| route.is_item());
        let deletable = items.filter(|route| route.operation("DELETE").is_some());
        let collections: HashSet<String> = deletable.map(Route::parent_pattern).collect();
        let mut loose_creates: HashMap<_, Vec<_>> = HashMap::new();
        let loose = routes.iter().filter(|r| !r.is_item() && !collections.contains(&r.pattern()));
        for post in loose.filter_map(|route| route.operation("POST")) {
            // One that can't be read is listed with the other paths that nothing uses.
            if let (Ok(answer), Ok(body)) = (post.answer(outlines), post.body(outlines))
                && answer.outline.is_record()
                && body.record().is_some()
            {
                loose_creates.entry(answer.outline.origins.clone()).or_default().push(post);
            }
        }
        let by_pattern = routes.iter().map(|route| (route.pattern(), route)).collect();
        Finder { outlines, by_pattern, collections, loose_creates }
    }

    /// The resource whose objects are at `route`, or nothing if that is not what the path is for.
    pub fn lifecycle(&self, route: &'d Route<'d>) -> Result<Option<Lifecycle<'d>>> {
        match route.operation("DELETE").filter(|_| route.is_item()) {
            Some(delete) => self.of_item(route, delete).map(Some),
            None if self.collections.contains(&route.pattern()) => Ok(None),
            None => self.of_singleton(route),
        }
    }

    /// Settings that always exist, and so are created by an update.
    fn of_singleton(&self, route: &'d Route<'d>) -> Result<Option<Lifecycle<'d>>> {
        let write = route.operation("PATCH").or(route.operation("PUT"));
        let (Some(read), Some(write)) = (route.operation("GET"), write) else { return Ok(None) };
        let update = self.first_with_fields(route, &["PATCH", "PUT"])?;
        let (create, delete) = (update.unwrap_or(write), route.operation("DELETE"));
        Ok(Some(Lifecycle { route, create, read, update, delete, list: None }))
    }

    fn of_item(&self, route: &'d Route<'d>, delete: Operation<'d>) -> Result<Lifecycle<'d>> {
        let parent = self.by_pattern.get(&route.parent_pattern()).copied();
        let on_parent = |method| parent?.operation(method);
        let read = match (route.operation("GET"), on_parent("GET")) {
            (Some(own), Some(list))
                if !self.says_something(own)? && Listing::of(list, self.outlines)?.is_some() =>
            {
                list
            }
            (Some(read), _) | (None, Some(read)) => read,
            (None, None) => bail!("no GET reads it, or the collection that has it"),
        };
        let (put, post) = (route.operation("PUT"), route.operation("POST"));
        let create = match (on_parent("POST"), put.or(post)) {
            _ if put.is_some() && post.is_some() => post,
            (Some(create), _) => Some(create),
            // With nothing to send it can only make a link, as between a team and its member.
            (None, Some(own)) if matches!(own.body(self.outlines)?, Body::None) => Some(own),
            (None, own) => self.create_elsewhere(route, read)?.or(own),
        };
        let Some(create) = create else { bail!("no POST or PUT creates it") };

        let mut update = self.first_with_fields(route, &["PATCH", "PUT", "POST"])?;
        if let Some(put) = on_parent("PUT").filter(|_| update.is_none()) {
            let (body, object) = (put.body(self.outlines)?, read.answer(self.outlines)?);
            let is_update = body.record().is_some_and(|body| body.outline.is_same(&object.outline));
            update = is_update.then_some(put);
        }
        let list =
            if create.route.is_item() { on_parent("GET") } else { create.route.operation("GET") };
        Ok(Lifecycle { route, create, read, update, delete: Some(delete), list })
    }

    /// Whether a GET has a schema, or else says that it has no body at all.
    fn says_something(&self, read: Operation<'d>) -> Result<bool> {
        Ok(read.response(self.outlines)?.ty != JsonType::Unstated || read.succeeds_with("204")?)
    }

    fn first_with_fields(
        &self,
        route: &'d Route<'d>,
        methods: &[&'static str],
    ) -> Result<Option<Operation<'d>>> {
        for operation in methods.iter().filter_map(|method| route.operation(method)) {
            if operation.body(self.outlines)?.record().is_some() {
                return Ok(Some(operation));
            }
        }
        Ok(None)
    }

    /// The likeliest of the POSTs that answer the schema which `read` does.
    fn create_elsewhere(
        &self,
        route: &Route,
        read: Operation<'d>,
    ) -> Result<Option<Operation<'d>>> {
        let rivals = self.loose_creates.get(&read.answer(self.outlines)?.outline.origins);
        let (own, needed) = (route.pattern(), route.parameters.len() - 1);
        let is_possible = |post: &Operation| {
            // Below the object's own path, a POST acts on one that exists.
            !post.route.pattern().starts_with(&own)
                && correspond(route, needed, post.route).is_some()
        };
        let noun = |route: &Route| route.fixed_segments().next_back().map(singular);
        let drawbacks = |post: &Operation| {
            let is_deprecated = post.get("deprecated").is_ok_and(|flag| flag.is_true());
            let has_no_list = post.route.operation("GET").is_none();
            (noun(post.route) != noun(route), is_deprecated, has_no_list, post.route.path.len())
        };
        let rivals = rivals.into_iter().flatten().copied().take(MOST_RIVALS);
        Ok(rivals.filter(is_possible).min_by_key(drawbacks))
    }
}
