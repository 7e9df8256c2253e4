//! What a resource's requests send and its answers give, and so which properties it has.

use anyhow::{Context, Result, bail, ensure};

use super::{
    body::{Body, BodyKind, Payload, Style},
    discovery::Lifecycle,
    names::snake_case,
    paging::Listing,
    property::{Properties, Property, Side, Use, properties},
    resolved::{JsonType, ResolvedSchema},
    secrets::is_secret_name,
    updates::{Update, own_updates},
};

pub struct Payloads<'d> {
    /// What a read gives. It is unstated if a read only says whether the object exists.
    pub object: Payload<'d>,
    /// The collection, if the object is read from that.
    pub searched: Option<Listing<'d>>,
    pub create: Body<'d>,
    /// The secrets that the answer to a create has beside the object.
    pub beside: Vec<&'d str>,
    pub updates: Vec<Update<'d>>,
    pub properties: Properties<'d>,
    /// What was guessed.
    pub checks: Vec<String>,
}

impl<'d> Payloads<'d> {
    pub fn of(lifecycle: &Lifecycle<'d>) -> Result<Payloads<'d>> {
        let Lifecycle { create, read, route, .. } = *lifecycle;
        let mut checks = Vec::new();
        let (mut object, searched) = if lifecycle.is_own(read) {
            (Payload::answered(read)?, None)
        } else {
            let listing = Listing::of(read)?;
            let listing = listing
                .with_context(|| format!("{} lists no objects that have a schema", read.label()))?;
            (Payload::bare(listing.element.clone()), Some(listing))
        };
        let mut body = Body::of(create, &object)?;
        let updates = own_updates(lifecycle, &object, &body)?;
        let first_update = updates.iter().find(|update| update.body.members().is_some());
        match (body.kind, first_update) {
            (BodyKind::Absent | BodyKind::Members, _) => {}
            (BodyKind::Upload, _) => {
                bail!("{} is an upload, which needs a handler", create.label())
            }
            (_, None) => bail!("the body of {} is no object that has a schema", create.label()),
            (_, Some(update)) => {
                let label = create.label();
                checks.push(format!("{label} has no schema for its body, so the update's is sent"));
                body = update.body.clone();
            }
        }
        ensure!(route.is_item() || first_update.is_some(), "{} has nothing to set", create.label());

        let created = Payload::of_mutation(create, &object)?;
        let is_shared = [&object, &created]
            .iter()
            .any(|answer| !answer.schema.origins.is_disjoint(&body.payload.schema.origins));
        let used = if is_shared { Use::Create } else { Use::OnlyCreate };
        let is_silent = !object.schema.is_record() && !read.succeeds_with("204")?;
        let is_open = object.schema.ty == JsonType::Object || object.wrapper.is_some();
        let likeness = Some(&created.schema).filter(|c| c.is_record()).or(body.members());
        let is_assumed = is_silent && is_open && likeness.is_some();
        if let Some(likeness) = likeness.filter(|_| is_assumed) {
            object.schema = likeness.clone();
            let label = read.label();
            checks.push(format!(
                "{label} names no properties, so it is taken to answer those of a create"
            ));
        } else if is_silent {
            let label = read.label();
            let is_named = lifecycle.is_own(create) && object.schema.ty == JsonType::Unstated;
            ensure!(is_named, "the answer of {label} is no object that has a schema");
            checks.push(format!(
                "{label} has no schema, so no attribute is read, and drift isn't seen"
            ));
        }

        let mut objects = Vec::from_iter(body.members().map(|sent| (used, &**sent)));
        objects.extend(updates.iter().filter_map(|u| Some((Use::Update, &**u.body.members()?))));
        objects.push((Use::Read, &object.schema));
        let is_object = created.schema.is_about(&object.schema);
        objects.extend(is_object.then_some((Use::AnswerToCreate, &*created.schema)));
        let mut properties = properties(&objects)?;
        let parameter = snake_case(route.parameters.last().unwrap_or(&""));
        let is_id = parameter.ends_with("id") || parameter.ends_with("identifier");
        // No request has the ID that the API makes up, so the answers are taken to have it besides.
        if is_assumed && is_id && route.is_item() && !lifecycle.is_own(create) {
            let schema = ResolvedSchema::of_type(JsonType::String).into();
            let id = properties.entry("id".into()).or_default();
            id.answered.get_or_insert(Side { field: "id", schema });
        }
        // What is answered in a file's place is its address.
        for (field, _) in body.styles.iter().filter(|(_, style)| matches!(style, Style::File)) {
            if let Some(file) = properties.get_mut(&snake_case(field)) {
                file.answered = None;
                file.checks.push("it is a file, which users give in base64".into());
            }
        }

        let mut beside = Vec::new();
        let siblings = created.whole.properties.iter().filter(|_| created.wrapper.is_some());
        for (field, schema) in siblings.filter(|_| is_object) {
            let (name, schema) = (snake_case(field), schema.resolve()?);
            let is_secret = schema.is_marked_secret || is_secret_name(&name);
            if is_secret && created.wrapper != Some(field) && !properties.contains_key(&name) {
                let answered = Some(Side { field, schema });
                let secret = Property { answered, is_answered_once: true, ..Property::default() };
                properties.insert(name, secret);
                beside.push(*field);
            }
        }
        Ok(Payloads { object, searched, create: body, beside, updates, properties, checks })
    }
}
