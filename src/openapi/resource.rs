//! The blocks of one generated file: a resource, its data source and its list.

use anyhow::Result;

use super::{
    attribute::{AttributeWriter, DEPRECATED, Holder, Role},
    body::BodyKind,
    context::Context,
    discovery::Lifecycle,
    locator::{GENERATED_KEYS, Input, Locator},
    lock::History,
    names::{Namespace, is_volatile},
    payloads::Payloads,
    property::{Change, Property},
    requests::RequestWriter,
    resolved::opening,
    secrets::is_surely_secret,
    updates::assign,
    validators::scalar_type,
    values::Suggestions,
};
use crate::value::hcl::{Section, list, quote};

/// The properties by which people know an object, with the likeliest first.
pub const NAMES: [&str; 6] = ["name", "slug", "login", "username", "email", "title"];

#[derive(Default)]
pub struct Blocks {
    pub sections: Vec<Section>,
    /// How many attributes they have, at every depth.
    pub attributes: usize,
    pub suggestions: Suggestions,
}

/// The blocks for `lifecycle`, whose types are called `PROVIDER_NAME`.
pub fn blocks<'d>(
    name: &str,
    lifecycle: &Lifecycle<'d>,
    history: &History,
    context: &Context<'d>,
) -> Result<Blocks> {
    let mut payloads = Payloads::of(lifecycle)?;
    let locator = Locator::new(name, lifecycle, &mut payloads.properties)?;
    let Payloads { object, updates, properties, create, .. } = &mut payloads;
    assign(lifecycle, updates, properties, (object, &locator.keys), context)?;
    for (name, property) in properties.iter_mut() {
        if locator.keys.contains(name) && GENERATED_KEYS.contains(&name.as_str()) {
            property.change = Change::Replace;
        } else if is_volatile(name) && !property.is_required && property.change == Change::Replace {
            // The API changes it, and that must not look like a reason to replace.
            property.change = Change::Refuse;
        } else if !property.in_create && property.change != Change::Update {
            property.sent = None;
        }
    }
    properties.retain(|_, property| property.side().is_some());
    // What a link answers is the object at its other end, which has a type of its own.
    let is_link =
        lifecycle.is_own(lifecycle.create) && create.kind == BodyKind::Absent && updates.is_empty();
    if is_link {
        properties.clear();
    }
    let requests = RequestWriter { lifecycle, payloads: &payloads, locator: &locator };
    let mut writer = TypeWriter {
        full_name: format!("{}_{name}", context.provider),
        top: Holder::top(name, &payloads.object.schema),
        history,
        context,
        requests,
        blocks: Blocks::default(),
    };
    let list = if is_link { None } else { writer.list()? };
    let resource = writer.resource(list.is_some())?;
    let data = if is_link { None } else { writer.data()? };
    let sections = [resource].into_iter().chain(data).chain(list).collect();
    Ok(Blocks { sections, ..writer.blocks })
}

pub struct TypeWriter<'a, 'd> {
    pub full_name: String,
    pub top: Holder<'d>,
    history: &'a History,
    pub context: &'a Context<'d>,
    pub requests: RequestWriter<'a, 'd>,
    blocks: Blocks,
}

impl<'d> TypeWriter<'_, 'd> {
    /// Whether the object's path holds a secret, which an import ID or an identity would show.
    pub fn has_secret_address(&self) -> bool {
        let RequestWriter { payloads, locator, .. } = self.requests;
        locator.inputs.keys().any(|name| is_surely_secret(name))
            || locator.keys.iter().any(|key| self.top.hides_key(key, &payloads.properties[key]))
    }

    fn resource(&mut self, has_list: bool) -> Result<Section> {
        let RequestWriter { lifecycle, payloads, locator, .. } = self.requests;
        let mut section = Section::named("resource", &self.full_name);
        payloads.checks.iter().chain(&locator.checks).for_each(|check| section.check(check));
        section.describe(&self.context.description(self.description()));
        section.set_some("deprecated", lifecycle.create.is_deprecated().then(|| quote(DEPRECATED)));
        let History { version, identity_version, .. } = *self.history;
        section.set_some("version", Some(version).filter(|version| *version > 0));
        section.set_some("identity_version", Some(identity_version).filter(|v| *v > 0 && has_list));
        self.requests.add_reading(&mut section)?;
        section.flag("adopt", lifecycle.always_exists());
        self.add_unique(has_list, &mut section);
        // An import must also give what only the create's URL has.
        let others = locator.inputs.keys().filter(|name| !locator.attributes.contains(name));
        let parts: Vec<String> =
            others.chain(&locator.attributes).map(|name| format!("${{self.{name}}}")).collect();
        if self.has_secret_address() {
            section.set("import_id", "null");
        } else if parts.len() > locator.attributes.len() || locator.nested_key.is_some() {
            section.set("import_id", format!("\"{}\"", parts.join("/")));
        }
        self.requests.add_operations(&mut section)?;

        let mut properties: Vec<_> =
            payloads.properties.iter().map(|(name, p)| (name, p.clone())).collect();
        let is_key = |name: &String| locator.keys.contains(name);
        let is_plain_id = |(name, id): &(&String, Property)| {
            let spelling = self.context.casing.spell("id");
            let is_plain = id.answered.as_ref().is_some_and(|id| id.field == spelling);
            *name == "id" && is_key(name) && id.sent.is_none() && is_plain && !has_list
        };
        if let Some(index) = properties.iter().position(is_plain_id) {
            let (_, id) = properties.remove(index);
            section.set_some("id", id.side().map(|id| scalar_type(&id.schema)));
        }
        properties.sort_by_key(|(name, property)| {
            (!is_key(name), !property.is_required, property.sent.is_none())
        });
        for (name, input) in &locator.inputs {
            section.inner.push(self.input(name, input, has_list));
        }
        self.add_attributes(&mut section, &properties, |name, property| {
            let mut role = Role::of(property.change);
            role.after_create = property.sent.is_some() && !property.in_create;
            (role.is_key, role.identity) = (is_key(name), is_key(name) && has_list);
            let nested = locator.nested_key.clone().filter(|(outer, _)| outer == name);
            role.inner_key = nested.map(|(_, inner)| inner);
            role
        })?;
        Ok(section)
    }

    fn description(&self) -> &'d str {
        let RequestWriter { lifecycle, payloads, .. } = self.requests;
        let own = payloads.object.schema.description();
        let is_about_other = payloads.properties.is_empty();
        if own.is_empty() || is_about_other { lifecycle.create.text("summary") } else { own }
    }

    /// Guards against a create that takes over an object of the same name.
    fn add_unique(&self, has_list: bool, section: &mut Section) {
        let RequestWriter { lifecycle, payloads, locator, .. } = self.requests;
        let create = lifecycle.create;
        let text =
            format!("{} {}", create.text("summary"), opening(create.text("description"), 1000));
        let is_upsert = |sentence: &str| {
            let has = |phrases: &[&str]| phrases.iter().any(|phrase| sentence.contains(phrase));
            has(&["upsert", "create or update", "creates or updates", "create or replace"])
                || has(&["already exist"])
                    && has(&["updat", "replac", "overwrit", "return"])
                    && !has(&["error", "fail", "409", "conflict"])
        };
        // Where users choose the path, terrashim reads that before it creates.
        let is_chosen = |key: &String| payloads.properties[key].is_required;
        if locator.keys.iter().all(is_chosen) || !text.to_lowercase().split('.').any(is_upsert) {
            return;
        }
        let is_readable = |p: &Property| p.in_create && p.answered.is_some();
        let name =
            NAMES.into_iter().find(|name| payloads.properties.get(*name).is_some_and(is_readable));
        let is_parent = |(name, p): &(&String, &Property)| {
            name.ends_with("_id") && p.is_required && is_readable(p)
        };
        let parents = payloads.properties.iter().filter(is_parent).map(|(name, _)| name.as_str());
        let label = create.label();
        match name.filter(|_| has_list || create.route.operation("GET").is_some()) {
            Some(name) => {
                let names = parents.chain([name]).map(|name| quote(&locator.attribute(name)));
                section.set("unique", list(names));
                section.check(format!(
                    "{label} may take over an object, which is taken to be known by {name}"
                ));
            }
            None => {
                section.check(format!("{label} may take over an object that exists; add unique"))
            }
        }
    }

    fn input(&self, name: &str, input: &Input, is_identity: bool) -> Section {
        let mut section = Section::named("attribute", name);
        section.describe(&self.context.description(input.description));
        section.set("type", scalar_type(&input.schema));
        section.flag("sensitive", is_surely_secret(name));
        section.flag("identity", is_identity);
        match input.field {
            _ if !input.is_in_create => section.set("field", "null"),
            Some(field) if field != self.context.casing.spell(name) => {
                section.set("field", quote(field))
            }
            _ => {}
        }
        section
    }

    pub fn add_attributes(
        &mut self,
        section: &mut Section,
        properties: &[(&String, Property<'d>)],
        role: impl Fn(&String, &Property) -> Role,
    ) -> Result<()> {
        let (locator, is_earlier) = (self.requests.locator, self.history.earlier.is_some());
        let selectors = properties.iter().filter(|(_, property)| property.is_selector);
        self.top.selectors = selectors.map(|(name, _)| locator.attribute(name)).collect();
        let (attributes, writer) =
            AttributeWriter::fitting(self.context, is_earlier, &self.top, |writer| {
                let mut names = Namespace::default();
                locator.inputs.keys().for_each(|name| _ = names.claim(name));
                let write = |(name, property): &(&String, Property<'d>)| {
                    let own = names.claim(&locator.attribute(name));
                    writer.write(&own, property, &role(name, property))
                };
                properties.iter().map(write).collect()
            })?;
        section.inner.extend(attributes);
        self.blocks.attributes += writer.count;
        self.blocks.suggestions.extend(writer.suggestions);
        Ok(())
    }
}
