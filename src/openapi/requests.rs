//! The keys and blocks that say which requests manage a resource.

use anyhow::{Context as _, Result};

use super::{
    body::{Body, Payload},
    discovery::Lifecycle,
    entries::{Entries, object, object_if_any},
    locator::{Locator, Place},
    operation::Operation,
    paging::Listing,
    payloads::Payloads,
    property::{Change, Property},
    settings::add_server,
    updates::Update,
};
use crate::value::hcl::{Section, member, quote, wrapped_list};

/// Writes only what differs from the defaults.
#[derive(Clone, Copy)]
pub struct RequestWriter<'a, 'd> {
    pub lifecycle: &'a Lifecycle<'d>,
    pub payloads: &'a Payloads<'d>,
    pub locator: &'a Locator<'d>,
}

fn result(payload: &Payload) -> String {
    let whole =
        payload.wrapper.map_or("response.body".into(), |name| member("response.body", name));
    // Of several objects, the first may be someone else's.
    if payload.is_in_array { format!("length({whole}) == 1 ? {whole}[0] : null") } else { whole }
}

impl<'d> RequestWriter<'_, 'd> {
    /// Adds `path` and `result`, which a resource shares with its data source.
    pub fn add_reading(&self, section: &mut Section) -> Result<()> {
        let object = &self.payloads.object;
        section.set("path", self.locator.path(self.lifecycle, self.lifecycle.route)?);
        section.set_some("result", object.wrapper.map(|_| result(object)));
        Ok(())
    }

    pub fn add_operations(&self, resource: &mut Section) -> Result<()> {
        let (&Lifecycle { create, read, delete, .. }, payloads) = (self.lifecycle, self.payloads);
        let updates = payloads.updates.iter().map(|update| update.operation);
        let mut shared = self.locator.parameters(read, Place::Header)?.0;
        for operation in [create].into_iter().chain(updates).chain(delete) {
            let own = self.locator.parameters(operation, Place::Header)?.0;
            shared.retain(|name, value| own.get(name) == Some(value));
        }
        let is_usual =
            |name: &&str| payloads.updates.iter().all(|u| u.body.content_type == Some(name));
        let deletes_with_body =
            delete.is_some_and(|d| d.get("requestBody").is_ok_and(|b| b.get("required").is_true()));
        let content_type =
            payloads.create.content_type.filter(is_usual).filter(|_| !deletes_with_body);
        shared.extend(content_type.map(|name| ("Content-Type".into(), quote(name))));
        resource.set_some("headers", object_if_any(&shared));

        resource.add(self.create(&shared)?);
        resource.add(self.read(&shared)?);
        for update in &payloads.updates {
            let section = self.update(update, &shared)?;
            match payloads.updates.len() {
                1 => resource.add(section),
                _ => resource.inner.push(section),
            }
        }
        let is_refused = |p: &Property| p.change == Change::Refuse && p.sent.is_some();
        if payloads.updates.is_empty() && payloads.properties.values().any(is_refused) {
            let mut section = Section::new("update");
            section.set("method", "null");
            resource.add(section);
        }
        resource.add(self.delete(&shared)?);
        Ok(())
    }

    /// Adds the server, the query and the headers that `operation` requires, less those that it inherits.
    pub fn add_parameters(
        &self,
        operation: Operation<'d>,
        [query, headers, inherited]: [&Entries; 3],
        section: &mut Section,
    ) -> Result<()> {
        add_server(operation, section)?;
        for (key, place, more) in
            [("query", Place::Query, query), ("headers", Place::Header, headers)]
        {
            let mut entries = self.locator.parameters(operation, place)?.0;
            entries.extend(more.clone());
            entries.retain(|name, _| place == Place::Query || !inherited.contains_key(name));
            section.set_some(key, object_if_any(&entries));
        }
        for cookie in operation.parameters("cookie")?.iter().filter(|c| c.is_required) {
            let label = operation.label();
            section.check(format!("{label} needs the cookie {}; add it to headers", cookie.name));
        }
        Ok(())
    }

    /// Adds the keys that read `listing`, which `operation` answers. `filter` narrows it.
    pub fn add_listing(
        &self,
        (operation, listing): (Operation<'d>, &Listing),
        [filter, inherited]: [&Entries; 2],
        section: &mut Section,
    ) -> Result<()> {
        let (mut first, none) = (listing.first.clone(), Entries::new());
        first.extend(filter.clone());
        let is_post = operation.method == "POST";
        section.set_some("method", is_post.then(|| quote("POST")));
        section.set("path", self.locator.path(self.lifecycle, operation.route)?);
        self.add_parameters(
            operation,
            [if is_post { &none } else { &first }, &none, inherited],
            section,
        )?;
        section.set_some("body", is_post.then(|| object(&first)));
        let is_wrapped = self.payloads.object.wrapper.is_some();
        section.set_some(
            "result",
            listing.result.as_deref().or(is_wrapped.then_some("response.body")),
        );
        section.set("next", &listing.next);
        if listing.is_guessed {
            section.check(format!(
                "{} has pages, which are taken to be joined by a Link header; if they aren't, set next",
                operation.label()
            ));
        }
        Ok(())
    }

    /// The keys that every mutation has, up to its body.
    fn mutation(
        &self,
        keyword: &str,
        (operation, body): (Operation<'d>, &Body<'d>),
        shared: &Entries,
    ) -> Result<Section> {
        let (mut section, is_create) = (Section::new(keyword), keyword == "create");
        let (own, other) = (self.lifecycle.route, operation.route);
        let is_usual_method = operation.method == if is_create { "POST" } else { "PATCH" };
        section.set_some("method", (!is_usual_method).then(|| quote(operation.method)));
        let is_usual_path = match is_create && is_usual_method {
            true => {
                other.pattern() == own.parent_pattern()
                    && own.path.ends_with('/') == other.path.ends_with('/')
                    && !other.path.ends_with(".json")
            }
            false => self.lifecycle.is_own(operation),
        };
        if !is_usual_path {
            section.set("path", self.locator.path(self.lifecycle, other)?);
        }
        let headers = body.content_type.map(|name| ("Content-Type".into(), quote(name)));
        self.add_parameters(
            operation,
            [&Entries::new(), &headers.into_iter().collect(), shared],
            &mut section,
        )?;
        Ok(section)
    }

    fn create(&self, shared: &Entries) -> Result<Section> {
        let (operation, body) = (self.lifecycle.create, &self.payloads.create);
        let mut section = self.mutation("create", (operation, body), shared)?;
        if !self.lifecycle.route.pattern().starts_with(&operation.route.pattern()) {
            let label = operation.label();
            section
                .check(format!("{label} is taken to create it, since it answers the same schema"));
        }
        self.add_body(operation, body, None, &mut section)?;
        self.add_result(operation, true, &mut section)?;
        self.add_wait(operation, &mut section)?;
        Ok(section)
    }

    fn update(&self, update: &Update<'d>, shared: &Entries) -> Result<Section> {
        let Update { operation, body, sends, owns } = update;
        let mut section = self.mutation("update", (*operation, body), shared)?;
        let (properties, label) = (&self.payloads.properties, operation.label());
        let is_action = !self.lifecycle.updates.contains(operation);
        if is_action {
            section.check(format!("{label} is taken to change {}", owns.join(", ")));
        } else if body.members().is_none() {
            section.check(format!(
                "{label} is taken to change the members of a create, and the plain values of a read"
            ));
        }
        // A request that replaces the object, or that requires other members, needs them all.
        let is_whole = operation.method == "PUT" || !body.payload.schema.required.is_empty();
        let sends = if is_whole { sends } else { owns };
        if sends.len() > owns.len() {
            let fields = owns.iter().filter_map(|name| properties[name].sent.as_ref());
            let changes =
                fields.map(|sent| format!("contains(keys(changes), {})", quote(sent.field)));
            section.set("when", changes.collect::<Vec<_>>().join(" || "));
        }
        let is_left_out = |(name, property): (&String, &Property)| {
            let is_skipped = property.change == Change::Replace && operation.method != "PUT";
            property.sent.is_some() && !is_skipped && !sends.contains(name)
        };
        if properties.iter().any(is_left_out) || self.payloads.updates.len() > 1 {
            let names = sends.iter().map(|name| quote(&self.locator.attribute(name)));
            section.set("only", wrapped_list(names.collect()));
        }
        self.add_body(*operation, body, Some(sends), &mut section)?;
        self.add_result(*operation, false, &mut section)?;
        self.add_wait(*operation, &mut section)?;
        Ok(section)
    }

    fn add_result(
        &self,
        operation: Operation<'d>,
        is_create: bool,
        section: &mut Section,
    ) -> Result<()> {
        let Payloads { object: read, properties, beside, .. } = self.payloads;
        let answer = Payload::of_mutation(operation, read)?;
        let key = self.locator.keys.last().and_then(|key| properties.get(key));
        let awaited =
            key.filter(|key| is_create && !key.is_required).and_then(|key| key.answered.as_ref());
        let has_key = awaited.is_some_and(|key| answer.schema.properties.contains_key(key.field));
        match awaited {
            Some(key) if answer.schema.ty.is_scalar() => {
                section
                    .set("result", object(&Entries::from([(key.field.into(), result(&answer))])));
                return Ok(());
            }
            Some(key) if !has_key && !operation.answers_header("location")? => {
                section.check(format!(
                    "no answer is said to have {}; unless Location does, add a result",
                    key.field
                ));
            }
            _ => {}
        }
        let is_action = !is_create && !self.lifecycle.updates.contains(&operation);
        let is_other = !has_key && !answer.schema.is_about(&read.schema);
        if is_other || is_action {
            section.set("result", "null");
        } else if is_create && !beside.is_empty() {
            let secrets =
                beside.iter().map(|field| ((*field).into(), member("response.body", field)));
            section.set(
                "result",
                format!("merge({}, {})", result(&answer), object(&secrets.collect())),
            );
        } else if (answer.schema.is_record() || answer.wrapper.is_some())
            && result(&answer) != result(read)
        {
            section.set("result", result(&answer));
        }
        Ok(())
    }

    fn add_wait(&self, operation: Operation<'d>, section: &mut Section) -> Result<()> {
        let label = operation.label();
        let answer = operation.response()?;
        let is_task = |name: &&str| {
            ["action", "actions", "task", "job", "operation"].contains(name)
                && !self.payloads.object.schema.properties.contains_key(name)
                && self.payloads.object.wrapper != Some(name)
        };
        if operation.may_answer("202")? {
            section
                .check(format!("{label} may answer 202, so its work may go on; add a wait block"));
        } else if answer.properties.keys().any(is_task) {
            section
                .check(format!("{label} answers a task, so its work may go on; add a wait block"));
        }
        Ok(())
    }

    /// The condition that finds the object in its collection.
    pub fn matching(&self) -> Result<String> {
        let Locator { attributes, keys, inputs, .. } = self.locator;
        let mut conditions = Vec::new();
        for attribute in &attributes[attributes.len() - self.lifecycle.key_parts..] {
            let key = keys.iter().find(|key| self.locator.attribute(key) == *attribute);
            let field = match key.and_then(|key| self.payloads.properties.get(key)) {
                Some(key) => key.answered.as_ref().map(|side| side.field),
                None => inputs.get(attribute).and_then(|input| input.field),
            };
            let label = self.lifecycle.read.label();
            let field = field.with_context(|| format!("{label} doesn't answer {attribute}"))?;
            conditions.push(format!("{} == self.{attribute}", member("object", field)));
        }
        Ok(conditions.join(" && "))
    }

    fn read(&self, shared: &Entries) -> Result<Section> {
        let (mut section, read, none) = (Section::new("read"), self.lifecycle.read, Entries::new());
        if let Some(listing) = &self.payloads.searched {
            self.add_listing((read, listing), [&none, shared], &mut section)?;
            section.set("match", self.matching()?);
        } else {
            self.add_parameters(read, [&none, &none, shared], &mut section)?;
            // It answers no body, so all that it tells is that the object exists.
            section.set_some("result", (!self.payloads.object.schema.is_record()).then_some("{}"));
        }
        Ok(section)
    }

    fn delete(&self, shared: &Entries) -> Result<Section> {
        let (mut section, none) = (Section::new("delete"), Entries::new());
        let Some(delete) = self.lifecycle.delete else {
            section.set("method", "null");
            if !self.lifecycle.always_exists() {
                section.check("no request deletes it, so a destroy only forgets it");
            }
            return Ok(section);
        };
        let body = Body::of(delete, &Payload::default())?;
        let needed = self.missing(delete, (&body.payload.whole, None), Some(&[]), &mut section)?;
        let has_body = !needed.is_empty() || delete.get("requestBody")?.get("required").is_true();
        let content_type = body.content_type.filter(|_| has_body);
        let headers = content_type.map(|name| ("Content-Type".into(), quote(name)));
        self.add_parameters(delete, [&none, &headers.into_iter().collect(), shared], &mut section)?;
        section.set_some("body", has_body.then(|| object(&needed)));
        self.add_wait(delete, &mut section)?;
        Ok(section)
    }
}
