//! The files of a configuration's modules, and the versions of providers that they allow.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde::Deserialize;

use super::{EngineKind, invocation::Invocation, requirements::Requirements};
use crate::value::strip_bom;

/// What `init` records of the modules that it installed.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Installed {
    modules: Vec<Module>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Module {
    /// The names of the calls that lead to it, joined by dots.
    key: String,
    dir: PathBuf,
}

/// A `version` that a module asks of a provider.
pub struct VersionRequirement {
    /// The provider's address, as the module writes it.
    pub source: String,
    pub constraint: String,
}

/// Each module's folder, by its key.
pub fn folders(invocation: &Invocation) -> Result<BTreeMap<String, PathBuf>> {
    let path = invocation.data_folder().join("modules/modules.json");
    let mut folders = BTreeMap::new();
    if path.exists() {
        let read = || anyhow::Ok(serde_json::from_slice::<Installed>(&fs::read(&path)?)?);
        let installed = read().with_context(|| format!("can't read {}", path.display()))?;
        let modules = installed.modules.into_iter();
        folders.extend(modules.map(|module| (module.key, invocation.folder.join(module.dir))));
    }
    // The record may still list a module that is no longer called.
    folders.retain(|_, folder| folder.exists());
    let root = invocation.flag("config").filter(|_| invocation.command == "import");
    folders.insert(String::new(), invocation.folder.join(root.unwrap_or("")));
    Ok(folders)
}

/// The names of the files in `folder` that either engine may read, in order.
pub fn file_names(folder: &Path) -> Result<Vec<String>> {
    let entries =
        fs::read_dir(folder).with_context(|| format!("can't list {}", folder.display()))?;
    let mut names = Vec::new();
    for entry in entries {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let endings = [".tf", ".tofu", ".tfquery", ".tfquery.hcl"];
        let is_code = endings.iter().any(|ending| without_json(&name).ends_with(ending));
        if is_code && !name.starts_with('.') && !entry.path().is_dir() {
            names.push(name);
        }
    }
    names.sort();
    Ok(names)
}

fn without_json(name: &str) -> &str {
    name.strip_suffix(".json").unwrap_or(name)
}

fn is_override(name: &str) -> bool {
    let stem = without_json(name).rsplit_once('.').map_or(name, |(stem, _)| stem);
    stem == "override" || stem.ends_with("_override")
}

/// Whether the engine reads the file `name`. OpenTofu prefers `x.tofu` to `x.tf`.
fn is_read(invocation: &Invocation, name: &str, all: &[String]) -> bool {
    let json = &name[without_json(name).len()..];
    match without_json(name).rsplit_once('.') {
        Some((_, "tofu")) => invocation.engine != EngineKind::Terraform,
        Some((stem, "tf")) => {
            !(invocation.engine == EngineKind::OpenTofu
                && all.contains(&format!("{stem}.tofu{json}")))
        }
        _ => false,
    }
}

/// Every constraint of the root module, and of the modules that it calls at any depth.
pub fn version_requirements(invocation: &Invocation) -> Result<Vec<VersionRequirement>> {
    let mut folders = folders(invocation)?;
    let (mut requirements, mut keys) = (Vec::new(), vec![String::new()]);
    if invocation.command == "test" {
        // `init` records the modules that tests run under such keys.
        keys.extend(folders.keys().filter(|key| key.starts_with("test.")).cloned());
    }
    while let Some(key) = keys.pop() {
        // The engine itself refuses a module that is not installed.
        let Some(folder) = folders.remove(&key) else { continue };
        let module = read_module(invocation, &folder)?;
        let prefix = if key.is_empty() { key } else { key + "." };
        keys.extend(module.modules.iter().map(|name| format!("{prefix}{name}")));
        for requirement in module.required.iter().chain(&module.in_blocks) {
            let declared =
                module.required.iter().find(|declared| declared.name == requirement.name);
            let source =
                declared.and_then(|declared| declared.source.as_ref()).unwrap_or(&requirement.name);
            let constraint = requirement.version.clone();
            requirements.extend(
                constraint
                    .map(|constraint| VersionRequirement { source: source.clone(), constraint }),
            );
        }
    }
    Ok(requirements)
}

fn read_module(invocation: &Invocation, folder: &Path) -> Result<Requirements> {
    let all = file_names(folder)?;
    let mut names: Vec<&String> =
        all.iter().filter(|name| is_read(invocation, name, &all)).collect();
    names.sort_by_key(|name| is_override(name));
    let mut module = Requirements::default();
    for name in names {
        let path = folder.join(name);
        let parse =
            if name.ends_with(".json") { Requirements::of_json } else { Requirements::of_hcl };
        let read = || parse(strip_bom(&fs::read_to_string(&path)?));
        let file = read().with_context(|| format!("can't read {}", path.display()))?;
        if is_override(name) {
            module.required.retain(|old| file.required.iter().all(|new| new.name != old.name));
        }
        module.required.extend(file.required);
        module.in_blocks.extend(file.in_blocks);
        module.modules.extend(file.modules);
    }
    Ok(module)
}
