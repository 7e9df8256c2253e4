//! A document's paths, and what each of their operations takes and answers.

use std::rc::Rc;

use anyhow::{Context, Result};

use super::{
    document::Node,
    outline::{JsonSchema, JsonType, Outline, Outlines},
};

const FORM: &str = "application/x-www-form-urlencoded";
/// The members that stand beside the object in an envelope.
const ENVELOPE: [&str; 13] = [
    "code",
    "error",
    "errors",
    "links",
    "message",
    "messages",
    "meta",
    "ok",
    "request_id",
    "result_info",
    "status",
    "success",
    "warnings",
];

/// A path of the API.
pub struct Route<'d> {
    pub path: &'d str,
    /// The names of its parameters.
    pub parameters: Vec<&'d str>,
    /// The text before, between and after them.
    pub literals: Vec<&'d str>,
    item: Node<'d>,
    root: Node<'d>,
}

impl<'d> Route<'d> {
    pub fn new(path: &'d str, item: Node<'d>, root: Node<'d>) -> Route<'d> {
        let (mut parameters, mut literals, mut rest) = (Vec::new(), Vec::new(), path);
        while let Some((before, after)) = rest.split_once('{')
            && let Some((parameter, after)) = after.split_once('}')
        {
            literals.push(before);
            parameters.push(parameter);
            rest = after;
        }
        literals.push(rest);
        Route { path, parameters, literals, item, root }
    }

    /// The path without what differs between a collection and its items: names, and the ending.
    pub fn pattern(&self) -> String {
        self.literals.join("{}").trim_end_matches('/').trim_end_matches(".json").into()
    }

    /// The pattern of the path above it.
    pub fn parent_pattern(&self) -> String {
        self.pattern().rsplit_once('/').map(|(parent, _)| parent.into()).unwrap_or_default()
    }

    /// Whether its last segment is a parameter, as in `/things/{x}`.
    pub fn is_item(&self) -> bool {
        self.pattern().ends_with("{}")
    }

    pub fn fixed_segments(&self) -> impl DoubleEndedIterator<Item = &'d str> {
        let segments = self.path.split('/').filter(|s| !s.is_empty() && !s.contains('{'));
        segments.map(|segment| segment.trim_end_matches(".json"))
    }

    pub fn operation(&'d self, method: &'static str) -> Option<Operation<'d>> {
        let node = self.item.get(&method.to_lowercase());
        node.exists().then_some(Operation { route: self, method, node })
    }
}

/// A method on a path.
#[derive(Clone, Copy)]
pub struct Operation<'d> {
    pub route: &'d Route<'d>,
    pub method: &'static str,
    node: Node<'d>,
}

#[derive(Clone, Default)]
pub struct Parameter<'d> {
    pub name: &'d str,
    pub is_required: bool,
    pub description: &'d str,
    pub outline: Rc<Outline<'d>>,
}

/// What a request or a response holds.
#[derive(Clone, Default)]
pub struct Payload<'d> {
    /// It is unstated where the document has no schema.
    pub outline: Rc<Outline<'d>>,
    /// The member of the body that holds it, if it is not the body itself.
    pub wrapper: Option<&'d str>,
    /// The body itself.
    pub whole: Rc<Outline<'d>>,
}

impl<'d> Payload<'d> {
    /// A body with no envelope.
    pub fn bare(outline: Rc<Outline<'d>>) -> Payload<'d> {
        Payload { whole: outline.clone(), outline, wrapper: None }
    }
}

pub enum Body<'d> {
    None,
    /// Files, or other bytes.
    Upload,
    /// JSON, unless it has a content type.
    Fields(Payload<'d>, Option<&'d str>),
}

impl<'d> Body<'d> {
    /// Its payload, if that is an object with named members.
    pub fn record(&self) -> Option<&Payload<'d>> {
        match self {
            Body::Fields(payload, _) if payload.outline.is_record() => Some(payload),
            _ => None,
        }
    }
}

fn is_json(content_type: &str) -> bool {
    let essence = content_type.split(';').next().unwrap_or_default().trim();
    essence == "*/*" || (essence.ends_with("json") && !essence.contains("json-patch"))
}

impl<'d> Operation<'d> {
    /// As in `POST /things`.
    pub fn label(self) -> String {
        format!("{} {}", self.method, self.route.path)
    }

    fn follow(self, node: Node<'d>) -> Result<Node<'d>> {
        node.follow().with_context(|| self.label())
    }

    pub fn get(self, key: &str) -> Result<Node<'d>> {
        Ok(self.follow(self.node)?.get(key))
    }

    /// Its parameters in one place, such as the query. Its own come before those of its path.
    fn declared(self, place: &str) -> Result<Vec<Node<'d>>> {
        let all = self.get("parameters")?.items().chain(self.route.item.get("parameters").items());
        let mut all: Vec<Node> = all.map(|node| self.follow(node)).collect::<Result<_>>()?;
        all.retain(|parameter| parameter.get("in").text() == place);
        Ok(all)
    }

    pub fn parameters(self, place: &str, outlines: &Outlines<'d>) -> Result<Vec<Parameter<'d>>> {
        let read = |node: Node<'d>| {
            // Swagger 2.0 has a parameter's type in the parameter itself.
            let schema = Some(node.get("schema")).filter(|schema| schema.exists()).unwrap_or(node);
            Ok(Parameter {
                name: node.get("name").text(),
                is_required: node.get("required").is_true(),
                description: node.get("description").text(),
                outline: outlines.of_node(schema).with_context(|| self.label())?,
            })
        };
        self.declared(place)?.into_iter().map(read).collect()
    }

    pub fn body(self, outlines: &Outlines<'d>) -> Result<Body<'d>> {
        let form = self.declared("formData")?;
        if form.iter().any(|field| field.get("type").text() == "file") {
            return Ok(Body::Upload);
        }
        if !form.is_empty() {
            let mut outline = Outline::default();
            outline.ty = JsonType::Object;
            for field in form {
                let name = field.get("name").text();
                outline.properties.insert(name, JsonSchema::Written(field));
                outline.required.extend(field.get("required").is_true().then_some(name));
            }
            return Ok(Body::Fields(Payload::bare(outline.into()), Some(FORM)));
        }

        let mut offers: Vec<(&str, Node)> =
            self.follow(self.get("requestBody")?)?.get("content").members().collect();
        if let Some(body) = self.declared("body")?.first() {
            let own = Some(self.get("consumes")?).filter(|own| own.exists());
            let types = own.unwrap_or(self.route.root.get("consumes")).items().map(Node::text);
            offers.extend(types.map(|content_type| (content_type, *body)));
            if offers.is_empty() {
                offers.push(("application/json", *body));
            }
        }
        let plain = offers.iter().find(|offer| offer.0 == "application/json");
        let json = plain.or(offers.iter().find(|offer| is_json(offer.0)));
        let Some((content_type, offer)) = json.or(offers.iter().find(|offer| offer.0 == FORM))
        else {
            return Ok(if offers.is_empty() { Body::None } else { Body::Upload });
        };
        let payload =
            outlines.of_node(offer.get("schema")).and_then(|whole| unwrap(whole, outlines));
        let content_type =
            Some(*content_type).filter(|name| plain.is_none() && !name.contains('*'));
        Ok(Body::Fields(payload.with_context(|| self.label())?, content_type))
    }

    /// The status and the description of its first successful response.
    fn success(self) -> Result<Option<(&'d str, Node<'d>)>> {
        let responses = self.follow(self.get("responses")?)?;
        let successes = responses.members().filter(|(status, _)| status.starts_with('2'));
        let first = successes.min_by_key(|(status, _)| *status);
        let first = first.or(responses.members().find(|(status, _)| *status == "default"));
        first.map(|(status, response)| Ok((status, self.follow(response)?))).transpose()
    }

    pub fn succeeds_with(self, status: &str) -> Result<bool> {
        Ok(self.success()?.is_some_and(|success| success.0 == status))
    }

    pub fn answers_header(self, wanted: &str) -> Result<bool> {
        let mut headers =
            self.success()?.into_iter().flat_map(|(_, response)| response.get("headers").members());
        Ok(headers.any(|(name, _)| name.eq_ignore_ascii_case(wanted)))
    }

    /// The whole body of that response.
    pub fn response(self, outlines: &Outlines<'d>) -> Result<Rc<Outline<'d>>> {
        let Some((_, response)) = self.success()? else { return Ok(Rc::default()) };
        let json = response.get("content").members().find(|(name, _)| is_json(name));
        let schema = json.map_or(response, |(_, content)| content).get("schema");
        outlines.of_node(schema).with_context(|| self.label())
    }

    /// The object in that body.
    pub fn answer(self, outlines: &Outlines<'d>) -> Result<Payload<'d>> {
        unwrap(self.response(outlines)?, outlines).with_context(|| self.label())
    }
}

/// The object in `whole`, if that is only an envelope, or else `whole` itself.
fn unwrap<'d>(whole: Rc<Outline<'d>>, outlines: &Outlines<'d>) -> Result<Payload<'d>> {
    let mut members = whole.properties.iter().filter(|(name, _)| !ENVELOPE.contains(name));
    if let (Some((&name, member)), None) = (members.next(), members.next()) {
        let outline = outlines.of(member)?;
        // A lone map is an attribute. Beside an envelope's other members, anything is the object.
        let is_loose = outline.ty == JsonType::Object || !outline.ty.is_definite();
        if outline.is_record() || (is_loose && whole.properties.len() > 1) {
            return Ok(Payload { outline, wrapper: Some(name), whole });
        }
    }
    Ok(Payload::bare(whole))
}
