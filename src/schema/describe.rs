//! A schema as manifest text, which reads back as the same schema.

use super::{
    Attribute, Block, Function, Hook, Kind, ProviderSchema, Schema, Syntax, Validation,
    keys::{self, ATTRIBUTE_KEYS, Places, TYPE_KEYS},
};
use crate::value::hcl::{Section, list, object, quote, strings};

/// The version of the manifest's format.
pub const MANIFEST_FORMAT: u64 = 1;

fn set_text(section: &mut Section, key: &str, text: &str) {
    section.set_some(key, (!text.is_empty()).then(|| quote(text)));
}

fn set_description(section: &mut Section, text: &str, is_plain: bool) {
    set_text(section, "description", text);
    section.set_some("description_kind", (is_plain && !text.is_empty()).then(|| quote("plain")));
}

fn add_members(section: &mut Section, block: &Block) {
    for (key, groups) in
        [("exactly_one_of", &block.exactly_one_of), ("at_least_one_of", &block.at_least_one_of)]
    {
        let written = groups.iter().map(|group| strings(group));
        section.set_some(key, (!groups.is_empty()).then(|| list(written)));
    }
    section.inner.extend(block.attributes().iter().map(attribute));
    section.inner.extend(block.validations.iter().map(validation));
}

fn with_schema(mut section: Section, schema: &Schema) -> Section {
    set_description(&mut section, &schema.description, schema.plain_description);
    section.set_some("deprecated", schema.deprecated.as_deref().map(quote));
    let hooks = schema.hooks.iter().map(|hook| quote(Hook::NAMES[*hook as usize].1));
    section.set_some("hooks", (!schema.hooks.is_empty()).then(|| list(hooks)));
    add_members(&mut section, &schema.block);
    section
}

fn attribute(attribute: &Attribute) -> Section {
    let keyword = if attribute.is_block() { "block" } else { "attribute" };
    let mut section = Section::named(keyword, &attribute.name);
    set_description(&mut section, &attribute.description, attribute.plain_description);
    match attribute.syntax {
        Syntax::Nested(nesting) | Syntax::Block(nesting) => {
            section.set("nesting", quote(nesting.name()));
        }
        Syntax::Typed => section.set("type", attribute.shape.constraint()),
    }
    keys::write(ATTRIBUTE_KEYS, Places::all(), attribute, &mut section);
    attribute.members().into_iter().for_each(|block| add_members(&mut section, block));
    section
}

fn validation(Validation { condition, error_message }: &Validation) -> Section {
    let mut section = Section::new("validation");
    section.set("condition", condition.as_hcl());
    section.set("error_message", error_message.as_hcl());
    section
}

fn declared_type(kind: Kind, name: &str, schema: &Schema) -> Section {
    let mut section = with_schema(Section::named(kind.keyword(), name), schema);
    keys::write(TYPE_KEYS, Places::of(kind), schema, &mut section);
    if schema.block.attribute("timeouts").is_some_and(|block| block.internal) {
        let durations = schema.timeouts().iter().map(|(name, time)| (name, quote(time)));
        section.set("timeouts", object(durations));
        // The key brings the usual block with it.
        let mut usual = Schema::default();
        usual.set_timeouts(kind, Default::default());
        let usual: Vec<Section> = usual.block.attributes().iter().map(attribute).collect();
        section.inner.retain(|inner| !usual.contains(inner));
    }
    section
}

fn function(name: &str, function: &Function) -> Section {
    let mut section = Section::named("function", name);
    set_text(&mut section, "summary", &function.summary);
    set_text(&mut section, "description", &function.description);
    section.set_some("deprecated", function.deprecated.as_deref().map(quote));
    section.set("returns", function.returns.constraint());
    for parameter in &function.parameters {
        let attribute = &parameter.attribute;
        let mut inner = Section::named("parameter", &attribute.name);
        set_text(&mut inner, "description", &attribute.description);
        inner.set("type", attribute.shape.constraint());
        inner.flag("nullable", attribute.optional);
        inner.flag("variadic", parameter.variadic);
        keys::write(ATTRIBUTE_KEYS, Places::PARAMETER, attribute, &mut inner);
        section.inner.push(inner);
    }
    section
}

impl ProviderSchema {
    /// The whole schema as a manifest with no `handler` block.
    pub fn describe(&self) -> String {
        self.describe_with("")
    }

    /// The whole schema as a manifest, with `lines` after the keys of the `provider` block.
    pub fn describe_with(&self, lines: &str) -> String {
        let mut provider =
            Section { verbatim: lines.into(), ..Section::named("provider", &self.name) };
        set_text(&mut provider, "source", &self.source);
        set_text(&mut provider, "version", &self.version);
        let mut provider = with_schema(provider, &self.settings);
        let meta = self.meta.iter().map(|meta| with_schema(Section::new("provider_meta"), meta));
        provider.inner.extend(meta);
        let types = self.all_types().map(|(kind, name, schema)| declared_type(kind, name, schema));
        let functions = self.functions.iter().map(|(name, declared)| function(name, declared));
        let mut text = format!("format = {MANIFEST_FORMAT}\n");
        for section in [provider].into_iter().chain(types).chain(functions) {
            text.push('\n');
            text += &section.expanded();
        }
        text
    }
}
