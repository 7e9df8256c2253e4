//! The attributes that stand in a resource's URLs, and the URLs that are made of them.

use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;

use super::{
    discovery::{Lifecycle, correspond},
    names::{attribute_name, singular, snake_case},
    operation::{Operation, Parameter, Route},
    outline::{JsonType, Outline, Outlines},
    property::{Properties, Property},
    section::in_template,
};
use crate::value::{
    Text,
    hcl::{literal, object},
};

/// The properties that may name an object, with the likeliest first.
const KEYS: [&str; 8] = ["id", "pk", "uid", "uuid", "slug", "key", "name", "login"];
/// Those of them that an API, and not its user, gives a value.
pub const GENERATED_KEYS: &[&str] = KEYS.split_at(4).0;
/// Parameters whose names don't say what they belong to.
const VAGUE: [&str; 8] = ["id", "identifier", "index", "key", "name", "sid", "uid", "uuid"];

/// A parameter of a URL, which users must set.
pub struct Input<'d> {
    pub description: &'d str,
    pub outline: Rc<Outline<'d>>,
    /// The member of an answer that repeats it.
    pub field: Option<&'d str>,
    /// Whether create's URL has it, which keeps it out of the body.
    pub is_in_create: bool,
}

/// How a resource's objects are found.
pub struct Locator<'d> {
    type_name: String,
    pub inputs: IndexMap<String, Input<'d>>,
    /// The property that the last parameter is, by its name in snake case.
    pub key: Option<String>,
    /// The attribute for each parameter of the object's path.
    pub attributes: Vec<String>,
    /// What was guessed.
    pub doubts: Vec<String>,
}

impl<'d> Locator<'d> {
    /// Gives each parameter an attribute. A property that becomes an input is taken from `properties`.
    pub fn new(
        type_name: &str,
        lifecycle: &Lifecycle<'d>,
        properties: &mut Properties<'d>,
        outlines: &Outlines<'d>,
    ) -> Result<Locator<'d>> {
        let Lifecycle { route, create, .. } = *lifecycle;
        let mut locator = Locator {
            type_name: type_name.into(),
            inputs: IndexMap::new(),
            key: None,
            attributes: Vec::new(),
            doubts: Vec::new(),
        };
        let on_route = if lifecycle.is_own(lifecycle.read) {
            lifecycle.read
        } else {
            lifecycle.delete.unwrap_or(create)
        };
        let mut parameters = path_parameters(on_route, outlines)?;
        let last = parameters.pop_if(|_| route.is_item());
        let key = last.as_ref().map(|last| find_key(lifecycle, last, properties));
        for (index, parameter) in parameters.into_iter().enumerate() {
            let mut name = outer_name(route, index);
            // The object's own name must stay its own.
            if key.as_ref().is_some_and(|key| key.as_ref() == Some(&name)) {
                name = format!("parent_{name}");
            }
            let name = locator.add_input(&name, parameter, properties, true);
            locator.attributes.push(name);
        }
        if let Some((last, key)) = last.zip(key) {
            let attribute = locator.add_key(lifecycle, last, key, properties, outlines)?;
            locator.attributes.push(attribute);
        }

        let pairs = locator.pairs(lifecycle, create.route)?;
        for (index, parameter) in path_parameters(create, outlines)?.into_iter().enumerate() {
            match pairs[index] {
                None => {
                    _ = locator.add_input(
                        &outer_name(create.route, index),
                        parameter,
                        properties,
                        true,
                    )
                }
                Some(own)
                    if !route.path.contains(parameter.name)
                        && !create.route.is_item()
                        && create.route.pattern() != route.parent_pattern() =>
                {
                    locator.doubts.push(format!(
                        "{{{}}} is taken to be {}",
                        parameter.name, locator.attributes[own]
                    ));
                }
                Some(_) => {}
            }
        }
        for operation in
            lifecycle.operations().filter(|operation| !lifecycle.is_only_list(*operation))
        {
            for parameter in required_query(operation, outlines)? {
                let name = snake_case(parameter.name);
                let is_in_create =
                    operation.method == create.method && operation.route.path == create.route.path;
                let is_known = locator.inputs.contains_key(&attribute_name(&name, type_name))
                    || (!is_in_create && properties.contains_key(&name));
                if constant(&parameter).is_none() && !is_known {
                    locator.add_input(&name, parameter, properties, is_in_create);
                }
            }
        }
        Ok(locator)
    }

    fn add_input(
        &mut self,
        name: &str,
        parameter: Parameter<'d>,
        properties: &mut Properties<'d>,
        is_in_create: bool,
    ) -> String {
        let answered = properties.shift_remove(name).and_then(|property| property.answered);
        let field = answered.filter(|side| side.outline.ty.is_scalar()).map(|side| side.field);
        let mut name = attribute_name(name, &self.type_name);
        while self.inputs.contains_key(&name) {
            name = format!("inner_{name}");
        }
        let Parameter { description, outline, .. } = parameter;
        self.inputs.insert(name.clone(), Input { description, outline, field, is_in_create });
        name
    }

    /// Gives the attribute for the last parameter of the object's path.
    fn add_key(
        &mut self,
        lifecycle: &Lifecycle<'d>,
        parameter: Parameter<'d>,
        key: Option<String>,
        properties: &mut Properties<'d>,
        outlines: &Outlines<'d>,
    ) -> Result<String> {
        let (written, own_name) = (parameter.name, snake_case(parameter.name));
        if let Some(key) = key.as_ref().filter(|key| !own_name.ends_with(*key)) {
            self.doubts.push(format!("{{{written}}} is taken to be the property {key}"));
        }
        let is_matched = !lifecycle.is_own(lifecycle.read);
        if lifecycle.is_own(lifecycle.create) && (key.is_some() || !is_matched) {
            return Ok(self.add_input(&key.unwrap_or(own_name), parameter, properties, true));
        }
        if let Some(key) = key {
            // A create must read it, which it would not if only an update could set it.
            let property = &mut properties[&key];
            if !property.in_create && property.answered.is_some() {
                (property.sent, property.in_update) = (None, false);
            }
            return Ok(attribute_name(self.key.insert(key), &self.type_name));
        }
        let metadata = properties.get("metadata").and_then(|property| property.sent.as_ref());
        let inner = metadata.map(|side| outlines.property(&side.outline, &own_name)).transpose()?;
        ensure!(inner.flatten().is_some() && !is_matched, "no property fits {{{written}}}");
        properties["metadata"].is_required = true;
        Ok(format!("metadata.{own_name}"))
    }

    /// Whether the object's name lies inside another attribute.
    pub fn is_nested(&self) -> bool {
        self.attributes.iter().any(|name| name.contains('.'))
    }

    fn pairs(&self, lifecycle: &Lifecycle, other: &Route) -> Result<Vec<Option<usize>>> {
        let count = lifecycle.route.parameters.len();
        if other.path == lifecycle.route.path {
            return Ok((0..count).map(Some).collect());
        }
        let pairs = correspond(lifecycle.route, count.saturating_sub(1), other);
        pairs.with_context(|| format!("{} has other parameters", other.path))
    }

    /// The attributes in the path `route`, in order.
    pub fn attributes_in(&self, lifecycle: &Lifecycle, route: &Route) -> Result<Vec<String>> {
        let attribute = |(index, pair): (usize, Option<usize>)| match pair {
            Some(own) => self.attributes[own].clone(),
            None => attribute_name(&outer_name(route, index), &self.type_name),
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

    /// The key `query` of `operation`, with `more` in it, and the attributes that it reads.
    pub fn query(
        &self,
        operation: Operation<'d>,
        more: Option<&(Text, String)>,
        outlines: &Outlines<'d>,
    ) -> Result<(Option<String>, Vec<String>)> {
        let (mut entries, mut attributes) = (IndexMap::new(), Vec::new());
        for parameter in required_query(operation, outlines)? {
            let value = constant(&parameter).unwrap_or_else(|| {
                let name = attribute_name(&snake_case(parameter.name), &self.type_name);
                attributes.push(name.clone());
                format!("self.{name}")
            });
            entries.insert(Text::from(parameter.name), value);
        }
        entries.extend(more.cloned());
        let query = object(entries.iter().map(|(name, value)| (name, value.clone())));
        Ok(((!entries.is_empty()).then_some(query), attributes))
    }
}

/// One for each `{…}` of the path, declared or not.
fn path_parameters<'d>(
    operation: Operation<'d>,
    outlines: &Outlines<'d>,
) -> Result<Vec<Parameter<'d>>> {
    let declared = operation.parameters("path", outlines)?;
    let parameter = |name: &&'d str| {
        let found = declared.iter().find(|parameter| parameter.name == *name).cloned();
        found.unwrap_or(Parameter { name, ..Parameter::default() })
    };
    Ok(operation.route.parameters.iter().map(parameter).collect())
}

fn required_query<'d>(
    operation: Operation<'d>,
    outlines: &Outlines<'d>,
) -> Result<Vec<Parameter<'d>>> {
    Ok(operation.parameters("query", outlines)?.into_iter().filter(|p| p.is_required).collect())
}

/// The one value that a parameter such as `api-version` can have, as HCL.
fn constant(parameter: &Parameter) -> Option<String> {
    let choices = &parameter.outline.choices;
    choices.first().filter(|_| choices.len() == 1).map(literal)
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

/// The property that the last parameter of the object's path stands for.
fn find_key(
    lifecycle: &Lifecycle,
    parameter: &Parameter,
    properties: &Properties,
) -> Option<String> {
    let is_matched = !lifecycle.is_own(lifecycle.read);
    let type_of = |property: &Property| {
        let side = if is_matched { property.answered.as_ref() } else { property.side() };
        side.map(|side| side.outline.ty).filter(|ty| ty.is_scalar() && *ty != JsonType::Bool)
    };
    let has = |name: &&str| properties.get(*name).and_then(type_of).is_some();
    let fits = |name: &&str| {
        let wanted = parameter.outline.ty;
        let is_text = |ty| ty == JsonType::String;
        let ty = properties.get(*name).and_then(type_of);
        ty.is_some_and(|ty| !wanted.is_scalar() || is_text(ty) == is_text(wanted))
    };
    let name = snake_case(parameter.name);
    let name = name.split("_or_").next().unwrap_or_default();
    let mut tails = std::iter::successors(Some(name), |name| Some(name.split_once('_')?.1));
    // An index counts within its parent, and the object's ID would name another one there.
    let by_name = tails.find(has).or((name == "index").then_some("number").filter(has));
    let description = parameter.description.to_lowercase();
    let is_called_name = description.trim_start_matches("the ").starts_with("name of");
    let by_name = by_name.or(is_called_name.then_some("name").filter(fits));
    // What users put in the path of a PUT is no ID that the API makes up.
    let is_chosen = lifecycle.is_own(lifecycle.create) && !is_matched;
    let mut usual = KEYS.into_iter().filter(|key| !is_chosen || !GENERATED_KEYS.contains(key));
    let mut longer = properties.iter().filter(|(other, property)| {
        let description =
            property.side().map_or("", |side| side.outline.keyword("description").text());
        name == "name" && other.ends_with("_name") && !description.starts_with("Deprecated")
    });
    let guess = || usual.find(fits).or(longer.find(|p| fits(&p.0.as_str())).map(|p| p.0.as_str()));
    by_name.or_else(guess).map(String::from)
}
