//! A schema as manifest text, which reads back as the same schema.

use std::fmt::{self, Display, Write};

use super::{
    Added, Attribute, Block, CustomType, Formula, Function, Hook, Kind, Options, ProviderSchema,
    Schema, Syntax, Validation, Validators,
};
use crate::value::{
    Text,
    hcl::{list, literal, object, quote},
};

/// The version of the manifest's format.
pub const MANIFEST_FORMAT: u64 = 1;

fn names(names: &[Text]) -> String {
    list(names.iter().map(|name| quote(name)))
}

fn name_of<T: PartialEq>(choice: T, choices: &[(T, &'static str)]) -> &'static str {
    choices.iter().find(|entry| entry.0 == choice).map_or("", |entry| entry.1)
}

/// A block of the manifest, before it is laid out.
#[derive(Default, PartialEq)]
struct Section {
    header: String,
    keys: Vec<(&'static str, String)>,
    /// Lines that stand between the keys and the inner blocks.
    verbatim: String,
    inner: Vec<Section>,
}

impl Section {
    fn new(keyword: &str, name: &str) -> Section {
        Section { header: format!("{keyword} {}", quote(name)), ..Section::default() }
    }

    fn set(&mut self, key: &'static str, value: Option<impl Display>) {
        self.keys.extend(value.map(|value| (key, value.to_string())));
    }

    fn set_text(&mut self, key: &'static str, text: &str) {
        self.set(key, (!text.is_empty()).then(|| quote(text)));
    }

    fn set_description(&mut self, text: &str, is_plain: bool) {
        self.set_text("description", text);
        self.set("description_kind", (is_plain && !text.is_empty()).then(|| quote("plain")));
    }

    fn set_formula<'a>(&mut self, key: &'static str, formula: impl Into<Option<&'a Formula>>) {
        // Its source may have stood in parentheses, which let it span lines. A heredoc ends its line.
        let enclose = |text: String| match text.contains('\n') && !text.starts_with("<<") {
            true => format!("({text}\n)"),
            false => text.trim_end().to_owned(),
        };
        self.set(key, formula.into().map(ToString::to_string).map(enclose));
    }

    fn set_count(&mut self, key: &'static str, count: u64) {
        self.set(key, (count > 0).then_some(count));
    }

    fn set_list<T>(&mut self, key: &'static str, items: &[T], show: impl Fn(&T) -> String) {
        self.set(key, (!items.is_empty()).then(|| list(items.iter().map(show))));
    }

    fn with_members(mut self, block: &Block) -> Section {
        self.set_list("exactly_one_of", &block.exactly_one_of, |group| names(group));
        self.set_list("at_least_one_of", &block.at_least_one_of, |group| names(group));
        self.inner.extend(block.attributes().iter().map(attribute));
        self.inner.extend(block.validations.iter().map(validation));
        self
    }

    fn with_schema(mut self, schema: &Schema) -> Section {
        self.set_description(&schema.description, schema.plain_description);
        self.set("deprecated", schema.deprecated.as_deref().map(quote));
        self.set_list("hooks", &schema.hooks, |hook| quote(name_of(*hook, &Hook::NAMES)));
        self.with_members(&schema.block)
    }

    fn with_traits(mut self, attribute: &Attribute) -> Section {
        let Attribute {
            // An attribute and a parameter each say these in their own way.
            name: _,
            shape: _,
            syntax: _,
            description: _,
            plain_description: _,
            optional: _,
            computed: _,
            stable,
            not_null,
            replace,
            sensitive,
            write_only,
            identity,
            null_elements,
            internal: _,
            rust_location: _,
            contents: _,
            options: _,
        } = attribute;
        for (key, flag) in [
            ("stable", stable),
            ("not_null", not_null),
            ("replace", replace),
            ("sensitive", sensitive),
            ("write_only", write_only),
            ("identity", identity),
            ("null_elements", null_elements),
        ] {
            self.set(key, flag.then_some(true));
        }
        self.with_options(attribute.options())
    }

    fn with_options(mut self, options: &Options) -> Section {
        let Options {
            default,
            default_from,
            server_default,
            env,
            key,
            custom_type,
            normalize,
            unreadable,
            ignore_added,
            inherits_ignore_added,
            stable_unless,
            replace_if,
            handler_type,
            validators,
            min_items,
            max_items,
            deprecated,
        } = options;
        self.set("default", default.as_ref().map(literal));
        self.set_formula("default", default_from);
        self.set("server_default", server_default.then_some(true));
        self.set("env", env.as_deref().map(quote));
        self.set_list("key", key, |name| quote(name));
        self.set("custom_type", custom_type.map(CustomType::name));
        self.set_formula("normalize", normalize);
        self.set("unreadable", unreadable.then_some(true));
        let added = ignore_added.as_ref().filter(|_| !inherits_ignore_added);
        self.set(
            "ignore_added",
            added.map(|added| match added {
                Added::Anything => "true".into(),
                Added::Named(globs) => names(globs.written()),
            }),
        );
        self.set_list("stable_unless", stable_unless, |name| quote(name));
        self.set_formula("replace_if", replace_if);
        self.set("handler_type", handler_type.as_ref());
        self.set_count("min_items", *min_items);
        self.set_count("max_items", *max_items);
        let Validators {
            one_of,
            min,
            max,
            min_length,
            max_length,
            pattern,
            conflicts_with,
            requires,
        } = validators;
        self.set_list("one_of", one_of, literal);
        self.set("min", min.as_ref());
        self.set("max", max.as_ref());
        self.set("min_length", *min_length);
        self.set("max_length", *max_length);
        self.set("pattern", pattern.as_deref().map(quote));
        self.set_list("conflicts_with", conflicts_with, |name| quote(name));
        self.set_list("requires", requires, |name| quote(name));
        self.set("deprecated", deprecated.as_deref().map(quote));
        self
    }

    fn write(&self, out: &mut String, indent: usize) -> fmt::Result {
        writeln!(out, "{:indent$}{} {{", "", self.header)?;
        let width = self.keys.iter().map(|(key, _)| key.len()).max().unwrap_or(0);
        for (key, value) in &self.keys {
            writeln!(out, "{:indent$}  {key:width$} = {value}", "")?;
        }
        *out += &self.verbatim;
        if !self.keys.is_empty() && !self.inner.is_empty() {
            out.push('\n');
        }
        self.inner.iter().try_for_each(|inner| inner.write(out, indent + 2))?;
        writeln!(out, "{:indent$}}}", "")
    }
}

fn attribute(attribute: &Attribute) -> Section {
    let keyword = if attribute.is_block() { "block" } else { "attribute" };
    let mut section = Section::new(keyword, &attribute.name);
    section.set_description(&attribute.description, attribute.plain_description);
    let members = match (attribute.syntax, attribute.shape.block()) {
        (Syntax::Nested(nesting) | Syntax::Block(nesting), Some(block)) => {
            section.set_text("nesting", nesting.name());
            Some(block)
        }
        _ => {
            section.set("type", Some(attribute.shape.constraint().to_string()));
            None
        }
    };
    if !attribute.is_block() && !attribute.has_default() && !attribute.options().server_default {
        section.set("optional", attribute.optional.then_some(true));
        section.set("computed", attribute.computed.then_some(true));
    }
    members.into_iter().fold(section.with_traits(attribute), |all, block| all.with_members(block))
}

fn validation(Validation { condition, error_message }: &Validation) -> Section {
    let mut section = Section { header: "validation".into(), ..Section::default() };
    section.set_formula("condition", Some(condition));
    section.set_formula("error_message", Some(error_message));
    section
}

fn declared_type(kind: Kind, name: &str, schema: &Schema) -> Section {
    let mut section = Section::new(kind.keyword(), name).with_schema(schema);
    section.set_count("version", schema.version);
    section.set_count("identity_version", schema.identity_version);
    section.set("omits_empty", schema.omits_empty.filter(|omits| *omits));
    section.set("appears_within", schema.appears_within.as_deref().map(quote));
    section.set_formula("lock", &schema.lock);
    section.set("import_id", schema.import_id.as_ref());
    if schema.block.attribute("timeouts").is_some_and(|block| block.internal) {
        let durations = schema.timeouts().iter().map(|(name, time)| (name, quote(time)));
        section.set("timeouts", Some(object(durations)));
        // The key brings the usual block with it.
        let mut usual = Schema::default();
        usual.set_timeouts(kind, Default::default());
        let usual: Vec<Section> = usual.block.attributes().iter().map(attribute).collect();
        section.inner.retain(|inner| !usual.contains(inner));
    }
    section
}

fn function(name: &str, function: &Function) -> Section {
    let mut section = Section::new("function", name);
    section.set_text("summary", &function.summary);
    section.set_text("description", &function.description);
    section.set("deprecated", function.deprecated.as_deref().map(quote));
    section.set("returns", Some(function.returns.constraint().to_string()));
    for parameter in &function.parameters {
        let attribute = &parameter.attribute;
        let mut inner = Section::new("parameter", &attribute.name);
        inner.set_text("description", &attribute.description);
        inner.set("type", Some(attribute.shape.constraint().to_string()));
        inner.set("nullable", attribute.optional.then_some(true));
        inner.set("variadic", parameter.variadic.then_some(true));
        section.inner.push(inner.with_traits(attribute));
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
            Section { verbatim: lines.into(), ..Section::new("provider", &self.name) };
        provider.set_text("source", &self.source);
        provider.set_text("version", &self.version);
        let mut provider = provider.with_schema(&self.settings);
        provider.inner.extend(self.meta.iter().map(|meta| {
            Section { header: "provider_meta".into(), ..Section::default() }.with_schema(meta)
        }));
        let types = self.all_types().map(|(kind, name, schema)| declared_type(kind, name, schema));
        let functions = self.functions.iter().map(|(name, declared)| function(name, declared));
        let mut text = format!("format = {MANIFEST_FORMAT}\n");
        for section in [provider].into_iter().chain(types).chain(functions) {
            text.push('\n');
            _ = section.write(&mut text, 0);
        }
        text
    }
}
