//! A document's paths, and what each of their operations takes and answers.

use std::rc::Rc;

use anyhow::{Context, Result};
use heck::ToSnakeCase;

use super::{
    document::Node,
    resolved::{SchemaRef, opening},
};
use crate::value::{Value, tree::Tree};

/// A path of the API.
pub struct Route<'d> {
    pub path: &'d str,
    /// The names of its parameters.
    pub parameters: Vec<&'d str>,
    /// The text before, between and after them.
    pub literals: Vec<&'d str>,
    pub item: Node<'d>,
}

/// The pattern of the path above the one that has `pattern`.
pub fn parent_of(pattern: &str) -> &str {
    pattern.rsplit_once('/').map_or("", |(parent, _)| parent)
}

impl<'d> Route<'d> {
    pub fn new(path: &'d str, item: Node<'d>) -> Route<'d> {
        let (mut parameters, mut literals, mut rest) = (Vec::new(), Vec::new(), path);
        while let Some((before, after)) = rest.split_once('{')
            && let Some((parameter, after)) = after.split_once('}')
        {
            literals.push(before);
            parameters.push(parameter);
            rest = after;
        }
        literals.push(rest);
        Route { path, parameters, literals, item }
    }

    /// The path without what differs between a collection and its items: names, and the ending.
    pub fn pattern(&self) -> String {
        self.literals.join("{}").trim_end_matches('/').trim_end_matches(".json").into()
    }

    pub fn parent_pattern(&self) -> String {
        parent_of(&self.pattern()).into()
    }

    /// Whether its last segment is a parameter, as in `/things/{x}`.
    pub fn is_item(&self) -> bool {
        self.pattern().ends_with("{}")
    }

    pub fn fixed_segments(&self) -> impl DoubleEndedIterator<Item = &'d str> + use<'d> {
        let segments = self.path.split('/').filter(|s| !s.is_empty() && !s.contains('{'));
        segments.map(|segment| segment.trim_end_matches(".json"))
    }

    pub fn last_segment(&self) -> &'d str {
        self.fixed_segments().next_back().unwrap_or_default()
    }

    pub fn operation(&'d self, method: &'static str) -> Option<Operation<'d>> {
        let node = self.item.get(&method.to_lowercase());
        matches!(node.tree, Tree::Object(_)).then_some(Operation { route: self, method, node })
    }
}

/// A method on a path.
#[derive(Clone, Copy)]
pub struct Operation<'d> {
    pub route: &'d Route<'d>,
    pub method: &'static str,
    node: Node<'d>,
}

impl PartialEq for Operation<'_> {
    fn eq(&self, other: &Operation) -> bool {
        self.method == other.method && self.route.path == other.route.path
    }
}

#[derive(Clone, Default)]
pub struct Parameter<'d> {
    pub name: &'d str,
    pub is_required: bool,
    pub description: &'d str,
    pub schema: SchemaRef<'d>,
    pub example: Option<Value>,
}

/// A media type without its parameters.
pub fn essence(media_type: &str) -> &str {
    media_type.split(';').next().unwrap_or_default().trim()
}

pub fn is_json(media_type: &str) -> bool {
    essence(media_type) == "*/*" || essence(media_type).ends_with("json")
}

impl<'d> Operation<'d> {
    /// As in `POST /things`.
    pub fn label(self) -> String {
        format!("{} {}", self.method, self.route.path)
    }

    pub fn follow(self, node: Node<'d>) -> Result<Node<'d>> {
        node.follow().with_context(|| self.label())
    }

    pub fn get(self, key: &str) -> Result<Node<'d>> {
        Ok(self.follow(self.node)?.get(key))
    }

    /// Its own value of `key`, or else the document's.
    pub fn inherited(self, key: &str) -> Result<Node<'d>> {
        Ok(self.get(key)?.or(self.route.item.get(key)).or(self.node.root().get(key)))
    }

    pub fn text(self, key: &str) -> &'d str {
        self.get(key).map_or("", Node::text)
    }

    pub fn is_deprecated(self) -> bool {
        self.get("deprecated").is_ok_and(Node::is_true)
    }

    /// The words of its summary, or else of its ID.
    fn words(self) -> Vec<String> {
        let text = [self.text("summary"), self.text("operationId")].into_iter();
        let text = opening(text.into_iter().find(|text| !text.is_empty()).unwrap_or_default(), 200);
        text.to_snake_case().split('_').map(String::from).collect()
    }

    /// Whether its summary has one of `verbs`.
    pub fn says(self, verbs: &[&str]) -> bool {
        self.words().iter().any(|word| is_one_of(word, verbs))
    }

    /// Whether its summary starts with one of `verbs`.
    pub fn starts_with(self, verbs: &[&str]) -> bool {
        self.words().first().is_some_and(|word| is_one_of(word, verbs))
    }

    /// Its parameters in one place, such as the query. Its own override those of its path.
    pub fn declared(self, place: &str) -> Result<Vec<Node<'d>>> {
        let all = self.get("parameters")?.items().chain(self.route.item.get("parameters").items());
        let mut all: Vec<Node> = all.map(|node| self.follow(node)).collect::<Result<_>>()?;
        let mut names = std::collections::HashSet::new();
        all.retain(|node| node.get("in").text() == place && names.insert(node.get("name").text()));
        Ok(all)
    }

    pub fn parameters(self, place: &str) -> Result<Vec<Parameter<'d>>> {
        let read = |node: Node<'d>| {
            // Swagger 2.0 has a parameter's type in the parameter itself.
            let schema = node.get("schema").or(node).schema().with_context(|| self.label())?;
            Ok(Parameter {
                name: node.get("name").text(),
                is_required: node.get("required").is_true(),
                description: node.get("description").text(),
                example: node.get("example").tree.scalar().or(schema.keyword("example").scalar()),
                schema,
            })
        };
        self.declared(place)?.into_iter().map(read).collect()
    }

    /// The status and the description of its first successful response.
    fn success(self) -> Result<Option<(&'d str, Node<'d>)>> {
        let responses = self.follow(self.get("responses")?)?;
        let successes = responses.members().filter(|(status, _)| status.starts_with('2'));
        let first = successes.min_by_key(|(status, _)| *status);
        let first = first.or(responses.members().find(|(status, _)| *status == "default"));
        first.map(|(status, response)| Ok((status, self.follow(response)?))).transpose()
    }

    /// Whether `status` is the first of its successes.
    pub fn succeeds_with(self, status: &str) -> Result<bool> {
        Ok(self.success()?.is_some_and(|success| success.0 == status))
    }

    pub fn may_answer(self, status: &str) -> Result<bool> {
        Ok(self.follow(self.get("responses")?)?.members().any(|(other, _)| other == status))
    }

    pub fn answers_header(self, wanted: &str) -> Result<bool> {
        let mut headers =
            self.success()?.into_iter().flat_map(|(_, response)| response.get("headers").members());
        Ok(headers.any(|(name, _)| name.eq_ignore_ascii_case(wanted)))
    }

    /// The kind of JSON to ask for, unless it offers the plain one.
    pub fn accept(self) -> Result<Option<&'d str>> {
        let content = self.success()?.into_iter().flat_map(|(_, r)| r.get("content").members());
        let produced = self.inherited("produces")?.items().map(Node::text);
        let offers: Vec<&str> = content.map(|(name, _)| name).chain(produced).collect();
        let is_plain = |name: &&str| ["application/json", "*/*"].contains(&essence(name));
        Ok(offers.iter().copied().find(|name| is_json(name) && !offers.iter().any(is_plain)))
    }

    /// The whole body of that response.
    pub fn response(self) -> Result<SchemaRef<'d>> {
        let Some((_, response)) = self.success()? else { return Ok(Rc::default()) };
        let json = response.get("content").members().find(|(name, _)| is_json(name));
        let schema = json.map_or(response, |(_, content)| content).get("schema");
        schema.schema().with_context(|| self.label())
    }
}

fn is_one_of(word: &str, verbs: &[&str]) -> bool {
    verbs.contains(&word) || word.strip_suffix('s').is_some_and(|stem| verbs.contains(&stem))
}
