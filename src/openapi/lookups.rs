//! The data source and the list that stand beside a resource.

use anyhow::Result;

use super::{
    attribute::Role,
    entries::Entries,
    locator::Place,
    operation::Operation,
    paging::Listing,
    requests::RequestWriter,
    resolved::JsonType,
    resource::{NAMES, TypeWriter},
    secrets::is_surely_secret,
    validators::scalar_type,
};
use crate::value::hcl::{Section, member, quote};

impl<'d> TypeWriter<'_, 'd> {
    /// The attributes that the query and the headers of `operation` need.
    fn needed_by(&self, operation: Operation<'d>) -> Result<Vec<String>> {
        let RequestWriter { locator, .. } = self.requests;
        let mut names = locator.parameters(operation, Place::Query)?.1;
        names.extend(locator.parameters(operation, Place::Header)?.1);
        Ok(names)
    }

    /// The collection, if it can be read with no more than its path. One that can't costs only this.
    fn collection(&self) -> Option<(Operation<'d>, Listing<'d>)> {
        let RequestWriter { lifecycle, .. } = self.requests;
        let list = lifecycle.list?;
        let listing = Listing::of(list).ok()??;
        let needs_body = list.method == "POST" && listing.parameters.iter().any(|p| p.is_required);
        (self.needed_by(list).ok()?.is_empty() && !needs_body).then_some((list, listing))
    }

    /// Adds the attributes that users set to say which objects a data source or a list is for.
    fn add_arguments(&self, section: &mut Section, names: &[String]) {
        let RequestWriter { payloads, locator, .. } = self.requests;
        for name in names {
            let key = locator.keys.iter().find(|key| locator.attribute(key) == *name);
            let key = key.map(|key| (key, &payloads.properties[key]));
            let side = key.and_then(|(_, property)| property.side());
            let described =
                locator.inputs.get(name).map(|input| (input.description, &input.schema));
            let described =
                described.or(side.map(|side| (side.schema.description(), &side.schema)));
            let mut attribute = Section::named("attribute", name);
            attribute.describe(&self.context.description(described.map_or("", |(text, _)| text)));
            attribute.set("type", described.map_or("string", |(_, schema)| scalar_type(schema)));
            let is_hidden = key.is_some_and(|(key, property)| self.top.hides_key(key, property));
            attribute.flag("sensitive", is_hidden || is_surely_secret(name));
            section.inner.push(attribute);
        }
    }

    /// The request that finds an object by its name, where the API chooses its ID, and that name.
    fn lookup(&self) -> Result<Option<(Section, &'static str)>> {
        let RequestWriter { lifecycle, payloads, locator, .. } = self.requests;
        let (Some((list, listing)), [key]) = (self.collection(), &locator.keys[..]) else {
            return Ok(None);
        };
        let listed = |name: &str| {
            let answered = payloads.properties.get(name)?.answered.as_ref()?;
            listing.element.properties.contains_key(answered.field).then_some(answered)
        };
        let named = NAMES.into_iter().find_map(|name| Some((name, listed(name)?)));
        let named = named.filter(|(_, side)| side.schema.ty == JsonType::String);
        let outer = locator.attributes_in(lifecycle, list.route)?;
        let is_possible = listed(key).is_some()
            && !payloads.properties[key].is_required
            && !NAMES.contains(&key.as_str())
            && !self.has_secret_address()
            && outer.iter().all(|name| locator.attributes.contains(name));
        let Some((name, side)) = named.filter(|_| is_possible) else { return Ok(None) };
        let filter = listing.parameter(&[name]).filter(|p| p.schema.ty == JsonType::String);
        let filter = filter.map(|p| (p.name.into(), format!("self.{name}"))).into_iter().collect();
        let mut section = Section::new("read");
        section.set("when", format!("self.{} == null", locator.attribute(key)));
        self.requests.add_listing((list, &listing), [&filter, &Entries::new()], &mut section)?;
        section.set("match", format!("{} == self.{name}", member("object", side.field)));
        Ok(Some((section, name)))
    }

    pub fn data(&mut self) -> Result<Option<Section>> {
        let RequestWriter { lifecycle, payloads, locator, .. } = self.requests;
        let (needed, lookup) = (self.needed_by(lifecycle.read)?, self.lookup()?);
        let is_answered = |name: &&String| lookup.is_some() || !locator.keys.contains(name);
        let others = payloads.properties.iter().filter(|(name, _)| is_answered(name));
        let answered: Vec<_> =
            others.filter_map(|(name, p)| Some((name, p.only_answered()?))).collect();
        // A name inside an object is given beside it.
        let nested = locator.nested_key.as_ref().map(|(_, inner)| inner);
        let is_taken = nested.is_some_and(|name| {
            payloads.properties.contains_key(name) || locator.inputs.contains_key(name)
        });
        if answered.is_empty() || is_taken || !needed.iter().all(|n| locator.inputs.contains_key(n))
        {
            return Ok(None);
        }
        let mut located = locator.clone();
        if let Some((name, last)) = nested.zip(located.attributes.last_mut()) {
            last.clone_from(name);
        }
        let (requests, none) =
            (RequestWriter { locator: &located, ..self.requests }, Entries::new());
        let mut section = Section::named("data", &self.full_name);
        section.describe(&self.context.description(lifecycle.read.text("summary")));
        requests.add_reading(&mut section)?;
        let mut read = Section::new("read");
        match &payloads.searched {
            Some(listing) => {
                requests.add_listing((lifecycle.read, listing), [&none, &none], &mut read)?;
                read.set("match", requests.matching()?);
            }
            None => requests.add_parameters(lifecycle.read, [&none; 3], &mut read)?,
        }
        let mut arguments = located.attributes.clone();
        arguments.extend(needed.into_iter().filter(|name| !locator.attributes.contains(name)));
        let name = lookup.as_ref().map(|(_, name)| *name);
        if let Some((by_name, name)) = lookup {
            let key = locator.attribute(&locator.keys[0]);
            arguments.retain(|argument| *argument != key);
            section.set("exactly_one_of", format!("[[{}, {}]]", quote(&key), quote(name)));
            section.inner.extend([by_name, read]);
        } else {
            section.add(read);
        }
        self.add_arguments(&mut section, &arguments);
        self.add_attributes(&mut section, &answered, |own, _| {
            let mut role = Role::default();
            role.is_key = locator.keys.contains(own);
            role.is_argument = role.is_key || name == Some(own);
            role
        })?;
        Ok(Some(section))
    }

    /// The list, if it gives all of an object's identity.
    pub fn list(&self) -> Result<Option<Section>> {
        let RequestWriter { lifecycle, payloads, locator, .. } = self.requests;
        let Some((list, listing)) = self.collection() else { return Ok(None) };
        let arguments = locator.attributes_in(lifecycle, list.route)?;
        let is_listed =
            |field: Option<&str>| field.is_some_and(|f| listing.element.properties.contains_key(f));
        let has_keys = locator.keys.iter().all(|key| {
            is_listed(payloads.properties[key].answered.as_ref().map(|side| side.field))
        });
        let has_inputs = locator.inputs.iter().all(|(name, input)| {
            arguments.contains(name)
                || locator.attributes.last() == Some(name) && is_listed(input.field)
        });
        // With no cursor to follow, a guessed list would more likely be cut short than whole.
        let is_whole = !listing.is_guessed || listing.parameter(&["cursor", "after"]).is_some();
        if !has_keys
            || !has_inputs
            || !is_whole
            || locator.nested_key.is_some()
            || self.has_secret_address()
        {
            return Ok(None);
        }
        let (mut section, none) = (Section::named("list", &self.full_name), Entries::new());
        section.describe(&self.context.description(list.text("summary")));
        self.requests.add_listing((list, &listing), [&none, &none], &mut section)?;
        self.add_arguments(&mut section, &arguments);
        Ok(Some(section))
    }
}
