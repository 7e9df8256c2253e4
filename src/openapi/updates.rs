//! Which request changes each property. One replaces its object only if no request could.

use std::collections::HashSet;

use anyhow::{Context as _, Result};

use super::{
    body::{Body, BodyKind, Payload, Style},
    context::Context,
    discovery::{Action, Lifecycle},
    names::{is_volatile, singular, snake_case},
    operation::Operation,
    property::{Change, Properties, Property, Side},
    resolved::{JsonType, ResolvedSchema},
    secrets::is_secret_name,
};

/// The words in the path of a request that sets something in the object above it.
const SETTING: &str = "change set update edit modify resize scale rename move assign";
/// Those of a request that changes the object in a way of its own.
const CHANGING: &str = "add remove delete attach detach enable disable unassign transfer";
/// Those of a request that makes something else, or changes nothing.
const OTHER_WORK: &str = "clone copy duplicate fork create generate snapshot test validate verify \
    check preview search filter query export import send run";
/// How far inside a member the schemas of a create and an update are compared.
const DEEPEST_COMPARED: usize = 3;
const REFUSAL: &str = "so a change is refused; add an update block for it, or replace = true";

/// A request that changes an object.
pub struct Update<'d> {
    pub operation: Operation<'d>,
    pub body: Body<'d>,
    /// The properties that it sends.
    pub sends: Vec<String>,
    /// Those of them that no earlier update sends.
    pub owns: Vec<String>,
}

fn has_word(words: &[String], list: &str) -> bool {
    list.split_whitespace().any(|known| words.iter().any(|word| word == known))
}

/// What a property such as `group_ids` is about: `group`.
fn noun(name: &str) -> String {
    singular(name.trim_end_matches("_ids").trim_end_matches("_id"))
}

/// The names of the members that a request with this schema may have.
fn sent_names<'d>(sent: &ResolvedSchema<'d>) -> Result<HashSet<String>> {
    let mut names = HashSet::new();
    for (field, schema) in &sent.properties {
        let schema = schema.resolve().with_context(|| format!("the property {field}"))?;
        names.extend((!schema.has("readOnly")).then(|| snake_case(field)));
    }
    Ok(names)
}

/// The requests on the object's own path that are worth sending, with the widest first.
pub fn own_updates<'d>(
    lifecycle: &Lifecycle<'d>,
    object: &Payload<'d>,
    create: &Body<'d>,
) -> Result<Vec<Update<'d>>> {
    let mut unsent = sent_names(&create.payload.schema)?;
    let mut all = Vec::new();
    for &operation in &lifecycle.updates {
        let body = Body::of(operation, object)?;
        let names = sent_names(&body.payload.schema)?;
        all.push((Update { operation, body, sends: Vec::new(), owns: Vec::new() }, names));
    }
    all.retain(|(update, _)| update.body.kind != BodyKind::Absent);
    all.sort_by_cached_key(|(update, names)| {
        (update.body.members().is_none(), unsent.difference(names).count())
    });
    let mut chosen = Vec::new();
    for (update, names) in all {
        let is_needed = match update.body.members() {
            _ if chosen.is_empty() => true,
            Some(sent)
                if update.operation.method == "PATCH" && sent.shared_with(&object.schema) > 0 =>
            {
                true
            }
            Some(_) => !unsent.is_disjoint(&names),
            None => !unsent.is_empty(),
        };
        unsent.retain(|name| !names.contains(name));
        chosen.extend(is_needed.then_some(update));
    }
    Ok(chosen)
}

impl<'d> Property<'d> {
    fn refuse(&mut self, reason: String) {
        if self.change == Change::Replace {
            self.change = Change::Refuse;
            self.checks.push(format!("{reason}, {REFUSAL}"));
        }
    }

    /// Whether it is a plain value that no request names, and that the API doesn't seem to keep itself.
    fn may_be_patched(&self, name: &str) -> Result<bool> {
        let (None, Some(Side { field, schema })) = (&self.sent, &self.answered) else {
            return Ok(false);
        };
        let is_plain = schema.ty.is_scalar() || schema.element()?.ty.is_scalar();
        let is_apis_own = schema.has("readOnly")
            || field.starts_with(['_', '@', '$'])
            || name.starts_with("creat")
            || schema.keyword("format").text() == "date-time"
            || name == "id"
            || is_volatile(name)
            || is_secret_name(name);
        Ok(is_plain && !is_apis_own && !self.is_answered_once)
    }

    /// Whether `sent` has it as a member, and then whether in the form that the create has.
    fn fits(&self, sent: &ResolvedSchema<'d>) -> Result<Option<bool>> {
        let Some(own) = &self.sent else { return Ok(None) };
        let Some(theirs) = sent.property(own.field)? else { return Ok(None) };
        let is_taken = !theirs.has("readOnly") || sent.required.contains(own.field);
        let elements = [own.schema.element()?.ty, theirs.element()?.ty];
        Ok(is_taken.then(|| own.schema.ty.is_like(theirs.ty) && elements[0].is_like(elements[1])))
    }
}

impl<'d> Update<'d> {
    fn take(&mut self, name: &str, property: &mut Property) {
        self.sends.push(name.into());
        if property.change != Change::Update {
            self.owns.push(name.into());
            property.checks.retain(|check| !check.ends_with(REFUSAL));
            property.change = Change::Update;
        }
    }

    /// Leaves out the members of `property` that only the create takes, and notes those it can't.
    fn compare_inside(&mut self, property: &mut Property<'d>) -> Result<()> {
        let Some(Side { field, schema: ours }) = &property.sent else { return Ok(()) };
        let theirs = self.body.payload.schema.property(field)?.unwrap_or_default();
        let mut names = unshared(ours, &theirs, DEEPEST_COMPARED)?;
        if ours.is_record() && theirs.is_record() && !self.body.styles.contains_key(field) {
            let left_out: Vec<String> =
                names.extract_if(.., |name| ours.properties.contains_key(name.as_str())).collect();
            self.body
                .styles
                .extend((!left_out.is_empty()).then_some((*field, Style::Without(left_out))));
        }
        if !names.is_empty() {
            let (label, names) = (self.operation.label(), names[..names.len().min(12)].join(", "));
            property.checks.push(format!(
                "{label} gets it as a create takes it, though only one of the two has {names}"
            ));
        }
        Ok(())
    }
}

/// The paths of the members that a request may have under only one of two schemas.
fn unshared<'d>(
    ours: &ResolvedSchema<'d>,
    theirs: &ResolvedSchema<'d>,
    depth: usize,
) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    if depth == 0 || ours.is_same(theirs) {
        return Ok(paths);
    }
    if !ours.is_record() || !theirs.is_record() {
        let inside = unshared(&*ours.element()?, &*theirs.element()?, depth - 1)?;
        return Ok(inside.iter().map(|path| format!("*.{path}")).collect());
    }
    let only_theirs =
        theirs.properties.keys().filter(|field| !ours.properties.contains_key(*field));
    for field in ours.properties.keys().chain(only_theirs) {
        let sent = |object: &ResolvedSchema<'d>| {
            anyhow::Ok(object.property(field)?.filter(|own| !own.has("readOnly")))
        };
        match (sent(ours)?, sent(theirs)?) {
            (Some(ours), Some(theirs)) => {
                let inside = unshared(&ours, &theirs, depth - 1)?;
                paths.extend(inside.iter().map(|path| format!("{field}.{path}")));
            }
            (None, None) => {}
            _ => paths.push((*field).into()),
        }
    }
    Ok(paths)
}

/// Gives each of `properties` its [`Change`], and each update its properties. `keys` name the object.
pub fn assign<'d>(
    lifecycle: &Lifecycle<'d>,
    updates: &mut Vec<Update<'d>>,
    properties: &mut Properties<'d>,
    (object, keys): (&Payload<'d>, &[String]),
    context: &Context,
) -> Result<()> {
    for update in updates.iter_mut() {
        let label = update.operation.label();
        for (name, property) in properties.iter_mut() {
            if update.body.is_patch() && !keys.contains(name) && property.may_be_patched(name)? {
                property.sent = property.answered.clone();
            }
            if property.sent.is_none() {
                continue;
            }
            let is_open = property.change != Change::Update && !keys.contains(name);
            match update.body.kind {
                BodyKind::Members => match property.fits(&update.body.payload.schema)? {
                    Some(true) => {
                        update.compare_inside(property)?;
                        update.take(name, property);
                    }
                    Some(false) => property.refuse(format!("{label} takes it in another form")),
                    None => {}
                },
                _ if !is_open => {}
                _ if update.body.is_patch() => {
                    let answered = property.answered.as_ref().zip(property.sent.as_ref());
                    let is_alike = answered.map_or(is_secret_name(name), |(answered, sent)| {
                        answered.field == sent.field && answered.schema.ty.is_like(sent.schema.ty)
                    });
                    match is_alike {
                        true => update.take(name, property),
                        false => property.refuse(format!("{label} patches what a read gives")),
                    }
                }
                _ => property.refuse(format!("the body of {label} has no schema")),
            }
        }
    }
    for action in &lifecycle.actions {
        // One whose schema is broken can't be shown to change anything.
        if let Ok(body) = Body::of(action.operation, object) {
            updates.extend(weigh(action, body, properties, keys)?);
        }
    }
    for (name, property) in properties.iter_mut() {
        let is_list = property.sent.as_ref().is_some_and(|sent| sent.schema.ty == JsonType::Array);
        if let Some(path) = context.attachable.get(&noun(name)).filter(|_| is_list) {
            property.refuse(format!("the requests below {path} may change it"));
        }
    }
    updates.retain(|update| !update.owns.is_empty());
    Ok(())
}

/// `action` as an update, if it plainly sets a property that nothing else changes.
fn weigh<'d>(
    action: &Action<'d>,
    body: Body<'d>,
    properties: &mut Properties<'d>,
    keys: &[String],
) -> Result<Option<Update<'d>>> {
    let (words, operation, sent) = (&action.words, action.operation, body.payload.schema.clone());
    if has_word(words, OTHER_WORK) {
        return Ok(None);
    }
    let is_verb =
        |word: &&String| [SETTING, CHANGING].iter().any(|l| has_word(&[(*word).clone()], l));
    let subject = words
        .iter()
        .filter(|word| !["action", "to", "from"].contains(&word.as_str()) && !is_verb(word));
    let subject = subject.map(String::as_str).collect::<Vec<_>>().join("_");
    let is_named = |name: &str| {
        let is_owner =
            ["owner", "account", "org", "parent"].iter().any(|own| name.starts_with(own));
        noun(name) == subject
            || name == "name" && has_word(words, "rename")
            || is_owner && subject.is_empty() && has_word(words, "transfer move")
    };
    let mut fitting = Vec::new();
    for (name, property) in properties.iter() {
        if property.fits(&sent)? == Some(true) && !keys.contains(name) {
            fitting.push(name.clone());
        }
    }
    let is_setting = has_word(words, SETTING)
        || operation.method != "POST"
        || fitting.iter().any(|name| is_named(name)) && !has_word(words, CHANGING);
    let is_complete = sent.required.iter().all(|field| fitting.contains(&snake_case(field)));
    let is_plain = body.members().is_some() && !body.payload.is_in_array;
    let is_usable = is_setting && is_complete && is_plain && !action.is_collection;

    let mut update = Update { operation, body, sends: Vec::new(), owns: Vec::new() };
    for (name, property) in properties.iter_mut().filter(|(_, property)| property.sent.is_some()) {
        let is_taken = fitting.contains(name) && !action.is_collection;
        // The `name` of something that the object has is not the object's own.
        let is_own = subject.is_empty() || name.contains(&subject) || fitting.len() == 1;
        if is_taken && is_usable && (is_own || property.change == Change::Update) {
            update.take(name, property);
        } else if is_taken || is_named(name) {
            let label = operation.label();
            property.refuse(format!("{label} may change it, in a way that was not understood"));
        }
    }
    Ok(Some(update))
}
