//! The attributes that stand in a resource's URLs and headers, and the URLs that are made of them.

use anyhow::{Context, Result, bail};
use indexmap::IndexMap;

use super::{
    discovery::{Lifecycle, correspond},
    entries::Entries,
    names::{attribute_name, name_tails, singular, snake_case},
    operation::{Operation, Parameter, Route},
    property::{Properties, Property},
    resolved::{JsonType, SchemaRef, opening},
};
use crate::value::hcl::{in_template, literal, quote};

/// The properties that may name an object, with the likeliest first.
const KEYS: [&str; 8] = ["id", "pk", "uid", "uuid", "slug", "key", "name", "login"];
/// Those of them that an API, and not its user, gives a value.
pub const GENERATED_KEYS: &[&str] = KEYS.split_at(4).0;
/// Parameters whose names don't say what they belong to.
const VAGUE: [&str; 9] =
    ["id", "id_or_name", "identifier", "index", "key", "name", "sid", "uid", "uuid"];

/// Where a request has a parameter, apart from its path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Query,
    Header,
}

/// A parameter of a request, which users must set.
#[derive(Clone)]
pub struct Input<'d> {
    pub description: &'d str,
    pub schema: SchemaRef<'d>,
    /// The member of an answer that repeats it.
    pub field: Option<&'d str>,
    /// Whether create's URL has it, which keeps it out of the body.
    pub is_in_create: bool,
}

/// How a resource's objects are found.
#[derive(Clone, Default)]
pub struct Locator<'d> {
    type_name: String,
    pub inputs: IndexMap<String, Input<'d>>,
    /// The properties that the last parameters are, by their names in snake case.
    pub keys: Vec<String>,
    /// The property and its member that the last parameter is, if it is no property itself.
    pub nested_key: Option<(String, String)>,
    /// The attribute for each parameter of the object's path.
    pub attributes: Vec<String>,
    /// What was guessed.
    pub checks: Vec<String>,
}

impl<'d> Locator<'d> {
    /// Gives each parameter an attribute. A property that becomes an input is taken from `properties`.
    pub fn new(
        type_name: &str,
        lifecycle: &Lifecycle<'d>,
        properties: &mut Properties<'d>,
    ) -> Result<Locator<'d>> {
        let Lifecycle { route, create, read, .. } = *lifecycle;
        let mut locator = Locator { type_name: type_name.into(), ..Locator::default() };
        // An update's body may repeat the path, which makes no attribute.
        for name in route.parameters.iter().map(|name| snake_case(name)) {
            if properties.get(&name).is_some_and(|own| !own.in_create && own.answered.is_none()) {
                properties.shift_remove(&name);
            }
        }
        let on_route =
            if lifecycle.is_own(read) { read } else { lifecycle.delete.unwrap_or(create) };
        let mut outer = path_parameters(on_route)?;
        let own = outer.split_off(outer.len().saturating_sub(lifecycle.key_parts));
        let keys: Vec<_> = own.iter().map(|own| find_key(lifecycle, own, properties)).collect();
        for (index, parameter) in outer.into_iter().enumerate() {
            let mut name = outer_name(route, index);
            // The object's own name must stay its own.
            if keys.iter().flatten().any(|key| *key == name) {
                name = format!("parent_{name}");
            }
            let name = locator.add_input(&name, parameter, properties, true);
            locator.attributes.push(name);
        }
        for (parameter, key) in own.into_iter().zip(keys) {
            let attribute = locator.add_key(lifecycle, parameter, key, properties)?;
            locator.attributes.push(attribute);
        }

        let pairs = locator.pairs(lifecycle, create.route)?;
        let is_elsewhere = !route.pattern().starts_with(&create.route.pattern());
        for (index, parameter) in path_parameters(create)?.into_iter().enumerate() {
            match pairs[index] {
                None => {
                    let name = outer_name(create.route, index);
                    locator.add_input(&name, parameter, properties, true);
                }
                Some(own) if is_elsewhere && !route.path.contains(parameter.name) => {
                    let (written, taken) = (parameter.name, &locator.attributes[own]);
                    locator.checks.push(format!("{{{written}}} is taken to be {taken}"));
                }
                Some(_) => {}
            }
        }
        let others = lifecycle.updates.iter().copied().chain(lifecycle.delete);
        for operation in [create, read].into_iter().chain(others) {
            for place in [Place::Query, Place::Header] {
                for parameter in required(operation, place)? {
                    let name = snake_case(parameter.name);
                    let is_in_create = operation == create && place == Place::Query;
                    let is_known = locator.inputs.contains_key(&attribute_name(&name, type_name))
                        || !is_in_create
                            && properties
                                .get(&name)
                                .is_some_and(|own| own.is_required || own.answered.is_some());
                    match properties.get_mut(&name).filter(|own| own.in_create && !is_in_create) {
                        _ if is_known || constant(&parameter, place).is_some() => {}
                        Some(own) => own.is_required = true,
                        None => _ = locator.add_input(&name, parameter, properties, is_in_create),
                    }
                }
            }
        }
        Ok(locator)
    }

    pub fn attribute(&self, property: &str) -> String {
        attribute_name(property, &self.type_name)
    }

    fn add_input(
        &mut self,
        name: &str,
        parameter: Parameter<'d>,
        properties: &mut Properties<'d>,
        is_in_create: bool,
    ) -> String {
        let answered = properties.shift_remove(name).and_then(|property| property.answered);
        let field = answered.filter(|side| side.schema.ty.is_scalar()).map(|side| side.field);
        let mut name = self.attribute(name);
        while self.inputs.contains_key(&name) {
            name = format!("inner_{name}");
        }
        let Parameter { description, schema, .. } = parameter;
        self.inputs.insert(name.clone(), Input { description, schema, field, is_in_create });
        name
    }

    /// Gives the attribute for one of the last parameters of the object's path.
    fn add_key(
        &mut self,
        lifecycle: &Lifecycle<'d>,
        parameter: Parameter<'d>,
        key: Option<String>,
        properties: &mut Properties<'d>,
    ) -> Result<String> {
        let (written, own_name) = (parameter.name, snake_case(parameter.name));
        if let Some(key) = key.as_ref().filter(|key| !is_plainly(lifecycle, &own_name, key)) {
            self.checks.push(format!("{{{written}}} is taken to be the property {key}"));
        }
        let is_matched = !lifecycle.is_own(lifecycle.read);
        if lifecycle.is_own(lifecycle.create) && (key.is_some() || !is_matched) {
            return Ok(self.add_input(&key.unwrap_or(own_name), parameter, properties, true));
        }
        if let Some(key) = key
            && let Some(property) = properties.get_mut(&key)
        {
            // A create must read it, which it would not if only an update could set it.
            if !property.in_create {
                property.sent = None;
            }
            self.keys.push(key.clone());
            return Ok(self.attribute(&key));
        }
        let mut names: Vec<String> = properties.keys().filter(|_| !is_matched).cloned().collect();
        names.sort_by_key(|name| name != "metadata");
        for name in names {
            let property = &mut properties[&name];
            let Some(outer) = property.sent.as_ref().filter(|_| property.in_create) else {
                continue;
            };
            for inner in name_tails(&own_name) {
                if outer.schema.property(inner)?.is_some_and(|key| key.ty.is_scalar()) {
                    property.is_required = true;
                    let attribute = format!("{}.{inner}", self.attribute(&name));
                    if name != "metadata" {
                        self.checks.push(format!("{{{written}}} is taken to be {attribute}"));
                    }
                    self.nested_key = Some((name, inner.into()));
                    return Ok(attribute);
                }
            }
        }
        bail!("no property fits {{{written}}}")
    }

    fn pairs(&self, lifecycle: &Lifecycle, other: &Route) -> Result<Vec<Option<usize>>> {
        let (own, count) = (lifecycle.route, lifecycle.route.parameters.len());
        if other.pattern().starts_with(&own.pattern()) && other.parameters.len() == count {
            return Ok((0..count).map(Some).collect());
        }
        let pairs = correspond(own, count.saturating_sub(lifecycle.key_parts), other);
        pairs.with_context(|| format!("{} has other parameters", other.path))
    }

    /// The attributes in the path `route`, in order.
    pub fn attributes_in(&self, lifecycle: &Lifecycle, route: &Route) -> Result<Vec<String>> {
        let attribute = |(index, pair): (usize, Option<usize>)| match pair {
            Some(own) => self.attributes[own].clone(),
            None => self.attribute(&outer_name(route, index)),
        };
        Ok(self.pairs(lifecycle, route)?.into_iter().enumerate().map(attribute).collect())
    }

    /// The key `path` for `route`.
    pub fn path(&self, lifecycle: &Lifecycle, route: &Route) -> Result<String> {
        let is_dots = |segment: &str| segment == "." || segment == "..";
        if !route.path.starts_with('/')
            || route.path.contains(['?', '#'])
            || route.path.split('/').any(is_dots)
        {
            bail!("{} is not a plain path", route.path);
        }
        let mut attributes = self.attributes_in(lifecycle, route)?.into_iter();
        let mut template = String::new();
        for text in &route.literals {
            // In a path, what `${…}` gives is one segment, so a last dollar sign can't stand in that.
            let encoded = text.strip_suffix('$').map(|before| format!("{before}%24"));
            template += &in_template(encoded.as_deref().unwrap_or(text));
            template.extend(attributes.next().map(|name| format!("${{self.{name}}}")));
        }
        Ok(format!("\"{template}\""))
    }

    /// The parameters that `operation` requires in `place`, and the attributes that they read.
    pub fn parameters(
        &self,
        operation: Operation<'d>,
        place: Place,
    ) -> Result<(Entries, Vec<String>)> {
        let (mut entries, mut attributes) = (Entries::new(), Vec::new());
        if let Some(media_type) = operation.accept()?.filter(|_| place == Place::Header) {
            entries.insert("Accept".into(), quote(media_type));
        }
        for parameter in required(operation, place)? {
            let value = constant(&parameter, place).unwrap_or_else(|| {
                let name = self.attribute(&snake_case(parameter.name));
                attributes.push(name.clone());
                format!("self.{name}")
            });
            let is_accept = place == Place::Header && parameter.name.eq_ignore_ascii_case("accept");
            entries.insert(if is_accept { "Accept" } else { parameter.name }.into(), value);
        }
        Ok((entries, attributes))
    }
}

/// Whether a parameter called `name` can be nothing but the property `key` of the object itself.
fn is_plainly(lifecycle: &Lifecycle, name: &str, key: &str) -> bool {
    let name = name.split("_or_").next().unwrap_or_default();
    let Some(owner) = name.strip_suffix(key) else { return false };
    let noun = singular(lifecycle.route.last_segment()).replace('_', "");
    let mut words = owner.split('_').filter(|word| !word.is_empty()).peekable();
    words.peek().is_none() || words.any(|word| noun.contains(word) || word.contains(&noun))
}

/// One for each `{…}` of the path, declared or not.
fn path_parameters<'d>(operation: Operation<'d>) -> Result<Vec<Parameter<'d>>> {
    let declared = operation.parameters("path")?;
    let parameter = |name: &&'d str| {
        let found = declared.iter().find(|parameter| parameter.name == *name).cloned();
        found.unwrap_or(Parameter { name, ..Parameter::default() })
    };
    Ok(operation.route.parameters.iter().map(parameter).collect())
}

pub fn required<'d>(operation: Operation<'d>, place: Place) -> Result<Vec<Parameter<'d>>> {
    let written = if place == Place::Query { "query" } else { "header" };
    let mut all = operation.parameters(written)?;
    all.retain(|parameter| {
        // The settings and the body decide these.
        let is_ours = match parameter.name.to_lowercase().as_str() {
            "authorization" | "content-type" | "content-length" | "host" => true,
            "accept" => constant(parameter, place).is_none(),
            _ => false,
        };
        parameter.is_required && !(place == Place::Header && is_ours)
    });
    Ok(all)
}

/// The value of a parameter such as `api-version`, as HCL, if users need not choose it.
pub fn constant(parameter: &Parameter, place: Place) -> Option<String> {
    let default = parameter.schema.keyword("default").scalar().filter(|_| place == Place::Header);
    parameter.schema.constant().or(default.as_ref()).map(literal)
}

/// The name for a parameter that names something around the object: `user_id` in `/users/{id}/keys`.
fn outer_name(route: &Route, index: usize) -> String {
    let name = snake_case(route.parameters[index]);
    let bare = name.trim_end_matches(char::is_numeric);
    let owner = route.literals[index].rsplit('/').find(|segment| !segment.is_empty());
    match owner.filter(|_| VAGUE.contains(&bare)) {
        Some(owner) => format!("{}_{bare}", singular(owner)),
        None => name,
    }
}

/// The property that one of the last parameters of the object's path stands for.
fn find_key(
    lifecycle: &Lifecycle,
    parameter: &Parameter,
    properties: &Properties,
) -> Option<String> {
    let is_matched = !lifecycle.is_own(lifecycle.read);
    // What users put in the path of a PUT is no ID that the API makes up.
    let is_chosen = lifecycle.is_own(lifecycle.create) && !is_matched;
    let type_of = |property: &Property| {
        let is_sent = (property.in_create || is_chosen) && !is_matched;
        let side = property.sent.as_ref().filter(|_| is_sent).or(property.answered.as_ref());
        side.map(|side| side.schema.ty).filter(|ty| ty.is_scalar() && *ty != JsonType::Bool)
    };
    let has = |name: &&str| properties.get(*name).and_then(type_of).is_some();
    let fits = |name: &&str| {
        let wanted = parameter.schema.ty;
        let is_text = |ty| ty == JsonType::String;
        let ty = properties.get(*name).and_then(type_of);
        ty.is_some_and(|ty| !wanted.is_scalar() || is_text(ty) == is_text(wanted))
    };
    let name = snake_case(parameter.name);
    let name = name.split("_or_").next().unwrap_or_default();
    // An index counts within its parent, and the object's ID would name another one there.
    let by_name = name_tails(name).find(has).or((name == "index").then_some("number").filter(has));
    let description = opening(parameter.description, 20).to_lowercase();
    let is_called_name = description.trim_start_matches("the ").starts_with("name of");
    let by_name = by_name.or(is_called_name.then_some("name").filter(fits));
    let mut usual = KEYS.into_iter().filter(|key| !is_chosen || !GENERATED_KEYS.contains(key));
    let mut longer = properties.iter().filter(|(other, property)| {
        let description = property.side().map_or("", |side| side.schema.description());
        name == "name" && other.ends_with("_name") && !description.starts_with("Deprecated")
    });
    let guess = || usual.find(fits).or(longer.find(|p| fits(&p.0.as_str())).map(|p| p.0.as_str()));
    by_name.or_else(guess).map(String::from)
}
