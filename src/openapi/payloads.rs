//! What a resource's requests send and its answers give, and so which properties it has.

use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};

use super::{
    discovery::Lifecycle,
    names::snake_case,
    operation::{Body, Operation, Payload},
    outline::{JsonType, Outline, Outlines},
    paging::Listing,
    property::{Properties, Side, Use, properties},
};

/// The body of a create or an update.
#[derive(Clone, Default)]
pub struct Request<'d> {
    /// There is none if nothing is sent.
    pub fields: Option<Payload<'d>>,
    /// There is none for JSON.
    pub content_type: Option<&'d str>,
}

pub struct Payloads<'d> {
    /// What a read gives. It is unstated if a read only says whether the object exists.
    pub object: Payload<'d>,
    /// The collection, if the object is read from that.
    pub searched: Option<Listing<'d>>,
    pub create: Request<'d>,
    pub update: Request<'d>,
    pub properties: Properties<'d>,
    /// What was guessed.
    pub doubts: Vec<String>,
}

impl<'d> Payloads<'d> {
    pub fn of(lifecycle: &Lifecycle<'d>, outlines: &Outlines<'d>) -> Result<Payloads<'d>> {
        let Lifecycle { create, read, update, .. } = *lifecycle;
        let mut doubts = Vec::new();
        let (mut object, searched) = if lifecycle.is_own(read) {
            (read.answer(outlines)?, None)
        } else {
            let listing = Listing::of(read, outlines)?;
            let listing = listing
                .with_context(|| format!("{} lists no objects that have a schema", read.label()))?;
            (Payload::bare(listing.element.clone()), Some(listing))
        };
        let request = |operation| request(operation, &object.outline, outlines);
        let update = update.map(request).transpose()?.flatten().unwrap_or_default();
        let create_request = match request(create)? {
            Some(request) => request,
            None if update.fields.is_some() => {
                doubts.push(format!(
                    "{} has no schema for its body, so the update's is sent",
                    create.label()
                ));
                update.clone()
            }
            None => bail!("the body of {} is no object that has a schema", create.label()),
        };

        let created = mutation_answer(create, object.wrapper, outlines)?;
        let sent =
            |request: &Request<'d>| request.fields.as_ref().map(|fields| fields.outline.clone());
        let is_assumed = !object.outline.is_record() && !read.succeeds_with("204")?;
        if is_assumed {
            let is_open = object.outline.ty == JsonType::Object || object.wrapper.is_some();
            let likeness =
                Some(created.outline.clone()).filter(|o| o.is_record()).or(sent(&create_request));
            let likeness = likeness.filter(|_| is_open);
            object.outline = likeness.with_context(|| {
                format!("the answer of {} is no object that has a schema", read.label())
            })?;
            doubts.push(format!(
                "{} names no properties, so it is taken to answer those of a create",
                read.label()
            ));
        }

        let schemas = [
            (Use::Create, sent(&create_request)),
            (Use::Update, sent(&update)),
            (Use::Read, Some(object.outline.clone())),
            (
                Use::AnswerToCreate,
                Some(created.outline).filter(|created| is_about(created, &object.outline)),
            ),
        ];
        let schemas: Vec<_> =
            schemas.iter().filter_map(|(used, o)| Some((*used, o.as_deref()?))).collect();
        let mut properties = properties(&schemas, outlines)?;
        let parameter = snake_case(lifecycle.route.parameters.last().unwrap_or(&""));
        let is_id = parameter.ends_with("id") || parameter.ends_with("identifier");
        // No request has the ID that the API makes up, so the answers are taken to have it besides.
        if is_assumed && is_id && lifecycle.route.is_item() && !lifecycle.is_own(create) {
            let mut outline = Outline::default();
            outline.ty = JsonType::String;
            let id = properties.entry("id".into()).or_default();
            id.answered.get_or_insert(Side { field: "id", outline: outline.into() });
        }
        let is_singleton = !lifecycle.route.is_item();
        ensure!(!is_singleton || update.fields.is_some(), "{} has nothing to set", create.label());
        Ok(Payloads { object, searched, create: create_request, update, properties, doubts })
    }
}

/// Whether `answer` is the object, and not a task or a report: they share most of their properties.
pub fn is_about(answer: &Outline, object: &Outline) -> bool {
    let shared = answer.properties.keys().filter(|name| object.properties.contains_key(*name));
    2 * shared.count() >= answer.properties.len()
}

/// What a create or an update answers. It may have more beside the member that wraps a read's object.
pub fn mutation_answer<'d>(
    operation: Operation<'d>,
    wrapper: Option<&'d str>,
    outlines: &Outlines<'d>,
) -> Result<Payload<'d>> {
    let answer = operation.answer(outlines)?;
    let wrapped = wrapper.map(|name| outlines.property(&answer.whole, name)).transpose()?.flatten();
    Ok(wrapped.map_or(answer.clone(), |outline| Payload { outline, wrapper, ..answer }))
}

/// What `operation` sends, unless that has no usable schema.
fn request<'d>(
    operation: Operation<'d>,
    object: &Rc<Outline<'d>>,
    outlines: &Outlines<'d>,
) -> Result<Option<Request<'d>>> {
    match operation.body(outlines)? {
        Body::None => Ok(Some(Request::default())),
        Body::Upload => bail!("{} is an upload, which needs a handler", operation.label()),
        Body::Fields(payload, content_type) => {
            // A member that has others beside it, or that the object has too, is an attribute.
            let is_attribute =
                |name| object.properties.contains_key(name) || payload.whole.properties.len() > 1;
            let fields = match payload.wrapper.is_some_and(is_attribute) {
                true => Payload::bare(payload.whole),
                false => payload,
            };
            Ok(fields.outline.is_record().then_some(Request { fields: Some(fields), content_type }))
        }
    }
}
