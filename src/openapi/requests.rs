//! The keys and blocks that say which requests manage a resource.

use anyhow::{Context as _, Result};

use super::{
    body::{Body, BodyKind, JSON_PATCH, Payload, Style},
    discovery::Lifecycle,
    entries::{Entries, object, object_if_any},
    locator::{Locator, Place},
    names::snake_case,
    operation::Operation,
    paging::Listing,
    payloads::Payloads,
    property::{Change, Property},
    resolved::{JsonType, ResolvedSchema},
    settings::add_server,
    updates::Update,
};
use crate::value::hcl::{Section, list, literal, member, quote, wrapped_list};

const SCIM_PATCH_SCHEMAS: &str = r#"["urn:ietf:params:scim:api:messages:2.0:PatchOp"]"#;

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

/// `fields`, with each member written in its style. `filename` is the expression that names a file.
fn styled(body: &Body, filename: &str) -> String {
    if body.styles.is_empty() {
        return "fields".into();
    }
    let (mut names, mut values) = (String::new(), String::new());
    for (field, style) in &body.styles {
        let is_it = format!("name == {} ?", quote(field));
        match style {
            Style::Brackets => names += &format!("{is_it} {} : ", quote(&format!("{field}[]"))),
            Style::Joined(by) => values += &format!("{is_it} join({}, value) : ", quote(by)),
            Style::Json => values += &format!("{is_it} jsonencode(value) : "),
            // One that users change is still sent, so that the API can refuse that.
            Style::Without(members) => {
                let members = list(members.iter().map(|member| quote(member)));
                let changed = format!("keys({})", member("changes", field));
                let is_sent = format!("!contains({members}, key) || contains({changed}, key)");
                values += &format!(
                    "{is_it} {{ for key, inner in value : key => inner if {is_sent} }} : "
                );
            }
            Style::File => {
                values += &format!("{is_it} {{ filename = {filename}, base64 = value }} : ")
            }
        }
    }
    format!("{{ for name, value in fields : ({names}name) => ({values}value) }}")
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

    /// The value for a required member that no attribute sends by itself.
    fn value_of(&self, field: &str, schema: &ResolvedSchema) -> Option<String> {
        let (name, Locator { inputs, attributes, .. }) = (snake_case(field), self.locator);
        let own = self.locator.attribute(&name);
        let is_scalar = |p: &Property| p.side().is_some_and(|side| side.schema.ty.is_scalar());
        let is_known = |p: &Property| is_scalar(p) && (p.answered.is_some() || p.is_required);
        let mut parameters = self.lifecycle.route.parameters.iter();
        let in_path = parameters.position(|parameter| snake_case(parameter) == name);
        let is_own =
            inputs.contains_key(&own) || self.payloads.properties.get(&name).is_some_and(is_known);
        let attribute = is_own.then_some(&own).or(in_path.map(|index| &attributes[index]));
        attribute.map(|name| format!("self.{name}")).or(schema.constant().map(literal))
    }

    /// The members that `sent` requires and that `fields` may lack. `sends` is an update's.
    fn missing(
        &self,
        operation: Operation<'d>,
        (sent, wrapper): (&ResolvedSchema<'d>, Option<&str>),
        sends: Option<&[String]>,
        section: &mut Section,
    ) -> Result<Entries> {
        let mut entries = Entries::new();
        let is_on_collection = sends.is_some()
            && !operation.route.pattern().starts_with(&self.lifecycle.route.pattern());
        for (field, schema) in sent.properties.iter().filter(|(field, _)| Some(**field) != wrapper)
        {
            let (name, schema) = (snake_case(field), schema.resolve()?);
            let is_needed = sent.required.contains(field) && !schema.has("readOnly");
            // With no ID in its path, the request must have it in its body.
            let is_address = is_on_collection && self.locator.keys.contains(&name);
            if !is_needed && !is_address {
                continue;
            }
            let property = self.payloads.properties.get(&name).filter(|property| {
                wrapper.is_none()
                    && property.sent.is_some()
                    && sends.is_none_or(|s| s.contains(&name))
            });
            let is_put = operation.method == "PUT";
            let value = match property {
                Some(own) if own.change == Change::Replace && sends.is_some() && !is_put => {
                    self.value_of(field, &schema)
                }
                Some(own)
                    if schema.is_nullable
                        && (sends.is_none() || is_put || own.answered.is_none()) =>
                {
                    Some("null".into())
                }
                Some(own) if own.is_required && !schema.is_nullable => continue,
                Some(own) if is_put && own.answered.is_some() => continue,
                _ => self.value_of(field, &schema),
            };
            match value {
                Some(value) => _ = entries.insert((*field).into(), value),
                None if property.is_some() => {
                    section.check(format!(
                        "{} requires {field}, which users may leave out",
                        operation.label()
                    ));
                }
                None => {
                    section.check(format!("{} requires {field}; add it to body", operation.label()))
                }
            }
        }
        let is_unknown = |field: &&&str| !sent.properties.contains_key(**field);
        for field in sent.required.iter().filter(is_unknown) {
            let label = operation.label();
            section.check(format!("{label} requires {field}, which has no schema; add it to body"));
        }
        Ok(entries)
    }

    /// What a file in `body` is called. APIs keep that name, and may judge a file by its ending.
    fn filename(&self, body: &Body, section: &mut Section) -> String {
        let is_text = |property: &Property| {
            property.sent.as_ref().is_some_and(|sent| {
                sent.schema.ty == JsonType::String && !body.styles.contains_key(sent.field)
            })
        };
        let is_given = |name: &&str| {
            self.locator.inputs.contains_key(*name)
                || self.payloads.properties.get(*name).is_some_and(is_text)
        };
        let given = ["filename", "file_name", "name"].into_iter().find(is_given);
        if given.is_none() && body.styles.values().any(|style| matches!(style, Style::File)) {
            section.check(
                "a file is named after its member; if its name matters, set filename in body",
            );
        }
        given.map_or("name".into(), |given| format!("coalesce(planned.{given}, name)"))
    }

    fn add_body(
        &self,
        operation: Operation<'d>,
        body: &Body<'d>,
        sends: Option<&[String]>,
        section: &mut Section,
    ) -> Result<()> {
        let Payload { schema, wrapper, is_in_array, whole } = &body.payload;
        let mut inputs = self.locator.inputs.values();
        let is_respelled = |property: &Property| {
            let sides = property.sent.as_ref().zip(property.answered.as_ref());
            sides.is_some_and(|(sent, answered)| sent.field != answered.field)
        };
        let would_repeat = inputs.any(|input| input.field == Some("id"))
            || self.payloads.properties.values().any(is_respelled);
        let filename = self.filename(body, section);
        let (mut text, usual) = match body.kind {
            BodyKind::Absent => ("null".into(), ""),
            BodyKind::JsonPatch if body.content_type == Some(JSON_PATCH) => {
                ("patch".into(), "patch")
            }
            BodyKind::JsonPatch => ("patch".into(), ""),
            // With no path, one operation sets each member of its value, and null unsets one.
            BodyKind::ScimPatch => (r#"[{ op = "replace", value = changes }]"#.into(), ""),
            // By default a PUT also repeats what a read gave and no attribute sends.
            _ if (schema.is_closed || would_repeat)
                && operation.method == "PUT"
                && sends.is_some() =>
            {
                (styled(body, &filename), "")
            }
            _ => (styled(body, &filename), "fields"),
        };
        let sole = match sends {
            Some([only]) if schema.properties.len() == 1 && text == "fields" => {
                self.payloads.properties[only].sent.as_ref()
            }
            _ => None,
        };
        match sole.filter(|sent| schema.required.contains(sent.field)) {
            // It is sent only when it changes, and a list that users remove is then empty.
            Some(sent) if sent.schema.ty == JsonType::Array => {
                let list = format!("coalesce({}, [])", member("fields", sent.field));
                text = object(&Entries::from([(sent.field.into(), list)]));
            }
            _ => {
                let missing = self.missing(operation, (schema, None), sends, section)?;
                if !missing.is_empty() {
                    text = format!("merge({}, {text})", object(&missing));
                }
            }
        }
        if *is_in_array {
            text = format!("[{text}]");
        }
        if let Some(wrapper) = *wrapper {
            let mut entries = Entries::from([(wrapper.into(), text)]);
            if body.kind != BodyKind::ScimPatch {
                entries.extend(self.missing(operation, (whole, Some(wrapper)), sends, section)?);
            } else if !whole.is_closed || whole.properties.contains_key("schemas") {
                entries.insert("schemas".into(), SCIM_PATCH_SCHEMAS.into());
            }
            let others = whole.properties.keys().filter(|field| !entries.contains_key(**field));
            let others: Vec<&str> = others.copied().filter(|field| *field != "comment").collect();
            if !others.is_empty() {
                let (label, others) = (operation.label(), others.join(", "));
                section.check(format!("{label} also takes {others}, which no attribute sets"));
            }
            text = object(&entries);
        }
        section.set_some("body", (text != usual).then_some(text));
        Ok(())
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
