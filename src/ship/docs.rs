//! A provider's pages, as the registries lay them out.

use std::{
    collections::VecDeque,
    fmt::Write,
    fs,
    path::{Path, PathBuf},
};

use anyhow::Result;

use super::provider::Provider;
pub use crate::value::markdown::prose;
use crate::{
    learn::learned_example,
    manifest::files::{cannot, write_file},
    scaffold::example,
    schema::{
        Attribute, Block, Function, Hook, ImportId, Kind, Schema, Shape, Syntax,
        keys::{ATTRIBUTE_KEYS, TYPE_KEYS, sentences},
    },
    value::{
        Text, Value,
        hcl::{literal, quote},
        markdown::{code, code_list, fence},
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
            let folder_of_manifest = provider.folder().filter(|_| kind == Kind::Resource);
            let learned = folder_of_manifest.map(|own| learned_example(own, name)).transpose()?;
            let generated = || example::of_type(schema, kind, name, &declared.block);
            let generated = learned.flatten().unwrap_or_else(generated);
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

fn code_block(language: &str, text: &str) -> String {
    let text = strip_bom(text).trim_end().replace("\r\n", "\n");
    format!("{0}{language}\n{text}\n{0}\n", fence(&text, 3))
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

fn group_rules(block: &Block) -> String {
    let exactly = block.exactly_one_of.iter().map(|group| ("exactly", group));
    let all = exactly.chain(block.at_least_one_of.iter().map(|group| ("at least", group)));
    let groups =
        all.map(|(how_many, group)| format!("\nSet {how_many} one of {}.\n", code_list(group)));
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
    let parts = parts
        .into_iter()
        .chain(sentences(ATTRIBUTE_KEYS, attribute))
        .filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join(" ").replace('\n', "\n  ")
}

fn habits(schema: &Schema) -> String {
    let notes = sentences(TYPE_KEYS, schema);
    let notes: String = notes.map(|note| format!("- {note}\n")).collect();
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
