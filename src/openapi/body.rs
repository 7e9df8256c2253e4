//! Where the object is in a request's body or in an answer, and how a body is encoded.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::{
    document::Node,
    operation::{Operation, essence, is_json},
    resolved::{JsonSchema, JsonType, ResolvedSchema, SchemaRef},
};

pub const FORM: &str = "application/x-www-form-urlencoded";
pub const MULTIPART: &str = "multipart/form-data";
pub const JSON_PATCH: &str = "application/json-patch+json";
/// The member in which a SCIM patch has its operations.
const SCIM_STEPS: &str = "Operations";
/// With more members than this, an answer is an object of its own, whatever those hold.
const LARGEST_ENVELOPE: usize = 8;
/// The members that stand beside the object in an envelope.
const ENVELOPE: [&str; 14] = [
    "code",
    "error",
    "errors",
    "included",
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

/// What a request or a response holds.
#[derive(Clone, Default)]
pub struct Payload<'d> {
    /// It is unstated where the document has no schema.
    pub schema: SchemaRef<'d>,
    /// The member of the body that holds it, if it is not the body itself.
    pub wrapper: Option<&'d str>,
    /// It is the one element of an array.
    pub is_in_array: bool,
    /// The body itself.
    pub whole: SchemaRef<'d>,
}

impl<'d> Payload<'d> {
    /// A body with no envelope.
    pub fn bare(schema: SchemaRef<'d>) -> Payload<'d> {
        Payload { whole: schema.clone(), schema, ..Payload::default() }
    }

    /// What `whole`, or its member `wrapper`, holds. Of an array of objects that is an element.
    fn inside(whole: &SchemaRef<'d>, wrapper: Option<&'d str>) -> Result<Payload<'d>> {
        let member = wrapper.map(|name| whole.property(name)).transpose()?.flatten();
        let schema = member.unwrap_or(whole.clone());
        let element = schema.element()?;
        let is_in_array = schema.ty == JsonType::Array && element.is_record();
        let schema = if is_in_array { element } else { schema };
        Ok(Payload { schema, wrapper, is_in_array, whole: whole.clone() })
    }

    /// The object in the answer of a read.
    pub fn answered(read: Operation<'d>) -> Result<Payload<'d>> {
        let whole = read.response()?;
        let mut members = whole.properties.iter().filter(|(name, _)| !ENVELOPE.contains(name));
        if let (Some((&name, member)), None) = (members.next(), members.next()) {
            let schema = member.resolve().with_context(|| read.label())?;
            // A lone map is an attribute. Beside an envelope's other members, anything is the object.
            let is_loose = schema.ty == JsonType::Object || !schema.ty.is_definite();
            if schema.is_record() || (is_loose && whole.properties.len() > 1) {
                return Ok(Payload { schema, wrapper: Some(name), is_in_array: false, whole });
            }
        }
        Ok(Payload::bare(whole))
    }

    /// Where `whole` has the object that a read gives as `object`, if it has it in a member.
    fn wrapped(whole: &SchemaRef<'d>, object: &Payload<'d>) -> Result<Option<Payload<'d>>> {
        let is_bare = whole.is_about(&object.schema);
        // A member that the object has too is an attribute.
        for name in whole.properties.keys().filter(|n| !object.schema.properties.contains_key(*n)) {
            let is_wrapper = object.wrapper == Some(name);
            if (is_bare || whole.properties.len() > LARGEST_ENVELOPE) && !is_wrapper {
                continue;
            }
            let inner = Payload::inside(whole, Some(name))?;
            let is_alone = whole.properties.len() == 1 && !inner.is_in_array;
            let is_alike = inner.schema.is_about(&object.schema)
                && inner.schema.shared_with(&object.schema) > 1;
            if inner.schema.is_record() && (is_wrapper || is_alone || is_alike) {
                return Ok(Some(inner));
            }
        }
        Ok(None)
    }

    /// What a create or an update answers.
    pub fn of_mutation(operation: Operation<'d>, object: &Payload<'d>) -> Result<Payload<'d>> {
        let (whole, plain) = (operation.response()?, Payload::answered(operation)?);
        if whole.ty == JsonType::Array {
            return Payload::inside(&whole, None);
        }
        let wrapper = object.wrapper.filter(|name| whole.properties.contains_key(name));
        match wrapper {
            Some(_) => Payload::inside(&whole, wrapper),
            None => Ok(Payload::wrapped(&whole, object)?.unwrap_or(plain)),
        }
    }
}

/// What a body says about the object.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum BodyKind {
    #[default]
    Absent,
    /// The members that its schema names.
    Members,
    /// A JSON merge patch with no schema, which may have any member.
    MergePatch,
    JsonPatch,
    /// The operations of RFC 7644, which look like a JSON Patch but have other paths.
    ScimPatch,
    /// JSON that is no object with a schema.
    Unstated,
    /// Bytes.
    Upload,
}

/// How a body writes one of its members, where that is not terrashim's usual way.
#[derive(Clone)]
pub enum Style {
    Joined(&'static str),
    Brackets,
    Json,
    File,
    /// An object, less these members of it, which only a create takes.
    Without(Vec<String>),
}

/// A request's body.
#[derive(Clone, Default)]
pub struct Body<'d> {
    pub kind: BodyKind,
    pub payload: Payload<'d>,
    /// There is none for plain JSON.
    pub content_type: Option<&'d str>,
    pub styles: BTreeMap<&'d str, Style>,
}

impl<'d> Body<'d> {
    /// The body of `operation`, which is about what a read gives as `object`.
    pub fn of(operation: Operation<'d>, object: &Payload<'d>) -> Result<Body<'d>> {
        Body::read(operation, object).with_context(|| operation.label())
    }

    fn read(operation: Operation<'d>, object: &Payload<'d>) -> Result<Body<'d>> {
        let form = operation.declared("formData")?;
        if !form.is_empty() {
            return Ok(Body::of_parameters(&form));
        }
        let mut offers: Vec<(&str, Node)> =
            operation.follow(operation.get("requestBody")?)?.get("content").members().collect();
        if let Some(body) = operation.declared("body")?.first() {
            let types = operation.inherited("consumes")?.items().map(Node::text);
            offers.extend(types.map(|content_type| (content_type, *body)));
            if offers.is_empty() {
                offers.push(("application/json", *body));
            }
        }
        let rank = |(name, _): &&(&str, Node)| match essence(name) {
            "application/json" => 0,
            JSON_PATCH => 2,
            FORM => 3,
            MULTIPART => 4,
            _ if is_json(name) => 1,
            _ => 5,
        };
        let Some(best @ &(name, offer)) = offers.iter().min_by_key(rank) else {
            return Ok(Body::default());
        };
        if rank(&best) == 5 {
            return Ok(Body { kind: BodyKind::Upload, ..Body::default() });
        }
        let whole = offer.get("schema").schema()?;
        let content_type = Some(name).filter(|n| *n != "application/json" && !n.contains('*'));
        let mut body = Body { content_type, ..Body::default() };
        (body.kind, body.payload) = match Body::patch_in(&whole)? {
            Some(patch) if operation.method == "PATCH" => match patch.wrapper {
                Some(SCIM_STEPS) => (BodyKind::ScimPatch, patch),
                _ => (BodyKind::JsonPatch, patch),
            },
            _ => match Payload::wrapped(&whole, object)? {
                Some(wrapped) => (BodyKind::Members, wrapped),
                None => (BodyKind::Members, Payload::inside(&whole, None)?),
            },
        };
        if body.kind == BodyKind::Members && !body.payload.schema.is_record() {
            body.kind = match essence(name) {
                JSON_PATCH => BodyKind::JsonPatch,
                MULTIPART => BodyKind::Upload,
                other if other.contains("merge-patch") => BodyKind::MergePatch,
                _ => BodyKind::Unstated,
            };
        }
        if !is_json(name) && body.payload.wrapper.is_none() {
            for (field, schema) in &whole.properties {
                let style = style(&*schema.resolve()?, offer.get("encoding").get(field));
                body.styles.extend(style?.map(|style| (*field, style)));
            }
        }
        Ok(body)
    }

    /// A form as Swagger 2.0 declares it.
    fn of_parameters(form: &[Node<'d>]) -> Body<'d> {
        let (mut schema, mut styles) = (ResolvedSchema::of_type(JsonType::Object), BTreeMap::new());
        for field in form {
            let name = field.get("name").text();
            schema.properties.insert(name, JsonSchema::Written(*field));
            schema.required.extend(field.get("required").is_true().then_some(name));
            let style = match (field.get("type").text(), field.get("collectionFormat").text()) {
                ("file", _) => Style::File,
                ("array", "" | "csv") => Style::Joined(","),
                ("array", "ssv") => Style::Joined(" "),
                ("array", "tsv") => Style::Joined("\t"),
                ("array", "pipes") => Style::Joined("|"),
                _ => continue,
            };
            styles.insert(name, style);
        }
        let has_file = styles.values().any(|style| matches!(style, Style::File));
        let content_type = Some(if has_file { MULTIPART } else { FORM });
        Body {
            kind: BodyKind::Members,
            payload: Payload::bare(schema.into()),
            content_type,
            styles,
        }
    }

    /// The JSON Patch that `whole` is, or has as a member.
    fn patch_in(whole: &SchemaRef<'d>) -> Result<Option<Payload<'d>>> {
        let members = whole.properties.keys().copied().filter(|_| whole.properties.len() <= 4);
        for wrapper in members.map(Some).chain([None]) {
            let inner = Payload::inside(whole, wrapper)?;
            let has = |name| inner.schema.properties.contains_key(name);
            if inner.is_in_array && has("op") && (has("path") || wrapper == Some(SCIM_STEPS)) {
                return Ok(Some(Payload { wrapper, whole: whole.clone(), ..Payload::default() }));
            }
        }
        Ok(None)
    }

    /// Whether it may change any member that a read gives.
    pub fn is_patch(&self) -> bool {
        matches!(self.kind, BodyKind::MergePatch | BodyKind::JsonPatch | BodyKind::ScimPatch)
    }

    /// The schema of the members that it sends, if it has one.
    pub fn members(&self) -> Option<&SchemaRef<'d>> {
        (self.kind == BodyKind::Members).then_some(&self.payload.schema)
    }
}

fn style<'d>(schema: &ResolvedSchema<'d>, encoding: Node) -> Result<Option<Style>> {
    let is_array = schema.ty == JsonType::Array;
    let is_flat = is_array && schema.element()?.ty.is_scalar();
    let is_exploded = encoding.get("explode").is_true() || !encoding.get("explode").exists();
    Ok(match encoding.get("style").text() {
        _ if schema.is_file() => Some(Style::File),
        "deepObject" => is_flat.then_some(Style::Brackets),
        "spaceDelimited" if is_flat => Some(Style::Joined(" ")),
        "pipeDelimited" if is_flat => Some(Style::Joined("|")),
        _ if is_flat => (!is_exploded).then_some(Style::Joined(",")),
        "" if !is_array && !schema.ty.is_scalar() && schema.ty != JsonType::Mixed => {
            Some(Style::Json)
        }
        _ => None,
    })
}
