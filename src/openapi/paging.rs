//! Where a collection's answer has its objects, and how it goes on to the next page.

use std::rc::Rc;

use anyhow::Result;

use super::{
    names::snake_case,
    operation::{Operation, Parameter},
    outline::{JsonType, Outline, Outlines},
    section::member,
};
use crate::value::{Text, hcl::object, tree::Tree};

/// Members that hold the URL of the next page, by their names in snake case.
const NEXT_URLS: [&str; 8] = [
    "next_page_uri",
    "next_page_url",
    "next_url",
    "next_link",
    "links.next",
    "links.pages.next",
    "paging.next",
    "next",
];
const CURSOR_PARAMETERS: [&str; 5] = ["page_token", "cursor", "next_token", "continue", "after"];
const CURSORS: [&str; 7] = [
    "next_page_token",
    "next_cursor",
    "next_token",
    "meta.next_cursor",
    "metadata.continue",
    "result_info.cursor",
    "next",
];
const PAGE_SIZE: i64 = 100;

/// The answer of a GET that lists objects.
pub struct Listing<'d> {
    pub element: Rc<Outline<'d>>,
    /// The key `result`, unless the list is the body.
    pub result: Option<String>,
    /// The key `next`, if the paging is of a known kind.
    pub next: Option<String>,
    /// A query parameter that `next` relies on.
    pub page_size: Option<(Text, String)>,
}

impl<'d> Listing<'d> {
    /// How `operation` lists objects, if it does.
    pub fn of(operation: Operation<'d>, outlines: &Outlines<'d>) -> Result<Option<Listing<'d>>> {
        let whole = operation.response(outlines)?;
        let mut lists =
            Vec::from_iter((whole.ty == JsonType::Array).then(|| (None, whole.clone())));
        for (name, schema) in &whole.properties {
            let outline = outlines.of(schema)?;
            if outline.ty == JsonType::Array && !["errors", "messages", "warnings"].contains(name) {
                lists.push((Some(member("response.body", name)), outline));
            }
        }
        let [(result, list)] = &lists[..] else { return Ok(None) };
        let element = outlines.element(list)?;
        if !element.is_record() {
            return Ok(None);
        }
        let mut listing = Listing { element, result: result.clone(), next: None, page_size: None };
        listing.next = listing.find_next(operation, &whole, outlines)?;
        Ok(Some(listing))
    }

    fn find_next(
        &mut self,
        operation: Operation<'d>,
        whole: &Rc<Outline<'d>>,
        outlines: &Outlines<'d>,
    ) -> Result<Option<String>> {
        let query = operation.parameters("query", outlines)?;
        let parameter =
            |names: &[&str]| query.iter().find(|p| names.contains(&&*snake_case(p.name)));
        let ask = |parameter: &Parameter, value: String| {
            object([(&Text::from(parameter.name), value)].into_iter())
        };
        let answered = |paths: &[&str], is_wanted: fn(JsonType) -> bool| {
            paths.iter().find_map(|path| find_member(whole, path, is_wanted, outlines))
        };
        let is_text = |ty| ty == JsonType::String;
        let is_number = |ty| matches!(ty, JsonType::Integer | JsonType::Number);
        let items = self.result.clone().unwrap_or("response.body".into());

        if let Some((cursor, value)) =
            parameter(&CURSOR_PARAMETERS).zip(answered(&CURSORS, is_text))
        {
            // Beside a cursor, a member called `next` may be a whole URL.
            let is_url = value.ends_with(".next") && whole.properties.contains_key("previous");
            return Ok(Some(if is_url { value } else { ask(cursor, value) }));
        }
        if let Some(url) = answered(&NEXT_URLS, is_text) {
            return Ok(Some(url));
        }
        if operation.answers_header("link")? {
            return Ok(Some("response.links.next".into()));
        }
        let has_more = answered(&["has_more"], |ty| ty == JsonType::Bool);
        if let Some((after, has_more)) = parameter(&["starting_after"]).zip(has_more) {
            let last = format!("{items}[length({items}) - 1].id");
            return Ok(Some(format!("{has_more} ? {} : null", ask(after, last))));
        }
        if let Some(page) = parameter(&["page"]) {
            if let Some(next) = answered(&["pagination.next", "next_page"], is_number) {
                return Ok(Some(format!(
                    "coalesce({next}, 0) > 0 ? {} : null",
                    ask(page, next.clone())
                )));
            }
            let starts_at_zero = page.outline.keyword("default") == &Tree::Number(0_i64.into());
            let next = ask(page, if starts_at_zero { "page" } else { "page + 1" }.into());
            return Ok(Some(format!("length({items}) > 0 ? {next} : null")));
        }
        let offset = parameter(&["offset", "first", "skip"]);
        Ok(offset.zip(parameter(&["limit", "max"])).map(|(offset, limit)| {
            let most = limit.outline.keyword("maximum").scalar();
            let most = most.and_then(|most| most.as_number()?.to_i64());
            let size = most.unwrap_or(PAGE_SIZE).clamp(1, PAGE_SIZE);
            self.page_size = Some((limit.name.into(), size.to_string()));
            format!("length({items}) > 0 ? {} : null", ask(offset, format!("page * {size}")))
        }))
    }
}

/// The expression for the member of the body at `path`, if it has a type that is wanted.
fn find_member<'d>(
    body: &Rc<Outline<'d>>,
    path: &str,
    is_wanted: fn(JsonType) -> bool,
    outlines: &Outlines<'d>,
) -> Option<String> {
    let (mut outline, mut expression) = (body.clone(), String::from("response.body"));
    for step in path.split('.') {
        let (name, schema) =
            outline.properties.iter().find(|(name, _)| snake_case(name) == step)?;
        expression = member(&expression, name);
        outline = outlines.of(schema).ok()?;
    }
    is_wanted(outline.ty).then_some(expression)
}
