//! The keys and blocks that say which requests manage a resource.

use anyhow::{Context, Result};

use super::{
    discovery::Lifecycle,
    locator::Locator,
    operation::Operation,
    outline::Outlines,
    paging::Listing,
    payloads::{Payloads, Request, is_about, mutation_answer},
    section::{Section, member},
};
use crate::value::{
    Text,
    hcl::{object, quote},
};

/// Writes only what differs from the defaults.
pub struct RequestWriter<'a, 'd> {
    pub lifecycle: &'a Lifecycle<'d>,
    pub payloads: &'a Payloads<'d>,
    pub locator: &'a Locator<'d>,
    pub outlines: &'a Outlines<'d>,
}

fn result(wrapper: Option<&str>) -> String {
    wrapper.map_or("response.body".into(), |name| member("response.body", name))
}

fn content_type(name: &str) -> String {
    format!("{{ Content-Type = {} }}", quote(name))
}

impl<'d> RequestWriter<'_, 'd> {
    /// Adds `path` and `result`, which a resource shares with its data source.
    pub fn add_reading(&self, section: &mut Section) -> Result<()> {
        let wrapper = self.payloads.object.wrapper;
        section.set("path", self.locator.path(self.lifecycle, self.lifecycle.route)?);
        section.set_some("result", wrapper.map(|_| result(wrapper)));
        Ok(())
    }

    pub fn add_operations(&self, resource: &mut Section) -> Result<()> {
        let Payloads { create, update, .. } = self.payloads;
        let shared = create
            .content_type
            .filter(|_| update.fields.is_none() || update.content_type == create.content_type);
        resource.set_some("headers", shared.map(content_type));
        resource.add(self.mutation("create", self.lifecycle.create, create, shared)?);
        resource.add(self.read()?);
        if let Some(operation) = self.lifecycle.update {
            resource.add(self.mutation("update", operation, update, shared)?);
        }
        resource.add(self.delete()?);
        Ok(())
    }

    pub fn query(
        &self,
        operation: Operation<'d>,
        listing: Option<&Listing>,
    ) -> Result<Option<String>> {
        let page_size = listing.and_then(|listing| listing.page_size.as_ref());
        Ok(self.locator.query(operation, page_size, self.outlines)?.0)
    }

    fn mutation(
        &self,
        keyword: &str,
        operation: Operation<'d>,
        request: &Request<'d>,
        shared_type: Option<&str>,
    ) -> Result<Section> {
        let (mut section, is_create) = (Section::new(keyword), keyword == "create");
        let (own, other) = (self.lifecycle.route, operation.route);
        let usual_method = if is_create { "POST" } else { "PATCH" };
        section.set_some(
            "method",
            (operation.method != usual_method).then(|| quote(operation.method)),
        );
        let is_parent = other.pattern() == own.parent_pattern();
        let is_usual_path = match is_create && operation.method == "POST" {
            true => {
                is_parent
                    && own.path.ends_with('/') == other.path.ends_with('/')
                    && !other.path.ends_with(".json")
            }
            false => self.lifecycle.is_own(operation),
        };
        if !is_usual_path {
            section.set("path", self.locator.path(self.lifecycle, other)?);
        }
        if !is_parent && !self.lifecycle.is_own(operation) {
            section.check(format!(
                "{} is taken to create it, since it answers the same schema",
                operation.label()
            ));
        }
        section.set_some("query", self.query(operation, None)?);
        section.set_some(
            "headers",
            request.content_type.filter(|_| shared_type.is_none()).map(content_type),
        );
        match request.fields.as_ref().map(|fields| fields.wrapper) {
            None => section.set("body", "null"),
            Some(Some(wrapper)) => {
                section.set("body", object([(&Text::from(wrapper), "fields".into())].into_iter()))
            }
            Some(None) => {}
        }
        self.add_result(operation, is_create, &mut section)?;
        self.add_wait(operation, &mut section)?;
        Ok(section)
    }

    fn add_result(
        &self,
        operation: Operation<'d>,
        is_create: bool,
        section: &mut Section,
    ) -> Result<()> {
        let object = &self.payloads.object;
        let answer = mutation_answer(operation, object.wrapper, self.outlines)?;
        let key = self.locator.key.as_ref().and_then(|key| self.payloads.properties.get(key));
        let awaited =
            key.filter(|key| is_create && !key.is_required).and_then(|key| key.answered.as_ref());
        let has_key = awaited.is_some_and(|key| answer.outline.properties.contains_key(key.field));
        match awaited {
            Some(key) if answer.outline.ty.is_scalar() => {
                let entry = (&Text::from(key.field), result(answer.wrapper));
                section.set("result", crate::value::hcl::object([entry].into_iter()));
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
        if !has_key && !is_about(&answer.outline, &object.outline) {
            section.set("result", "null");
        } else if answer.outline.is_record() && answer.wrapper != object.wrapper {
            section.set("result", result(answer.wrapper));
        }
        Ok(())
    }

    fn add_wait(&self, operation: Operation<'d>, section: &mut Section) -> Result<()> {
        if operation.succeeds_with("202")? {
            section.check(format!(
                "{} answers 202, so its work may go on; add a wait block",
                operation.label()
            ));
        }
        Ok(())
    }

    fn read(&self) -> Result<Section> {
        let (mut section, read) = (Section::new("read"), self.lifecycle.read);
        let Some(listing) = &self.payloads.searched else {
            section.set_some("query", self.query(read, None)?);
            // It answers no body, so all that it tells is that the object exists.
            section.set_some("result", (!self.payloads.object.outline.is_record()).then_some("{}"));
            return Ok(section);
        };
        let attribute = self.locator.attributes.last().context("no property names it")?;
        let field =
            match self.locator.key.as_ref().and_then(|key| self.payloads.properties.get(key)) {
                Some(key) => key.answered.as_ref().map(|side| side.field),
                None => self.locator.inputs.get(attribute).and_then(|input| input.field),
            };
        let field =
            field.with_context(|| format!("{} doesn't answer {attribute}", read.label()))?;
        section.set("path", self.locator.path(self.lifecycle, read.route)?);
        section.set_some("query", self.query(read, Some(listing))?);
        section.set_some("result", listing.result.as_ref());
        section.set("match", format!("{} == self.{attribute}", member("object", field)));
        section.set("next", listing.next.as_deref().unwrap_or("null"));
        if listing.next.is_none() {
            section.check("no paging was recognised; if the list has pages, set next, or objects will seem gone");
        }
        Ok(section)
    }

    fn delete(&self) -> Result<Section> {
        let mut section = Section::new("delete");
        let Some(delete) = self.lifecycle.delete else {
            section.set("method", "null");
            return Ok(section);
        };
        section.set_some("query", self.query(delete, None)?);
        if delete
            .body(self.outlines)?
            .record()
            .is_some_and(|body| !body.outline.required.is_empty())
        {
            section.check(format!("{} needs a body; add one", delete.label()));
        }
        self.add_wait(delete, &mut section)?;
        Ok(section)
    }
}
