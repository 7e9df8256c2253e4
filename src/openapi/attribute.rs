//! A property as an `attribute` block.

use anyhow::{Context as _, Result};

use super::{
    context::Context,
    names::{is_reference, is_volatile, snake_case},
    property::{Change, Properties, Property, Side, Use, properties},
    reading::Reading,
    resolved::{JsonType, ResolvedSchema, SchemaRef, opening},
    secrets::{has_secret_flag, is_credential, is_secret, is_shown_once, is_surely_secret},
    validators::{Layers, Validators, scalar_type},
    values::{Suggestions, suggested},
};
use crate::value::{
    Value,
    hcl::{Section, list, literal, member, quote, wrapped_list},
    tree::Tree,
};

/// How many attributes a type may have before its deepest objects become JSON text.
const MOST_ATTRIBUTES: usize = 1000;
/// The depths to try, until the attributes are few enough.
const DEPTHS: [usize; 6] = [8, 5, 3, 2, 1, 0];
const DEEPEST_COMPUTED: usize = 2;
/// Each member of a union names all that tell its variants apart, so there must be few of those.
const MOST_SELECTORS: usize = 16;
pub const DEPRECATED: &str = "The API has deprecated it.";

/// What an attribute has for its place in a type, whatever its schema says.
#[derive(Clone, Default)]
pub struct Role {
    pub change: Option<Change>,
    pub after_create: bool,
    /// It names the object.
    pub is_key: bool,
    /// The attribute inside it that names the object.
    pub inner_key: Option<String>,
    pub identity: bool,
    /// A data source may be looked up by it.
    pub is_argument: bool,
    /// It is part of what identifies an element of a list.
    is_list_key: bool,
}

impl Role {
    pub fn of(change: Change) -> Role {
        Role { change: Some(change), ..Role::default() }
    }
}

/// An object that has attributes.
#[derive(Clone)]
pub struct Holder<'d> {
    schema: SchemaRef<'d>,
    /// The names that lead to its attributes, each with a dot.
    path: String,
    is_sent: bool,
    is_answered: bool,
    /// It exists to hold a secret, as a token does.
    is_credential: bool,
    /// No update changes it.
    is_fixed: bool,
    /// It lies in a list or set whose elements have no key.
    is_in_keyless: bool,
    inner_key: Option<String>,
    /// The attributes that show which variant of a union it is.
    pub selectors: Vec<String>,
}

impl<'d> Holder<'d> {
    /// The object of the type that is called `name`.
    pub fn top(name: &str, schema: &SchemaRef<'d>) -> Holder<'d> {
        Holder {
            schema: schema.clone(),
            path: String::new(),
            is_sent: true,
            is_answered: true,
            is_credential: is_credential(name) || has_secret_flag(schema),
            is_fixed: false,
            is_in_keyless: false,
            inner_key: None,
            selectors: Vec::new(),
        }
    }

    /// Keeps an update to another variant from repeating what the API has for the member `name`.
    fn tie_to_variant(&self, name: &str, section: &mut Section) {
        let others = self.selectors.iter().filter(|other| *other != name);
        if (1..=MOST_SELECTORS).contains(&others.clone().count()) {
            section.set("stable_unless", wrapped_list(others.map(|name| quote(name)).collect()));
        } else {
            section.check("an update to another variant repeats it; add stable_unless");
        }
    }

    /// Whether its key `name` is a secret. A key is public unless nothing else could be the secret.
    pub fn hides_key(&self, name: &str, property: &Property) -> bool {
        property.side().is_some_and(|side| {
            let is_made_up = self.is_credential && property.sent.is_none() && name == "key";
            let is_text = side.schema.ty == JsonType::String;
            side.schema.is_marked_secret || is_text && (is_surely_secret(name) || is_made_up)
        })
    }
}

/// Where an optional attribute's value comes from when users give none.
enum Unset {
    /// It is null.
    Null,
    Default(Value),
    ServerDefault,
    /// The API gives one, and removing the attribute leaves it as it is.
    Computed,
}

/// Writes the attributes of one type.
pub struct AttributeWriter<'d, 'o> {
    context: &'o Context<'d>,
    /// Users may have state of the type from before sets became lists, and defaults were applied.
    is_earlier: bool,
    deepest: usize,
    /// How many it has written.
    pub count: usize,
    pub suggestions: Suggestions,
    /// The objects around the current attribute.
    around: Vec<Holder<'d>>,
}

impl<'d, 'o> AttributeWriter<'d, 'o> {
    /// What `write` gives with the deepest nesting that keeps a type readable, and its writer.
    pub fn fitting(
        context: &'o Context<'d>,
        is_earlier: bool,
        top: &Holder<'d>,
        write: impl Fn(&mut AttributeWriter<'d, 'o>) -> Result<Vec<Section>>,
    ) -> Result<(Vec<Section>, AttributeWriter<'d, 'o>)> {
        let mut depths = DEPTHS.into_iter().peekable();
        loop {
            let (deepest, around) = (depths.next().unwrap_or(0), vec![top.clone()]);
            let suggestions = Suggestions::new();
            let mut writer =
                AttributeWriter { context, is_earlier, deepest, count: 0, suggestions, around };
            let sections = write(&mut writer)?;
            if writer.count <= MOST_ATTRIBUTES || depths.peek().is_none() {
                return Ok((sections, writer));
            }
        }
    }

    fn layers(&self, schema: &SchemaRef<'d>) -> Result<Layers<'d>> {
        Layers::of(schema, self.is_earlier)
    }

    fn holder(&self) -> &Holder<'d> {
        &self.around[self.around.len() - 1]
    }

    pub fn write(&mut self, name: &str, property: &Property<'d>, role: &Role) -> Result<Section> {
        self.count += 1;
        let (mut section, context) = (Section::named("attribute", name), self.context);
        let Some(Side { field, schema }) = property.side() else { return Ok(section) };
        let layers = self.layers(schema).with_context(|| format!("the property {field}"))?;
        let (holder, is_sent) = (self.holder().clone(), property.sent.is_some());
        property.checks.iter().for_each(|check| section.check(check));

        let reading = match &property.answered {
            Some(answered) if is_sent => {
                Reading::of(&layers, &self.layers(&answered.schema)?, answered.field, &mut section)?
            }
            _ => Reading::AsSent,
        };
        let answered = property.answered.as_ref().filter(|_| !matches!(reading, Reading::Never));
        let is_fixed = holder.is_fixed || role.change.is_some_and(|c| c != Change::Update);
        let inside = Holder {
            schema: layers.leaf.clone(),
            path: format!("{}{name}.", holder.path),
            is_sent,
            is_answered: answered.is_some(),
            is_credential: is_credential(name) || has_secret_flag(&layers.leaf),
            is_fixed,
            is_in_keyless: holder.is_in_keyless,
            inner_key: role.inner_key.clone(),
            selectors: Vec::new(),
        };
        let members = self.members(&layers, is_sent, answered)?;
        // Kubernetes calls it a string, but takes "80" for a name and only 80 for a number.
        let is_either = layers.leaf.keyword("format").text() == "int-or-string";
        let is_json =
            members.is_empty() && !layers.leaf.ty.is_scalar() || is_either && !self.is_earlier;
        if is_either && is_sent && !is_json {
            section.check(
                "a number is sent as a string; add custom_type = json and handler_type = any",
            );
        }
        let is_marked = |side: &Side| side.schema.is_marked_secret;
        let is_sensitive = match role.is_key {
            true => holder.hides_key(name, property),
            false => {
                is_secret(&snake_case(field), schema, &layers.leaf, holder.is_credential)
                    || answered.is_some_and(is_marked)
                    || is_json && inside.is_credential && layers.leaf.is_record()
                    || is_json && context.secrets.holds_secret(&layers.leaf)
            }
        };
        let validators = match is_sent && !is_json {
            true => Validators::of(schema, &layers, context),
            false => Validators::default(),
        };
        let is_nullable = schema.is_nullable && !role.is_key && role.inner_key.is_none();
        let is_required = is_sent && property.is_required && !is_nullable;
        let default = schema.keyword("default").scalar().filter(|_| !is_sensitive && is_sent);
        let may_have_default =
            !self.is_earlier && !is_json && property.in_variant.is_none() && !role.is_key;
        let unset = (is_sent && !is_required).then(|| {
            let stated = default.clone().or_else(|| described_default(schema, role));
            let usable =
                stated.filter(|default| may_have_default && validators.allow(default, schema));
            self.unset(name, property, role, (usable, answered.is_some(), is_fixed))
        });
        let told = default.filter(|_| !matches!(unset, Some(Unset::Default(_))));
        section.describe(&self.description(property, told));

        if is_json {
            section.set("type", "string");
            section.set("custom_type", "json");
            section.set("handler_type", "any");
        } else {
            self.structure(&layers, schema, &members, inside, &mut section)?;
        }
        let is_computed = answered.is_some() && !is_sent || matches!(unset, Some(Unset::Computed));
        let is_lasting = is_reference(name) && holder.is_sent || role.is_key;
        let is_stable = match &unset {
            Some(Unset::Computed) if is_fixed || self.is_earlier => {
                !is_volatile(name) || holder.is_fixed
            }
            Some(Unset::Computed) => is_lasting,
            Some(Unset::ServerDefault) => is_lasting && property.in_variant.is_none(),
            _ => is_computed && is_lasting && role.change.is_some() && !holder.is_in_keyless,
        };
        section.flag(
            "optional",
            role.is_argument || matches!(unset, Some(Unset::Null | Unset::Computed)),
        );
        section.flag("computed", is_computed);
        section.flag("server_default", matches!(unset, Some(Unset::ServerDefault)));
        if let Some(Unset::Default(default)) = &unset {
            section.set("default", literal(default));
        }
        section.flag("stable", is_stable);
        let is_repeated =
            !is_fixed && matches!(unset, Some(Unset::ServerDefault | Unset::Computed));
        if is_repeated && property.in_variant.is_some() && !is_volatile(name) {
            holder.tie_to_variant(name, &mut section);
        }
        if let Some(answered) = answered.filter(|own| is_repeated && own.schema.is_record()) {
            let may_lack = |member: &Property| {
                let side = member.answered.as_ref();
                side.is_none_or(|side| !answered.schema.required.contains(side.field))
            };
            let mut lacking = members.iter().filter(|(_, own)| own.is_required && may_lack(own));
            if let Some((member, _)) = lacking.next().filter(|_| !answered.schema.is_same(schema)) {
                section.check(format!(
                    "an update repeats it, and needs {member}, which a read may lack"
                ));
            }
        }

        let replaces = is_sent && role.change == Some(Change::Replace);
        // An answer that may be a mask, or another spelling, must not replace the object in every plan.
        let is_doubtful = is_sensitive && !role.is_key || matches!(reading, Reading::From(_));
        let is_kept = is_sensitive
            && !is_sent
            && !role.is_key
            && property.is_answered_at_first
            && (holder.is_credential || is_shown_once(schema.description()));
        let is_unanswered = answered.is_none() && holder.is_answered;
        let is_unreadable = is_unanswered
            || property.is_answered_once
            || is_kept
            || matches!(reading, Reading::Ambiguous(_)) && !holder.is_in_keyless
            || is_doubtful && is_sent && is_fixed && !holder.is_in_keyless;
        section.flag("unreadable", is_unreadable);
        section.flag("replace", replaces);
        section.flag("after_create", role.after_create);
        section.flag("sensitive", is_sensitive);
        section.flag("identity", role.identity);
        section.set_some("field", (context.casing.spell(name) != *field).then(|| quote(field)));
        match (reading, answered) {
            (Reading::From(expression) | Reading::Ambiguous(expression), _) => {
                section.set("from", expression)
            }
            (Reading::Never, _) => section.set("from", "null"),
            (Reading::AsSent, Some(answered)) if answered.field != *field => {
                section.set("from", member("object", answered.field));
            }
            (Reading::AsSent, _) => {}
        }
        validators.write(&mut section);
        section.set_some("deprecated", schema.has("deprecated").then(|| quote(DEPRECATED)));
        if is_sent && property.is_required && is_nullable && !holder.path.is_empty() {
            section.check("the API requires it even if it is null, but null is left out");
        }
        if is_sent && !is_sensitive && members.is_empty() {
            let example = holder.schema.keyword("example").get(field);
            let values = suggested([schema, &layers.leaf], example, context);
            self.suggestions.extend((!values.is_empty()).then(|| (holder.path + name, values)));
        }
        Ok(section)
    }

    /// `default` is the document's, if the attribute can take it.
    fn unset(
        &self,
        name: &str,
        property: &Property,
        role: &Role,
        (default, is_answered, is_fixed): (Option<Value>, bool, bool),
    ) -> Unset {
        let text = property.side().map_or("", |side| opening(side.schema.description(), 600));
        // To an API that omits what is empty, an empty default is none.
        let has_default =
            property.side().is_some_and(|side| match side.schema.keyword("default") {
                Tree::Array(items) => !items.is_empty(),
                Tree::Object(members) => !members.is_empty(),
                other => *other != Tree::Null,
            });
        let may_be_filled = self.is_earlier
            || is_reference(name) && name.len() <= 4
            || is_volatile(name)
            || has_default
            || text.to_lowercase().contains("default");
        match default {
            // A wrong default would replace the object, or send an update after each create.
            Some(default) if !is_fixed && !role.after_create => Unset::Default(default),
            _ if !is_answered => Unset::Null,
            _ if is_fixed || role.is_key => Unset::Computed,
            _ if property.in_variant == Some(true) && !self.is_earlier => Unset::Null,
            _ if !self.holder().is_in_keyless => Unset::ServerDefault,
            _ if may_be_filled => Unset::Computed,
            _ => Unset::Null,
        }
    }

    /// Its description, with the default that the API applies.
    fn description(&self, property: &Property, default: Option<Value>) -> String {
        let sides = property.sent.iter().chain(&property.answered);
        let mut texts = sides.map(|side| side.schema.description().trim());
        let text =
            self.context.description(texts.find(|text| !text.is_empty()).unwrap_or_default());
        let Some(default) = default.filter(|default| default.as_str() != Some("")) else {
            return text;
        };
        let stop = if text.ends_with(char::is_alphanumeric) { "." } else { "" };
        format!("{text}{stop} The API's default is `{}`.", default.to_string().replace('`', "'"))
    }

    /// The properties inside a nested attribute. There are none if it is scalar, or becomes JSON text.
    fn members(
        &self,
        Layers { collections, leaf, .. }: &Layers<'d>,
        is_sent: bool,
        answered: Option<&Side<'d>>,
    ) -> Result<Properties<'d>> {
        let computed_depth = self.around.iter().filter(|holder| !holder.is_sent).count();
        let is_too_large = self.around.len() > self.deepest || self.count > MOST_ATTRIBUTES;
        if !leaf.is_record()
            || collections.len() > 1
            || is_too_large
            || computed_depth >= DEEPEST_COMPUTED
            || self.around.iter().any(|holder| holder.schema.is_same(leaf))
        {
            return Ok(Properties::new());
        }
        let answer = answered.map(|side| self.layers(&side.schema)).transpose()?;
        // An answer that names no members is taken to have those that were sent.
        let answer = answer.map(|a| if a.leaf.is_record() { a.leaf } else { leaf.clone() });
        let mut objects = Vec::from_iter(is_sent.then_some((Use::Nested, &**leaf)));
        objects.extend(answer.as_deref().map(|answer| (Use::Read, answer)));
        properties(&objects)
    }

    /// Gives `section` its type, or its attributes.
    fn structure(
        &mut self,
        layers: &Layers<'d>,
        schema: &ResolvedSchema<'d>,
        members: &Properties<'d>,
        mut inside: Holder<'d>,
        section: &mut Section,
    ) -> Result<()> {
        let Layers { collections, leaf, has_null_elements } = layers;
        if members.is_empty() {
            let wrap = |inner: String, collection: &&str| format!("{collection}({inner})");
            section.set("type", collections.iter().rev().fold(scalar_type(leaf).into(), wrap));
            let is_time =
                leaf.ty == JsonType::String && leaf.keyword("format").text() == "date-time";
            section.set_some("custom_type", is_time.then_some("rfc3339"));
            section.flag("null_elements", *has_null_elements);
            return Ok(());
        }
        let nesting = *collections.first().unwrap_or(&"single");
        section.set("nesting", quote(nesting));
        section.flag("null_elements", *has_null_elements);
        let is_sequence = ["list", "set"].contains(&nesting);
        let key = if is_sequence && inside.is_sent {
            self.list_key(schema, members, &inside)
        } else {
            Vec::new()
        };
        section
            .set_some("key", (!key.is_empty()).then(|| list(key.iter().map(|name| quote(name)))));
        inside.is_in_keyless |= is_sequence && key.is_empty();
        let (inner_key, is_fixed) = (inside.inner_key.take(), inside.is_fixed);
        let selectors = members.iter().filter(|(_, member)| member.is_selector);
        inside.selectors = selectors.map(|(name, _)| nested_name(name)).collect();
        self.around.push(inside);
        for (name, property) in members {
            let is_key = inner_key.as_ref() == Some(name);
            let change = is_key.then_some(Change::Replace);
            let role = Role { change, is_key, is_list_key: key.contains(name), ..Role::default() };
            section.inner.push(self.write(&nested_name(name), property, &role)?);
        }
        self.around.pop();
        if is_sequence && key.is_empty() && !is_fixed && has_kept_member(section) {
            section.check(
                "it has no key, so removing an optional and computed member of an element plans \
                 nothing; add key, and server_default to those members",
            );
        }
        Ok(())
    }

    /// The attributes that Kubernetes tells a list's elements apart by, if each always has a value.
    fn list_key(
        &self,
        list: &ResolvedSchema,
        members: &Properties,
        inside: &Holder,
    ) -> Vec<String> {
        let listed = list.keyword("x-kubernetes-list-map-keys").items();
        let single = std::slice::from_ref(list.keyword("x-kubernetes-patch-merge-key"));
        let fields = if listed.is_empty() { single } else { listed }.iter().map(Tree::text);
        let names: Vec<String> = fields.filter(|field| !field.is_empty()).map(snake_case).collect();
        let role = Role { is_list_key: true, ..Role::default() };
        let has_value = |name: &String| {
            let Some((property, sent)) =
                members.get(name).and_then(|p| Some((p, p.sent.as_ref()?)))
            else {
                return false;
            };
            let default = sent.schema.keyword("default").scalar();
            let default = default.or_else(|| described_default(&sent.schema, &role));
            property.is_required || default.is_some() && !self.is_earlier && !inside.is_fixed
        };
        if names.iter().all(has_value) { names } else { Vec::new() }
    }
}

/// The default of a list's key, which Kubernetes states only in words: `Defaults to "TCP".`
fn described_default(schema: &ResolvedSchema, role: &Role) -> Option<Value> {
    let text = opening(schema.description(), if role.is_list_key { 600 } else { 0 });
    let (default, _) = text.split_once("Defaults to \"")?.1.split_once('"')?;
    Some(Value::string(default))
}

fn nested_name(name: &str) -> String {
    if name.starts_with(char::is_numeric) { format!("_{name}") } else { name.into() }
}

/// Whether an attribute inside `section` keeps its value when users remove it.
fn has_kept_member(section: &Section) -> bool {
    section.inner.iter().any(|inner| {
        let has = |wanted: &str| inner.keys.iter().any(|(key, _)| key == wanted);
        has("optional") && has("computed") || has_kept_member(inner)
    })
}
