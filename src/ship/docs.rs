//! A provider's pages, as the registries lay them out.

use std::{
    collections::VecDeque,
    fmt::Write,
    fs,
    path::{Path, PathBuf},
};

use anyhow::Result;

use super::provider::Provider;
use crate::{
    coerce::Width,
    manifest::files::{cannot, write_file},
    scaffold::example,
    schema::{
        Added, Attribute, Block, CustomType, Formula, Function, Hook, ImportId, Kind, Options,
        Schema, Shape, Syntax, Validators,
    },
    value::{
        Text, Value,
        hcl::{literal, quote},
        strip_bom,
    },
};

/// For each kind: its folder, its title, and its example's file.
const KINDS: [(Kind, &str, &str, &str); 5] = [
    (Kind::Resource, "resources", "Resource", "resource.tf"),
    (Kind::Data, "data-sources", "Data Source", "data-source.tf"),
    (Kind::Ephemeral, "ephemeral-resources", "Ephemeral Resource", "ephemeral-resource.tf"),
    (Kind::List, "list-resources", "List Resource", "list-resource.tfquery.hcl"),
    (Kind::Action, "actions", "Action", "action.tf"),
];

/// Writes a page for the provider and for each type and function, and gives their number.
pub fn write_docs(provider: &Provider, out: &Path) -> Result<usize> {
    let schema = provider.schema();
    let examples = provider.folder().unwrap_or(Path::new(".")).join("examples");
    let example_or = |file: String, generated: String| match examples.join(file) {
        path if path.is_file() => fs::read_to_string(&path).map_err(cannot("read", &path)),
        _ => Ok(generated),
    };
    let mut written = Vec::new();
    let mut write = |path: PathBuf, page: String| {
        written.push(path.clone());
        write_file(&path, page.as_bytes())
    };

    let usage = example_or("provider/provider.tf".into(), example::provider(schema))?;
    let title = format!("{} Provider", schema.name);
    write(out.join("index.md"), schema_page(&title, &schema.settings, &usage))?;
    for (kind, folder, noun, file) in KINDS {
        let types = schema.types(kind);
        for (name, declared) in types {
            let generated = example::of_type(schema, kind, name, &declared.block);
            let usage = example_or(format!("{folder}/{name}/{file}"), generated)?;
            let mut page = schema_page(&format!("{name} ({noun})"), declared, &usage);
            page += &habits(declared);
            page += &timeouts(kind, declared);
            if kind == Kind::Resource {
                let script = example_or(format!("{folder}/{name}/import.sh"), String::new())?;
                page += &import(name, declared, &script);
            }
            let short = name.strip_prefix(&format!("{}_", schema.name));
            let short = short.filter(|short| !types.contains_key(*short)).unwrap_or(name);
            write(out.join(folder).join(format!("{short}.md")), page)?;
        }
    }
    for (name, function) in &schema.functions {
        let call = format!("provider::{}::{name}", schema.name);
        let arguments = function.parameters.iter().map(|p| literal(&example::value(&p.attribute)));
        let arguments = arguments.collect::<Vec<_>>().join(", ");
        let generated = format!("output \"example\" {{\n  value = {call}({arguments})\n}}\n");
        let usage = example_or(format!("functions/{name}/function.tf"), generated)?;
        write(out.join(format!("functions/{name}.md")), function_page(name, function, &usage))?;
    }
    Ok(written.len())
}

/// A run of backticks longer than any in `text`, and at least `least` long.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

fn code(text: &str) -> String {
    let (fence, pad) = (fence(text, 1), if text.contains('`') { " " } else { "" });
    format!("{fence}{pad}{}{pad}{fence}", text.replace('\n', "\\n"))
}

fn code_block(language: &str, text: &str) -> String {
    let text = strip_bom(text).trim_end().replace("\r\n", "\n");
    format!("{0}{language}\n{text}\n{0}\n", fence(&text, 3))
}

/// A description as Markdown.
pub fn prose(text: &str, is_plain: bool) -> String {
    let mut markdown = String::new();
    for c in text.trim().chars() {
        markdown.extend((is_plain && "\\*_[]<>#|&~".contains(c)).then_some('\\'));
        markdown.push(c);
    }
    markdown
}

fn heading(title: &str, description: &str, deprecated: &Option<String>, usage: &str) -> String {
    // A JSON string is a YAML string too.
    let yaml = |text: &str| serde_json::Value::from(text).to_string();
    let summary = description.lines().next().unwrap_or_default();
    let mut page = format!("---\npage_title: {}\n", yaml(title));
    _ = write!(page, "description: {}\n---\n\n# {title}\n\n", yaml(summary));
    if let Some(message) = deprecated {
        _ = write!(page, "~> **Deprecated.** {}\n\n", prose(message, true));
    }
    if !description.is_empty() {
        _ = write!(page, "{description}\n\n");
    }
    page + "## Example Usage\n\n" + &code_block("terraform", usage)
}

fn schema_page(title: &str, schema: &Schema, usage: &str) -> String {
    let description = prose(&schema.description, schema.plain_description);
    let mut page = heading(title, &description, &schema.deprecated, usage);
    let mut pending = VecDeque::from([(String::new(), &*schema.block)]);
    while let Some((path, block)) = pending.pop_front() {
        let level = if path.is_empty() { "###" } else { "####" };
        match path.strip_suffix('.') {
            None if block.attributes().is_empty() => {}
            None => page += "\n## Schema\n",
            Some(path) => _ = write!(page, "\n<a id=\"{path}\"></a>\n### Inside {}\n", code(path)),
        }
        page += &group_rules(block);
        for group in ["Required", "Optional", "Read-Only"] {
            let members = block.attributes().iter().filter(|member| group_of(member) == group);
            for (index, member) in members.enumerate() {
                if index == 0 {
                    _ = write!(page, "\n{level} {group}\n\n");
                }
                page += &item(member);
                if let Some(inner) = member.members() {
                    _ = write!(page, " See [below](#{path}{}).", member.name);
                    pending.push_back((format!("{path}{}.", member.name), inner));
                }
                page.push('\n');
            }
        }
    }
    page
}

fn group_of(attribute: &Attribute) -> &'static str {
    if attribute.must_be_written() {
        "Required"
    } else if attribute.is_settable() {
        "Optional"
    } else {
        "Read-Only"
    }
}

fn names(names: &[Text]) -> String {
    names.iter().map(|name| code(name)).collect::<Vec<_>>().join(", ")
}

fn group_rules(block: &Block) -> String {
    let exactly = block.exactly_one_of.iter().map(|group| ("exactly", group));
    let all = exactly.chain(block.at_least_one_of.iter().map(|group| ("at least", group)));
    let groups =
        all.map(|(how_many, group)| format!("\nSet {how_many} one of {}.\n", names(group)));
    let validations = block.validations.iter().map(|rule| {
        // A message that is no plain string needs an object to be made of.
        let message = rule.error_message.call(&[&Value::UNKNOWN]).unwrap_or_default();
        let condition =
            rule.condition.source().map(|source| format!("{} must hold.", code(source)));
        let parts = message.as_str().map(|text| prose(text, true)).into_iter().chain(condition);
        format!("\n{}\n", parts.collect::<Vec<_>>().join(" "))
    });
    groups.chain(validations).collect()
}

fn item(attribute: &Attribute) -> String {
    let noun = if attribute.is_block() { "block" } else { "object" };
    let ty = match (attribute.syntax, &attribute.shape) {
        (Syntax::Typed, shape) => code(&shape.constraint().to_string()),
        (_, Shape::List(_)) => format!("list of {noun}s"),
        (_, Shape::Set(_)) => format!("set of {noun}s"),
        (_, Shape::Map(_)) => format!("map of {noun}s"),
        _ => noun.into(),
    };
    let description = prose(&attribute.description, attribute.plain_description);
    let parts = [format!("- {} ({ty})", code(&attribute.name)), description];
    let parts = parts.into_iter().chain(traits(attribute)).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join(" ").replace('\n', "\n  ")
}

fn between(least: Option<impl ToString>, most: Option<impl ToString>) -> Option<String> {
    match (least.map(|n| n.to_string()), most.map(|n| n.to_string())) {
        (Some(least), Some(most)) => Some(format!("{least} to {most}")),
        (Some(least), None) => Some(format!("at least {least}")),
        (None, most) => most.map(|most| format!("at most {most}")),
    }
}

/// A sentence for each thing that users should know, beyond the type.
fn traits(attribute: &Attribute) -> impl Iterator<Item = String> {
    let Attribute {
        sensitive,
        write_only,
        replace,
        optional,
        // The item and its heading say these.
        name: _,
        shape: _,
        syntax: _,
        description: _,
        plain_description: _,
        computed: _,
        // These don't change what users write.
        stable: _,
        not_null: _,
        identity: _,
        null_elements: _,
        internal: _,
        rust_location: _,
        contents: _,
        options: _,
    } = attribute;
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
        handler_type: _,
        validators,
        min_items,
        max_items,
        deprecated,
    } = attribute.options();
    let Validators { one_of, min, max, min_length, max_length, pattern, conflicts_with, requires } =
        validators;
    let width = match attribute.shape.innermost() {
        // No value that people write comes near its ends.
        Shape::Number(Width::Int64) => Width::Exact,
        Shape::Number(width) if attribute.is_settable() => *width,
        _ => Width::Exact,
    };
    let least = min.clone().or(width.range().map(|range| (*range.start()).into()));
    let most = max.clone().or(width.range().map(|range| (*range.end()).into()));
    let shown = |value: &Value| code(&literal(value));
    let default = default.as_ref().map(|default| match attribute.is_secret() {
        true => "It has a default.".into(),
        false => format!("Default: {}.", shown(default)),
    });
    let choices: Vec<String> = one_of.iter().map(shown).collect();
    let count = |count: u64| (count > 0).then_some(count);
    let listed = |words: &str, list: &[Text]| {
        (!list.is_empty()).then(|| format!("{words} {}.", names(list)))
    };
    let said = |is_so: bool, words: &str| is_so.then(|| words.to_owned());
    let equality = custom_type.map(|custom| match custom {
        CustomType::Json => "JSON text, whose spacing and key order don't count.",
        CustomType::CaseInsensitive => "Letter case doesn't count.",
        CustomType::Rfc3339 => "An RFC 3339 time, in any time zone.",
        CustomType::Cidr => "An address range in CIDR notation.",
        CustomType::Duration => "A length of time, such as `1h30m`, `PT90M` or `5400`.",
        CustomType::Multiset => "The order doesn't count.",
    });
    // A Rust function has no text to show.
    let computing = |formula: &Option<Formula>, before: &str, after: &str, otherwise: &str| {
        let source = formula.as_ref()?.source();
        Some(source.map_or(otherwise.into(), |source| format!("{before} {}{after}", code(source))))
    };
    let added = ignore_added.as_ref().filter(|_| !inherits_ignore_added).map(|added| match added {
        Added::Anything => "What the service adds to it is ignored.".into(),
        Added::Named(globs) => {
            format!("What the service adds as {} is ignored.", names(globs.written()))
        }
    });
    [
        deprecated.as_ref().map(|why| format!("**Deprecated.** {}", prose(why, true))),
        default,
        computing(default_from, "Default:", ".", "Its default comes from the provider's settings."),
        env.as_ref().map(|name| match attribute.is_required() {
            true => format!("Required, here or in the variable {}.", code(name)),
            false => format!("When unset, it is read from {}.", code(name)),
        }),
        (!choices.is_empty()).then(|| format!("One of {}.", choices.join(", "))),
        between(least, most).filter(|_| choices.is_empty()).map(|range| format!("Range: {range}.")),
        between(*min_length, *max_length).map(|n| format!("Length: {n}.")),
        between(count(*min_items), count(*max_items))
            .map(|n| format!("Blocks: {n}.")),
        pattern.as_ref().map(|pattern| format!("Must match {}.", code(pattern))),
        listed("Conflicts with", conflicts_with),
        listed("Requires", requires),
        listed("Elements are identified by", key),
        equality.map(String::from),
        computing(normalize, "Values are the same if they agree in", ".", "Some spellings mean the same."),
        added,
        said(*unreadable, "The service never gives it back, so a change there is not seen, and an import leaves it null."),
        listed("It changes only with", stable_unless),
        said(
            *optional && attribute.is_handler_computed(),
            "When unset, the provider chooses it.",
        ),
        said(*server_default, "Removing it from a configuration resets it."),
        said(*sensitive, "Sensitive."),
        said(*write_only, "Write-only: it is kept in no plan or state."),
        said(*replace, "**A change forces replacement.**"),
        computing(replace_if, "**A change forces replacement if", ".**", "**Some changes force replacement.**"),
    ]
    .into_iter()
    .flatten()
}

fn habits(schema: &Schema) -> String {
    let waits = schema.appears_within.as_ref().filter(|time| *time != "0s");
    let notes = [
        (schema.omits_empty == Some(true)).then(|| "To the service, `\"\"`, `0`, `false` and an empty collection are the same as unset.".into()),
        waits.map(|time| format!("A new object may take {} to appear, and a refresh waits for it.", code(time))),
        schema.lock.as_ref().map(|lock| match lock.source() {
            Some(source) => format!("Changes to objects with the same {} are made one at a time.", code(source)),
            None => "Changes to related objects are made one at a time.".into(),
        }),
    ];
    let notes: String = notes.into_iter().flatten().map(|note| format!("- {note}\n")).collect();
    if notes.is_empty() { notes } else { format!("\n## Notes\n\n{notes}") }
}

fn timeouts(kind: Kind, schema: &Schema) -> String {
    if schema.timeouts().is_empty() {
        return String::new();
    }
    let line = |operation: &&str| {
        let duration = schema.timeouts().get(*operation).map_or("20m", Text::as_str);
        format!("- `{operation}`: `{duration}` by default\n")
    };
    format!("\n## Timeouts\n\n{}", kind.operations().iter().map(line).collect::<String>())
}

/// The section on importing, with the author's `script` if there is one.
fn import(name: &str, schema: &Schema, script: &str) -> String {
    let form = match schema.import_form() {
        Some(ImportId::Refused) => return String::new(),
        // Only the hook knows how it reads an ID.
        _ if schema.has(Hook::Import) && schema.import_id.is_none() => Some("<import ID>".into()),
        declared => declared.and_then(|declared| declared.form()),
    };
    let by_id = form.map(|form| format!("id = {}", quote(&form)));
    let by_identity = schema.identity().map(|identity| {
        let parts = identity.attributes().iter().map(|a| (a.name.clone(), example::value(a)));
        format!("identity = {}", literal(&Value::object(parts)))
    });
    let block =
        |way| code_block("terraform", &format!("import {{\n  to = {name}.example\n  {way}\n}}"));
    let mut blocks: Vec<String> = by_id.into_iter().chain(by_identity).map(block).collect();
    if blocks.is_empty() {
        return String::new();
    }
    if !script.is_empty() {
        blocks.push(code_block("shell", script));
    }
    format!("\n## Import\n\n{}", blocks.join("\n"))
}

fn function_page(name: &str, function: &Function, usage: &str) -> String {
    let description = format!("{}\n\n{}", prose(&function.summary, true), function.description);
    let title = format!("{name} (Function)");
    let mut page = heading(&title, description.trim(), &function.deprecated, usage);
    if !function.parameters.is_empty() {
        page += "\n## Arguments\n\n";
    }
    for parameter in &function.parameters {
        let nullable = if parameter.attribute.optional { " It may be null." } else { "" };
        let variadic =
            if parameter.variadic { " It may be given any number of times." } else { "" };
        _ = writeln!(page, "{}{nullable}{variadic}", item(&parameter.attribute));
    }
    page + "\n## Result\n\n" + &code(&function.returns.constraint().to_string()) + "\n"
}
