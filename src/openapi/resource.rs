//! The blocks of one generated file: a resource, its data source and its list.

use anyhow::Result;

use super::{
    attribute::{AttributeWriter, DEPRECATED, Role, scalar_type},
    discovery::Lifecycle,
    locator::{GENERATED_KEYS, Input, Locator},
    names::{Namespace, attribute_name, is_secret, snake_case},
    outline::Outlines,
    paging::Listing,
    payloads::Payloads,
    property::Property,
    requests::RequestWriter,
    section::Section,
};
use crate::{backends::rest::Casing, value::hcl::quote};

pub struct Blocks {
    pub sections: Vec<Section>,
    /// How many attributes they have, at every depth.
    pub attributes: usize,
}

/// The blocks for `lifecycle`, whose types are called `PROVIDER_NAME`.
pub fn blocks<'d>(
    provider: &str,
    name: &str,
    lifecycle: &Lifecycle<'d>,
    casing: Casing,
    outlines: &Outlines<'d>,
) -> Result<Blocks> {
    let mut payloads = Payloads::of(lifecycle, outlines)?;
    let locator = Locator::new(name, lifecycle, &mut payloads.properties, outlines)?;
    // What a link answers is the object at its other end, which has a type of its own.
    let is_link = lifecycle.is_own(lifecycle.create)
        && payloads.create.fields.is_none()
        && lifecycle.update.is_none();
    if is_link {
        payloads.properties.clear();
    }
    let requests = RequestWriter { lifecycle, payloads: &payloads, locator: &locator, outlines };
    let mut writer = TypeWriter {
        full_name: format!("{provider}_{name}"),
        name,
        casing,
        requests,
        attributes: 0,
    };
    let list = if is_link { None } else { writer.list()? };
    let resource = writer.resource(list.is_some())?;
    let data = if is_link { None } else { writer.data()? };
    let sections = [resource].into_iter().chain(data).chain(list).collect();
    Ok(Blocks { sections, attributes: writer.attributes })
}

struct TypeWriter<'a, 'd> {
    full_name: String,
    name: &'a str,
    casing: Casing,
    requests: RequestWriter<'a, 'd>,
    attributes: usize,
}

impl<'d> TypeWriter<'_, 'd> {
    fn resource(&mut self, has_identity: bool) -> Result<Section> {
        let RequestWriter { lifecycle, payloads, locator, .. } = self.requests;
        let mut section = Section::named("resource", &self.full_name);
        payloads.doubts.iter().chain(&locator.doubts).for_each(|doubt| section.check(doubt));
        section.describe(self.description()?);
        section.set_some(
            "deprecated",
            lifecycle.create.get("deprecated")?.is_true().then(|| quote(DEPRECATED)),
        );
        self.requests.add_reading(&mut section)?;
        section.flag("adopt", !lifecycle.route.is_item());
        // An import must also give what only the create's URL has.
        let others: Vec<&String> =
            locator.inputs.keys().filter(|name| !locator.attributes.contains(name)).collect();
        if !others.is_empty() || locator.is_nested() {
            let parts = others
                .into_iter()
                .chain(&locator.attributes)
                .map(|name| format!("${{self.{name}}}"));
            section.set("import_id", format!("\"{}\"", parts.collect::<Vec<_>>().join("/")));
        }
        self.requests.add_operations(&mut section)?;

        let mut properties: Vec<_> =
            payloads.properties.iter().map(|(name, p)| (name, p.clone())).collect();
        let is_key = |name: &String| locator.key.as_ref() == Some(name);
        let is_plain_id = |(name, id): &(&String, Property)| {
            let is_plain =
                id.answered.as_ref().is_some_and(|id| id.field == self.casing.spell("id"));
            *name == "id" && is_key(name) && id.sent.is_none() && is_plain && !has_identity
        };
        if let Some(index) = properties.iter().position(is_plain_id) {
            let (_, id) = properties.remove(index);
            section.set_some("id", id.side().map(|id| scalar_type(&id.outline)));
        }
        properties.sort_by_key(|(name, property)| {
            (!is_key(name), !property.is_required, property.sent.is_none())
        });
        let role = |name: &String, property: &Property| {
            let is_generated = GENERATED_KEYS.contains(&name.as_str());
            Role {
                replace: property.in_create
                    && (!property.in_update || (is_key(name) && is_generated)),
                after_create: property.in_update && !property.in_create,
                stable: is_key(name) || name == "id" || name == "created_at",
                identity: is_key(name) && has_identity,
            }
        };
        for (name, input) in &locator.inputs {
            section.inner.push(self.input(name, input, has_identity));
        }
        self.add_attributes(&mut section, &properties, role)?;
        Ok(section)
    }

    fn description(&self) -> Result<&'d str> {
        let RequestWriter { lifecycle, payloads, .. } = self.requests;
        let own = payloads.object.outline.keyword("description").text();
        let is_about_other = payloads.properties.is_empty();
        Ok(if own.is_empty() || is_about_other {
            lifecycle.create.get("summary")?.text()
        } else {
            own
        })
    }

    fn input(&self, name: &str, input: &Input, is_identity: bool) -> Section {
        let mut section = Section::named("attribute", name);
        section.describe(input.description);
        section.set("type", scalar_type(&input.outline));
        section.flag("sensitive", is_secret(name));
        section.flag("identity", is_identity);
        match input.field {
            _ if !input.is_in_create => section.set("field", "null"),
            Some(field) if field != self.casing.spell(name) => section.set("field", quote(field)),
            _ => {}
        }
        section
    }

    fn add_attributes(
        &mut self,
        section: &mut Section,
        properties: &[(&String, Property<'d>)],
        role: impl Fn(&String, &Property) -> Role,
    ) -> Result<()> {
        let RequestWriter { payloads, locator, outlines, .. } = self.requests;
        let (attributes, count) =
            AttributeWriter::fitting(outlines, self.casing, &payloads.object.outline, |writer| {
                let mut names = Namespace::default();
                locator.inputs.keys().for_each(|name| _ = names.claim(name));
                let write = |(name, property): &(&String, Property<'d>)| {
                    writer.write(
                        &names.claim(&attribute_name(name, self.name)),
                        property,
                        role(name, property),
                    )
                };
                properties.iter().map(write).collect()
            })?;
        section.inner.extend(attributes);
        self.attributes += count;
        Ok(())
    }

    /// Adds the attributes that users set to say which objects a data source or a list is for.
    fn add_arguments(&self, section: &mut Section, names: &[String]) {
        let RequestWriter { payloads, locator, .. } = self.requests;
        let key = locator.key.as_ref().and_then(|key| payloads.properties.get(key)?.side());
        for name in names {
            let described =
                locator.inputs.get(name).map(|input| (input.description, &input.outline));
            let key = key.map(|key| (key.outline.keyword("description").text(), &key.outline));
            let mut attribute = Section::named("attribute", name);
            if let Some((description, outline)) = described.or(key) {
                attribute.describe(description);
                attribute.set("type", scalar_type(outline));
            }
            attribute.flag("sensitive", is_secret(name));
            section.inner.push(attribute);
        }
    }

    fn data(&mut self) -> Result<Option<Section>> {
        let RequestWriter { lifecycle, payloads, locator, outlines } = self.requests;
        let (query, in_query) = locator.query(lifecycle.read, None, outlines)?;
        let others =
            payloads.properties.iter().filter(|(name, _)| locator.key.as_ref() != Some(name));
        let answered: Vec<_> =
            others.filter_map(|(name, p)| Some((name, p.only_answered()?))).collect();
        let has_arguments =
            in_query.iter().all(|name| locator.inputs.contains_key(name)) && !locator.is_nested();
        if payloads.searched.is_some() || answered.is_empty() || !has_arguments {
            return Ok(None);
        }
        let mut section = Section::named("data", &self.full_name);
        section.describe(lifecycle.read.get("summary")?.text());
        self.requests.add_reading(&mut section)?;
        section.set_some("query", query);
        let in_query = in_query.into_iter().filter(|name| !locator.attributes.contains(name));
        let arguments: Vec<String> = locator.attributes.iter().cloned().chain(in_query).collect();
        self.add_arguments(&mut section, &arguments);
        self.add_attributes(&mut section, &answered, |_, _| Role::default())?;
        Ok(Some(section))
    }

    /// The list, if its paging is recognised and it gives all of an object's identity.
    fn list(&self) -> Result<Option<Section>> {
        let RequestWriter { lifecycle, payloads, locator, outlines } = self.requests;
        // A collection that can't be read costs only the list.
        let found =
            lifecycle.list.and_then(|list| Some((list, Listing::of(list, outlines).ok()??)));
        let (Some((list, listing)), Some(last)) = (found, locator.attributes.last()) else {
            return Ok(None);
        };
        let (query, in_query) = locator.query(list, listing.page_size.as_ref(), outlines)?;
        let arguments = locator.attributes_in(lifecycle, list.route)?;
        let key =
            locator.key.as_ref().and_then(|key| payloads.properties.get(key)?.answered.as_ref());
        let is_hidden = key.is_some_and(|key| key.outline.keyword("format").text() == "password");
        let field =
            key.map(|key| key.field).or(locator.inputs.get(last).and_then(|input| input.field));
        let is_listed = field.is_some_and(|field| {
            listing.element.properties.contains_key(field) && !is_secret(&snake_case(field))
        });
        let is_given =
            |name: &String| !is_secret(name) && (name == last || arguments.contains(name));
        let Some(next) = listing.next.filter(|_| is_listed && !is_hidden && in_query.is_empty())
        else {
            return Ok(None);
        };
        if !locator.inputs.keys().all(is_given) {
            return Ok(None);
        }
        let mut section = Section::named("list", &self.full_name);
        section.describe(list.get("summary")?.text());
        section.set("path", locator.path(lifecycle, list.route)?);
        section.set_some("query", query);
        section.set_some("result", listing.result);
        section.set("next", next);
        self.add_arguments(&mut section, &arguments);
        Ok(Some(section))
    }
}
