//! Where a collection's answer has its objects, and how it goes on to the next page.

use anyhow::{Context, Result};

use super::{
    body::{Body, Payload},
    entries::{Entries, object},
    names::snake_case,
    operation::{Operation, Parameter},
    resolved::{JsonType, SchemaRef, opening},
};
use crate::value::{Value, hcl::member};

/// Members that hold the URL of the next page, by their names in snake case.
const NEXT_URLS: [&str; 10] = [
    "next_page_uri",
    "next_page_url",
    "next_url",
    "next_link",
    "meta.next_page_url",
    "links.next",
    "links.next.href",
    "links.pages.next",
    "paging.next",
    "next",
];
const CURSOR_PARAMETERS: [&str; 6] =
    ["page_token", "cursor", "next_token", "continue", "after", "page_cursor"];
const CURSORS: [&str; 8] = [
    "next_page_token",
    "next_cursor",
    "next_token",
    "meta.next_cursor",
    "meta.page.after",
    "metadata.continue",
    "result_info.cursor",
    "next",
];
const NEXT_PAGES: [&str; 3] = ["pagination.next", "meta.pagination.next_page", "next_page"];
const OFFSETS: [&str; 5] = ["offset", "first", "skip", "start", "page_offset"];
const SIZES: [&str; 6] = ["limit", "max", "count", "page_size", "per_page", "page_limit"];
/// The words in the names of what stands beside the items of a page.
const PAGE_WORDS: &str = "count total page pages pagination paging next previous prev cursor \
    limit offset links meta metadata more size info success errors messages kind version object url";
const PAGE_SIZE: i64 = 100;

/// The answer of a request that lists objects.
pub struct Listing<'d> {
    pub element: SchemaRef<'d>,
    /// The key `result`, unless the list is the body.
    pub result: Option<String>,
    /// The key `next`.
    pub next: String,
    /// The request has pages, and the document doesn't say how they follow one another.
    pub is_guessed: bool,
    /// The parameters of the first page, which `next` relies on.
    pub first: Entries,
    /// What the request takes: in its query, or for a POST in its body.
    pub parameters: Vec<Parameter<'d>>,
}

/// The array of objects that `whole` is or has, with the name of its member.
fn items_in<'d>(whole: &SchemaRef<'d>) -> Result<Option<(Option<&'d str>, SchemaRef<'d>)>> {
    let mut lists = vec![(None, whole.clone())];
    for (name, schema) in &whole.properties {
        if !["errors", "messages", "warnings", "included", "links"].contains(name) {
            let inner = schema.resolve().with_context(|| format!("the property {name}"))?;
            lists.push((Some(*name), inner));
        }
    }
    let mut found = Vec::new();
    for (name, list) in lists.into_iter().filter(|(_, list)| list.ty == JsonType::Array) {
        found.extend(Some((name, list.element()?)).filter(|(_, item)| item.is_record()));
    }
    if found.len() > 1 {
        found.retain(|(name, _)| matches!(name, Some("data" | "items" | "results" | "result")));
    }
    Ok(found.pop().filter(|_| found.is_empty()))
}

/// Whether `whole` is a list of objects, with nothing beside it but what pages have.
pub fn is_page<'d>(whole: &SchemaRef<'d>) -> Result<bool> {
    let Some((items, _)) = items_in(whole)? else { return Ok(false) };
    let is_of_page = |name: &&str| {
        let name = snake_case(name);
        name.split('_').any(|word| PAGE_WORDS.split_whitespace().any(|known| known == word))
    };
    Ok(whole.properties.keys().all(|name| Some(*name) == items || is_of_page(name)))
}

impl<'d> Listing<'d> {
    /// How `operation` lists objects, if it does.
    pub fn of(operation: Operation<'d>) -> Result<Option<Listing<'d>>> {
        let whole = operation.response()?;
        let Some((wrapper, element)) = items_in(&whole)? else { return Ok(None) };
        let mut parameters = operation.parameters("query")?;
        if operation.method == "POST" {
            let body = Body::of(operation, &Payload::default())?.payload.whole;
            parameters.clear();
            for (name, schema) in &body.properties {
                let (schema, is_required) = (schema.resolve()?, body.required.contains(name));
                parameters.push(Parameter { name, schema, is_required, ..Parameter::default() });
            }
        }
        let mut listing = Listing {
            element,
            result: wrapper.map(|name| member("response.body", name)),
            next: String::new(),
            is_guessed: false,
            first: Entries::new(),
            parameters,
        };
        listing.next = listing.find_next(operation, &whole)?;
        Ok(Some(listing))
    }

    /// The parameter that has one of `names`, in snake case.
    pub fn parameter(&self, names: &[&str]) -> Option<Parameter<'d>> {
        let named = |name: &&str| self.parameters.iter().find(|p| snake_case(p.name) == *name);
        names.iter().find_map(named).cloned()
    }

    fn find_next(&mut self, operation: Operation<'d>, whole: &SchemaRef<'d>) -> Result<String> {
        let ask = |parameter: &Parameter, value: &str| {
            object(&Entries::from([(parameter.name.into(), value.into())]))
        };
        let answered = |paths: &[&str], is_wanted: fn(JsonType) -> bool| {
            paths.iter().find_map(|path| find_member(whole, path, is_wanted))
        };
        let is_post = operation.method == "POST";
        let is_text = |ty| ty == JsonType::String;
        let items = self.result.clone().unwrap_or("response.body".into());
        let while_items = |next: &str| format!("length({items}) > 0 ? {next} : null");

        let cursor = self.parameter(&CURSOR_PARAMETERS);
        if let Some((cursor, value)) = cursor.as_ref().zip(answered(&CURSORS, is_text)) {
            // Beside a cursor, a member called `next` may be a whole URL.
            let is_url = value.ends_with(".next") && whole.properties.contains_key("previous");
            self.first.extend(is_post.then(|| (cursor.name.into(), "null".into())));
            return Ok(if is_url { value } else { ask(cursor, &value) });
        }
        if let Some(url) = answered(&NEXT_URLS, is_text) {
            return Ok(url);
        }
        if operation.answers_header("link")? {
            return Ok(while_items("response.links.next"));
        }
        let has_more = answered(&["has_more"], |ty| ty == JsonType::Bool);
        if let Some((after, has_more)) = self.parameter(&["starting_after"]).zip(has_more) {
            let last = format!("{items}[length({items}) - 1].id");
            return Ok(format!("{has_more} ? {} : null", ask(&after, &last)));
        }
        let size = self.parameter(&SIZES);
        let page = self.parameter(&["page", "page_number"]);
        let offset = self.parameter(&OFFSETS).filter(|at| at.name == "offset" || size.is_some());
        if let Some(page) = page.filter(|page| !matches!(page.schema.ty, JsonType::Object)) {
            self.first.extend(is_post.then(|| (page.name.into(), "1".into())));
            if let Some(next) = answered(&NEXT_PAGES, JsonType::is_number) {
                return Ok(format!("coalesce({next}, 0) > 0 ? {} : null", ask(&page, &next)));
            }
            if !starts_at_zero(&page) {
                return Ok(while_items(&ask(&page, "page + 1")));
            }
            self.first.insert(page.name.into(), "0".into());
            return Ok(while_items(&ask(&page, "page")));
        }
        if let Some(offset) = offset {
            if let Some(size) = size {
                let most = size.schema.number("maximum").and_then(|most| most.to_i64());
                let most = most.unwrap_or(PAGE_SIZE).clamp(1, PAGE_SIZE);
                self.first.insert(size.name.into(), most.to_string());
            }
            // An entry of `next` goes into a body only if that has it already.
            self.first.extend(is_post.then(|| (offset.name.into(), "0".into())));
            // The server may give fewer objects than were asked for.
            return Ok(while_items(&ask(&offset, "seen")));
        }
        // Many APIs send a `Link` header that their documents leave out.
        self.is_guessed = cursor.is_some() || size.is_some();
        Ok(while_items("response.links.next"))
    }
}

fn starts_at_zero(page: &Parameter) -> bool {
    let stated = [page.schema.number("default"), page.schema.number("minimum")];
    let example = page.example.as_ref().and_then(Value::as_number);
    let description = opening(page.description, 300).to_lowercase();
    let phrases = ["0-based", "zero-based", "0-indexed", "zero-indexed", "from 0", "at 0"];
    match stated.into_iter().flatten().next() {
        Some(first) => first.to_i64() == Some(0),
        None => {
            example.is_some_and(|example| example.to_i64() == Some(0))
                || phrases.iter().any(|phrase| description.contains(phrase))
        }
    }
}

/// The expression for the member of the body at `path`, if it has a type that is wanted.
fn find_member<'d>(
    body: &SchemaRef<'d>,
    path: &str,
    is_wanted: fn(JsonType) -> bool,
) -> Option<String> {
    let (mut schema, mut expression) = (body.clone(), String::from("response.body"));
    for step in path.split('.') {
        let (name, inner) = schema.properties.iter().find(|(name, _)| snake_case(name) == step)?;
        expression = member(&expression, name);
        schema = inner.resolve().ok()?;
    }
    is_wanted(schema.ty).then_some(expression)
}
