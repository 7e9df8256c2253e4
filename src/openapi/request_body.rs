//! The key `body` of a mutation, where the default would not be what the operation takes.

use anyhow::Result;

use super::{
    body::{Body, BodyKind, JSON_PATCH, Payload, Style},
    entries::{Entries, object},
    locator::Locator,
    names::snake_case,
    operation::Operation,
    property::{Change, Property},
    requests::RequestWriter,
    resolved::{JsonType, ResolvedSchema},
};
use crate::value::hcl::{Section, list, literal, member, quote};

const SCIM_PATCH_SCHEMAS: &str = r#"["urn:ietf:params:scim:api:messages:2.0:PatchOp"]"#;

/// `fields`, with each member written in its style. `filename` is the expression that names a file.
fn styled(body: &Body, filename: &str) -> String {
    if body.styles.is_empty() {
        return "fields".into();
    }
    let (mut names, mut values) = (String::new(), String::new());
    for (field, style) in &body.styles {
        let is_it = format!("name == {} ?", quote(field));
        match style {
            Style::Brackets => names += &format!("{is_it} {} : ", quote(&format!("{field}[]"))),
            Style::Joined(by) => values += &format!("{is_it} join({}, value) : ", quote(by)),
            Style::Json => values += &format!("{is_it} jsonencode(value) : "),
            // One that users change is still sent, so that the API can refuse that.
            Style::Without(members) => {
                let members = list(members.iter().map(|member| quote(member)));
                let changed = format!("keys({})", member("changes", field));
                let is_sent = format!("!contains({members}, key) || contains({changed}, key)");
                values += &format!(
                    "{is_it} {{ for key, inner in value : key => inner if {is_sent} }} : "
                );
            }
            Style::File => {
                values += &format!("{is_it} {{ filename = {filename}, base64 = value }} : ")
            }
        }
    }
    format!("{{ for name, value in fields : ({names}name) => ({values}value) }}")
}

impl<'d> RequestWriter<'_, 'd> {
    /// The value for a required member that no attribute sends by itself.
    fn value_of(&self, field: &str, schema: &ResolvedSchema) -> Option<String> {
        let (name, Locator { inputs, attributes, .. }) = (snake_case(field), self.locator);
        let own = self.locator.attribute(&name);
        let is_scalar = |p: &Property| p.side().is_some_and(|side| side.schema.ty.is_scalar());
        let is_known = |p: &Property| is_scalar(p) && (p.answered.is_some() || p.is_required);
        let mut parameters = self.lifecycle.route.parameters.iter();
        let in_path = parameters.position(|parameter| snake_case(parameter) == name);
        let is_own =
            inputs.contains_key(&own) || self.payloads.properties.get(&name).is_some_and(is_known);
        let attribute = is_own.then_some(&own).or(in_path.map(|index| &attributes[index]));
        attribute.map(|name| format!("self.{name}")).or(schema.constant().map(literal))
    }

    /// The members that `sent` requires and that `fields` may lack. `sends` is an update's.
    pub fn missing(
        &self,
        operation: Operation<'d>,
        (sent, wrapper): (&ResolvedSchema<'d>, Option<&str>),
        sends: Option<&[String]>,
        section: &mut Section,
    ) -> Result<Entries> {
        let mut entries = Entries::new();
        let is_on_collection = sends.is_some()
            && !operation.route.pattern().starts_with(&self.lifecycle.route.pattern());
        for (field, schema) in sent.properties.iter().filter(|(field, _)| Some(**field) != wrapper)
        {
            let (name, schema) = (snake_case(field), schema.resolve()?);
            let is_needed = sent.required.contains(field) && !schema.has("readOnly");
            // With no ID in its path, the request must have it in its body.
            let is_address = is_on_collection && self.locator.keys.contains(&name);
            if !is_needed && !is_address {
                continue;
            }
            let property = self.payloads.properties.get(&name).filter(|property| {
                wrapper.is_none()
                    && property.sent.is_some()
                    && sends.is_none_or(|s| s.contains(&name))
            });
            let is_put = operation.method == "PUT";
            let value = match property {
                Some(own) if own.change == Change::Replace && sends.is_some() && !is_put => {
                    self.value_of(field, &schema)
                }
                Some(own)
                    if schema.is_nullable
                        && (sends.is_none() || is_put || own.answered.is_none()) =>
                {
                    Some("null".into())
                }
                Some(own) if own.is_required && !schema.is_nullable => continue,
                Some(own) if is_put && own.answered.is_some() => continue,
                _ => self.value_of(field, &schema),
            };
            match value {
                Some(value) => _ = entries.insert((*field).into(), value),
                None if property.is_some() => {
                    section.check(format!(
                        "{} requires {field}, which users may leave out",
                        operation.label()
                    ));
                }
                None => {
                    section.check(format!("{} requires {field}; add it to body", operation.label()))
                }
            }
        }
        let is_unknown = |field: &&&str| !sent.properties.contains_key(**field);
        for field in sent.required.iter().filter(is_unknown) {
            let label = operation.label();
            section.check(format!("{label} requires {field}, which has no schema; add it to body"));
        }
        Ok(entries)
    }

    /// What a file in `body` is called. APIs keep that name, and may judge a file by its ending.
    fn filename(&self, body: &Body, section: &mut Section) -> String {
        let is_text = |property: &Property| {
            property.sent.as_ref().is_some_and(|sent| {
                sent.schema.ty == JsonType::String && !body.styles.contains_key(sent.field)
            })
        };
        let is_given = |name: &&str| {
            self.locator.inputs.contains_key(*name)
                || self.payloads.properties.get(*name).is_some_and(is_text)
        };
        let given = ["filename", "file_name", "name"].into_iter().find(is_given);
        if given.is_none() && body.styles.values().any(|style| matches!(style, Style::File)) {
            section.check(
                "a file is named after its member; if its name matters, set filename in body",
            );
        }
        given.map_or("name".into(), |given| format!("coalesce(planned.{given}, name)"))
    }

    pub fn add_body(
        &self,
        operation: Operation<'d>,
        body: &Body<'d>,
        sends: Option<&[String]>,
        section: &mut Section,
    ) -> Result<()> {
        let Payload { schema, wrapper, is_in_array, whole } = &body.payload;
        let mut inputs = self.locator.inputs.values();
        let is_respelled = |property: &Property| {
            let sides = property.sent.as_ref().zip(property.answered.as_ref());
            sides.is_some_and(|(sent, answered)| sent.field != answered.field)
        };
        let would_repeat = inputs.any(|input| input.field == Some("id"))
            || self.payloads.properties.values().any(is_respelled);
        let filename = self.filename(body, section);
        let (mut text, usual) = match body.kind {
            BodyKind::Absent => ("null".into(), ""),
            BodyKind::JsonPatch if body.content_type == Some(JSON_PATCH) => {
                ("patch".into(), "patch")
            }
            BodyKind::JsonPatch => ("patch".into(), ""),
            // With no path, one operation sets each member of its value, and null unsets one.
            BodyKind::ScimPatch => (r#"[{ op = "replace", value = changes }]"#.into(), ""),
            // By default a PUT also repeats what a read gave and no attribute sends.
            _ if (schema.is_closed || would_repeat)
                && operation.method == "PUT"
                && sends.is_some() =>
            {
                (styled(body, &filename), "")
            }
            _ => (styled(body, &filename), "fields"),
        };
        let sole = match sends {
            Some([only]) if schema.properties.len() == 1 && text == "fields" => {
                self.payloads.properties[only].sent.as_ref()
            }
            _ => None,
        };
        match sole.filter(|sent| schema.required.contains(sent.field)) {
            // It is sent only when it changes, and a list that users remove is then empty.
            Some(sent) if sent.schema.ty == JsonType::Array => {
                let list = format!("coalesce({}, [])", member("fields", sent.field));
                text = object(&Entries::from([(sent.field.into(), list)]));
            }
            _ => {
                let missing = self.missing(operation, (schema, None), sends, section)?;
                if !missing.is_empty() {
                    text = format!("merge({}, {text})", object(&missing));
                }
            }
        }
        if *is_in_array {
            text = format!("[{text}]");
        }
        if let Some(wrapper) = *wrapper {
            let mut entries = Entries::from([(wrapper.into(), text)]);
            if body.kind != BodyKind::ScimPatch {
                entries.extend(self.missing(operation, (whole, Some(wrapper)), sends, section)?);
            } else if !whole.is_closed || whole.properties.contains_key("schemas") {
                entries.insert("schemas".into(), SCIM_PATCH_SCHEMAS.into());
            }
            let others = whole.properties.keys().filter(|field| !entries.contains_key(**field));
            let others: Vec<&str> = others.copied().filter(|field| *field != "comment").collect();
            if !others.is_empty() {
                let (label, others) = (operation.label(), others.join(", "));
                section.check(format!("{label} also takes {others}, which no attribute sets"));
            }
            text = object(&entries);
        }
        section.set_some("body", (text != usual).then_some(text));
        Ok(())
    }
}
