//! `terrashim new --from-openapi`: the manifest, and the files around it that are written once.

use std::path::Path;

use anyhow::{Context, Result};

use super::{
    document::Document,
    generate::{Generated, generate},
    lock::{LOCK_FILE, Lock},
};
use crate::{
    manifest::OVERRIDE_FILE,
    scaffold::{Scaffold, address::name_of, example},
    schema::Kind,
    ship::docs::prose,
};

/// The files of a provider in `folder` for the API that `document` describes.
pub fn start(folder: &Path, document: &Path, only: &[String]) -> Result<(Scaffold, Generated)> {
    let name = name_of(folder)?;
    let mut lock = Lock::new(&name, only);
    let generated = generate(&Document::load(document)?, &mut lock)?;
    let mut scaffold = Scaffold::empty(&name);
    for (file, text) in &generated.files {
        lock.record(file, text);
        scaffold.files.push((file.clone(), text.clone()));
    }

    let first = generated.resources.iter().min_by_key(|resource| resource.prerequisites);
    let schema =
        generated.schema_with(&generated.files[&first.context("there is no resource")?.file])?;
    let example = schema.types(Kind::Resource).keys().next().map_or("", |name| name.as_str());
    let setting = |attribute: &crate::schema::Attribute| {
        let variable = attribute.options().env.as_deref().unwrap_or_default();
        let need = if attribute.is_required() { " (required)" } else { "" };
        format!("| `{}`{need} | `{variable}` |\n", attribute.name)
    };
    let settings: String = schema.settings.block.attributes().iter().map(setting).collect();
    let title = if generated.title.is_empty() {
        "an API".into()
    } else {
        prose(&generated.title, true).replace('`', "\\`")
    };
    scaffold.files.push(("main.tf".into(), example::first_configuration(&schema)));
    scaffold.add(
        OVERRIDE_FILE,
        include_str!("../scaffold/templates/override.hcl.in"),
        &[("example", example)],
    );
    let values = [("example", example), ("settings", settings.trim_end()), ("title", &title)];
    scaffold.add("README.md", include_str!("../scaffold/templates/openapi_readme.md.in"), &values);
    let ignored = include_str!("../scaffold/templates/gitignore.in")
        .lines()
        .filter(|line| !line.contains("{{"));
    scaffold.files.push((".gitignore".into(), ignored.map(|line| format!("{line}\n")).collect()));
    scaffold.files.push((LOCK_FILE.into(), lock.to_text()?));
    Ok((scaffold, generated))
}
