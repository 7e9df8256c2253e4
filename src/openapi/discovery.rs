//! Finds the operations that together manage an object.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::{Result, bail, ensure};

use super::{
    body::{Body, BodyKind, Payload},
    names::{name_tails, singular, snake_case, type_words},
    operation::{Operation, Route, parent_of},
    paging::{Listing, is_page},
    resolved::JsonType,
};
use crate::value::tree::Tree;

/// How many POSTs elsewhere are weighed as one object's create, or below it as its updates.
const MOST_RIVALS: usize = 64;
const SEARCHES: [&str; 4] = ["filter", "search", "list", "query"];
const CREATING: [&str; 7] = ["create", "add", "set", "upsert", "new", "register", "put"];

/// The operations of one resource.
pub struct Lifecycle<'d> {
    /// The path of one object.
    pub route: &'d Route<'d>,
    /// How many of that path's last parameters name the object itself, and not what is around it.
    pub key_parts: usize,
    pub create: Operation<'d>,
    /// A GET of the object, or of the collection that has it.
    pub read: Operation<'d>,
    /// What may update it as a whole, with PATCH first.
    pub updates: Vec<Operation<'d>>,
    /// What changes something below its path, such as `POST /volumes/{id}/resize`.
    pub actions: Vec<Action<'d>>,
    pub delete: Option<Operation<'d>>,
    /// What lists the collection.
    pub list: Option<Operation<'d>>,
}

pub struct Action<'d> {
    pub operation: Operation<'d>,
    /// The words that its path adds to the object's, in the singular.
    pub words: Vec<String>,
    /// Its path is that of other objects, which the object has.
    pub is_collection: bool,
}

impl<'d> Lifecycle<'d> {
    /// Whether `operation` is on the object's own path.
    pub fn is_own(&self, operation: Operation) -> bool {
        operation.route.path == self.route.path
    }

    /// The words that its name is made of.
    pub fn words(&self) -> Vec<String> {
        let words = type_words(self.route.fixed_segments());
        let parameter = self.route.parameters.last().copied().unwrap_or_default();
        if words.is_empty() { vec![singular(parameter)] } else { words }
    }

    /// Whether the object can't be absent: nothing makes it, and a delete at most resets it.
    pub fn always_exists(&self) -> bool {
        let resets = |delete: Operation| delete.says(&["reset", "restore", "revert", "default"]);
        let is_made = self.create.method == "POST" || self.route.is_item() && self.delete.is_some();
        !is_made && self.delete.is_none_or(resets)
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

fn is_search(post: Operation) -> bool {
    SEARCHES.contains(&post.route.last_segment()) && !post.says(&CREATING)
        || post.starts_with(&["list", "search", "query", "find", "get", "retrieve"])
            && !post.says(&CREATING)
}

/// Whether the document says that `operation` changes what exists, and not that it makes anything.
fn only_updates(operation: Operation) -> bool {
    operation.starts_with(&["update", "edit", "modify", "replace", "change"])
        && !operation.says(&CREATING)
        && !operation.may_answer("201").unwrap_or(false)
}

fn noun(route: &Route) -> String {
    singular(route.last_segment())
}

pub struct Finder<'d> {
    by_pattern: BTreeMap<String, &'d Route<'d>>,
    /// The patterns of the paths that have items below them.
    collections: HashSet<String>,
    /// The POSTs that are no collection's own, by the schema that they answer and by their noun.
    creates_by_schema: HashMap<BTreeSet<*const Tree>, Vec<Operation<'d>>>,
    creates_by_noun: HashMap<String, Vec<Operation<'d>>>,
}

impl<'d> Finder<'d> {
    pub fn new(routes: &'d [Route<'d>]) -> Finder<'d> {
        let items = routes.iter().filter(|route| route.is_item());
        let deletable = items.filter(|route| route.operation("DELETE").is_some());
        let mut finder = Finder {
            by_pattern: routes.iter().map(|route| (route.pattern(), route)).collect(),
            collections: deletable.map(Route::parent_pattern).collect(),
            creates_by_schema: HashMap::new(),
            creates_by_noun: HashMap::new(),
        };
        for route in routes.iter().filter(|route| !route.is_item()) {
            let is_loose = !finder.collections.contains(&route.pattern());
            // One that can't be read is listed with the other paths that nothing uses.
            if let Some(post) = route.operation("POST").filter(|p| is_loose && !is_search(*p))
                && let Ok(answer) = Payload::answered(post)
                && answer.schema.is_record()
                && Body::of(post, &answer).is_ok_and(|body| body.members().is_some())
            {
                let origins = answer.schema.origins.clone();
                finder.creates_by_schema.entry(origins).or_default().push(post);
                finder.creates_by_noun.entry(noun(route)).or_default().push(post);
            }
        }
        finder
    }

    fn at(&self, pattern: &str, method: &'static str) -> Option<Operation<'d>> {
        self.by_pattern.get(pattern)?.operation(method)
    }

    /// The resource whose objects are at `route`, or nothing if that is not what the path is for.
    pub fn lifecycle(&self, route: &'d Route<'d>) -> Result<Option<Lifecycle<'d>>> {
        let has = |method| route.operation(method).is_some();
        let is_editable = has("GET") && (has("PATCH") || has("PUT"));
        let has_create = self.at(&route.parent_pattern(), "POST").is_some();
        if route.is_item() && (has("DELETE") || is_editable && has_create) {
            self.of_item(route).map(Some)
        } else if is_editable && !self.collections.contains(&route.pattern()) {
            self.of_singleton(route)
        } else {
            Ok(None)
        }
    }

    /// An object of which there is one, or none, at its path.
    fn of_singleton(&self, route: &'d Route<'d>) -> Result<Option<Lifecycle<'d>>> {
        let Some(read) = route.operation("GET") else { return Ok(None) };
        let (object, delete) = (Payload::answered(read)?, route.operation("DELETE"));
        let mut writes = Vec::new();
        for operation in ["PATCH", "PUT"].into_iter().filter_map(|method| route.operation(method)) {
            writes.push((operation, Body::of(operation, &object)?));
        }
        // What may be absent can't be patched.
        let rank = |(write, body): &&(Operation, Body)| {
            (body.members().is_none(), (write.method == "PUT") != delete.is_some())
        };
        let Some((write, body)) = writes.iter().min_by_key(rank) else { return Ok(None) };
        self.refuse_page(read, body)?;
        let post = route.operation("POST").filter(|post| delete.is_some() && !is_search(*post));
        let (create, key_parts) = (post.unwrap_or(*write), usize::from(route.is_item()));
        let updates = writes.iter().map(|(write, _)| *write).collect();
        let actions = self.actions(route);
        Ok(Some(Lifecycle { route, key_parts, create, read, updates, actions, delete, list: None }))
    }

    /// Fails if `read` answers a page of other objects, which a delete would remove all together.
    fn refuse_page(&self, read: Operation<'d>, body: &Body<'d>) -> Result<()> {
        let whole = read.response()?;
        let is_sent_whole = body.members().is_some_and(|sent| sent.shared_with(&whole) > 0);
        let is_list = is_page(&whole)? && !is_sent_whole;
        ensure!(!is_list, "{} answers a list of objects, and not one", read.label());
        Ok(())
    }

    fn of_item(&self, route: &'d Route<'d>) -> Result<Lifecycle<'d>> {
        let on_parent = |method| self.at(&route.parent_pattern(), method);
        let read = match (route.operation("GET"), on_parent("GET")) {
            (Some(own), Some(list))
                if !self.says_something(own)? && Listing::of(list)?.is_some() =>
            {
                list
            }
            (Some(read), _) | (None, Some(read)) => read,
            (None, None) => bail!("no GET reads it, or the collection that has it"),
        };
        let is_own_read = read.route.path == route.path;
        let object = match Listing::of(read)?.filter(|_| !is_own_read) {
            Some(listing) => Payload::bare(listing.element),
            None => Payload::answered(read)?,
        };
        let (create, key_parts) = self.create(route, &object)?;
        if is_own_read {
            self.refuse_page(read, &Body::of(create, &object)?)?;
        }

        let own = ["PATCH", "PUT", "POST"].into_iter().filter_map(|method| route.operation(method));
        // Beside a PUT or a PATCH, a POST that creates does nothing else.
        let mut updates: Vec<Operation> = own.collect();
        if updates.len() > 1 {
            updates.retain(|update| update.method != "POST" || *update != create);
        }
        if let Some(put) = on_parent("PUT").filter(|_| updates.is_empty()) {
            let body = Body::of(put, &object)?;
            let is_update = body.members().is_some_and(|sent| sent.is_same(&object.schema));
            updates.extend((is_update && !body.payload.is_in_array).then_some(put));
        }
        let collection =
            if create.route.is_item() { route.parent_pattern() } else { create.route.pattern() };
        let search = |word| self.at(&format!("{collection}/{word}"), "POST");
        let list = self.at(&collection, "GET").or(SEARCHES.into_iter().find_map(search));
        let (actions, delete) = (self.actions(route), route.operation("DELETE"));
        Ok(Lifecycle { route, key_parts, create, read, updates, actions, delete, list })
    }

    /// The request that makes one object at `route`, and how many parameters name that.
    fn create(&self, route: &'d Route<'d>, object: &Payload<'d>) -> Result<(Operation<'d>, usize)> {
        let pattern = route.pattern();
        let own = ["POST", "PUT"].into_iter().filter_map(|method| route.operation(method));
        let own = own.into_iter().find(|own| !only_updates(*own) && !is_search(*own));
        let mut collection = parent_of(&pattern);
        if let Some(post) = self.at(collection, "POST").filter(|post| !is_search(*post)) {
            let body = Body::of(post, object)?;
            let is_unrelated =
                body.members().is_none_or(|sent| sent.shared_with(&object.schema) == 0);
            let answers_many = is_page(&post.response()?)?;
            let is_bulk = answers_many && is_unrelated && body.kind != BodyKind::Upload;
            match own {
                Some(own) if is_bulk || body.payload.is_in_array && own.says(&CREATING) => {
                    return Ok((own, 1));
                }
                Some(own) if only_updates(post) => return Ok((own, 1)),
                _ if is_bulk => bail!("{} makes many objects at once", post.label()),
                _ => return Ok((post, 1)),
            }
        }
        for parts in 2..=route.parameters.len() {
            let Some(above) = collection.strip_suffix("/{}") else { break };
            collection = above;
            let Some(post) = self.at(collection, "POST") else { continue };
            let body = Body::of(post, object)?;
            let sent = body.payload.schema.properties.keys().map(|field| snake_case(field));
            let sent: HashSet<String> = sent.collect();
            let is_sent = |name: &&str| name_tails(&snake_case(name)).any(|n| sent.contains(n));
            if route.parameters.iter().rev().take(parts).all(is_sent) {
                return Ok((post, parts));
            }
        }
        // With nothing to send it can only make a link, as between a team and its member.
        if let Some(own) = own
            && Body::of(own, object)?.kind == BodyKind::Absent
        {
            return Ok((own, 1));
        }
        match self.create_elsewhere(route, object)?.or(own) {
            Some(create) => Ok((create, 1)),
            None => bail!("no POST or PUT creates it"),
        }
    }

    /// Whether a GET has a schema, or else says that it has no body at all.
    fn says_something(&self, read: Operation<'d>) -> Result<bool> {
        Ok(read.response()?.ty != JsonType::Unstated || read.succeeds_with("204")?)
    }

    /// The likeliest of the POSTs that answer what a read of `route` does.
    fn create_elsewhere(
        &self,
        route: &Route,
        object: &Payload<'d>,
    ) -> Result<Option<Operation<'d>>> {
        let some = |all: Option<&Vec<Operation<'d>>>| -> Vec<Operation<'d>> {
            all.into_iter().flatten().copied().take(MOST_RIVALS).collect()
        };
        let mut rivals = some(self.creates_by_schema.get(&object.schema.origins));
        // Some documents write a schema out each time.
        for post in some(self.creates_by_noun.get(&noun(route))) {
            let answer = Payload::answered(post)?.schema;
            let shared = answer.shared_with(&object.schema);
            rivals
                .extend((shared > 2 && 4 * shared >= 3 * answer.properties.len()).then_some(post));
        }
        let (own, needed) = (route.pattern(), route.parameters.len() - 1);
        // Below the object's own path, a POST acts on one that exists.
        rivals.retain(|post| {
            !post.route.pattern().starts_with(&own)
                && !only_updates(*post)
                && correspond(route, needed, post.route).is_some()
        });
        Ok(rivals.into_iter().min_by_key(|post| {
            let has_no_list = post.route.operation("GET").is_none();
            let is_other_noun = noun(post.route) != noun(route);
            (is_other_noun, post.is_deprecated(), has_no_list, post.route.path.len())
        }))
    }

    /// The mutations at most two fixed segments, and perhaps an item, below `route`.
    fn actions(&self, route: &Route) -> Vec<Action<'d>> {
        let start = route.pattern() + "/";
        let below = self.by_pattern.range(start.clone()..);
        let below =
            below.map_while(|(pattern, other)| Some((pattern.strip_prefix(&start)?, other)));
        let mut actions = Vec::new();
        for (rest, other) in below {
            let fixed = rest.trim_end_matches("/{}");
            if fixed.contains('{') || fixed.matches('/').count() > 1 {
                continue;
            }
            let words: Vec<String> = snake_case(fixed).split('_').map(singular).collect();
            let has_items = self.by_pattern.contains_key(&format!("{start}{fixed}/{{}}"));
            let operations =
                ["PATCH", "PUT", "POST"].into_iter().filter_map(|m| other.operation(m));
            actions.extend(operations.map(|operation| {
                let is_listed = operation.method == "POST" && other.operation("GET").is_some();
                let is_collection = (has_items || is_listed) && fixed != "actions";
                Action { operation, words: words.clone(), is_collection }
            }));
            if actions.len() > 4 * MOST_RIVALS {
                break;
            }
        }
        actions
    }
}
