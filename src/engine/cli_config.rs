//! The engines' CLI configuration. It is in the first version of HCL, or in JSON.

use std::{
    env,
    fmt::Write,
    fs,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use anyhow::{Context, Result};
use regex::Regex;

use super::EngineKind;
use crate::{
    manifest::files::read_text,
    value::{MAX_MESSAGE_BYTES, tree::Tree},
};

/// The variable that names the one file which an engine then reads.
pub const VARIABLE: &str = "TF_CLI_CONFIG_FILE";

/// All that an engine reads by itself, as the text of one file. It may hold credentials.
pub struct CliConfig(String);

impl CliConfig {
    /// The configuration of `engine`.
    pub fn of(engine: EngineKind) -> Result<CliConfig> {
        let mut whole = String::new();
        for path in files(engine).iter().filter(|path| path.exists()) {
            let text = read_text(path, MAX_MESSAGE_BYTES)?;
            // Engines tell JSON by its first character, whatever the file is called.
            if text.trim_start().starts_with('{') {
                let json = serde_json::from_str(&text)
                    .with_context(|| format!("{} is not valid JSON", path.display()))?;
                write_body(&json, &mut whole);
            } else {
                _ = writeln!(whole, "{text}");
            }
        }
        Ok(CliConfig(whole))
    }

    /// The text, with an override for `source` after users' own and before any other method.
    pub fn with_override(&self, source: &str, folder: &Path) -> String {
        let (source, folder) = (quote(source), quote(&folder.to_string_lossy()));
        let ours = format!("\n  dev_overrides {{\n    {source} = {folder}\n  }}\n");
        match self.overrides() {
            Some(Overrides { end, .. }) => format!("{}{ours}{}", &self.0[..end], &self.0[end..]),
            None => format!("{}provider_installation {{{ours}  direct {{}}\n}}\n", self.0),
        }
    }

    /// The overrides at the start of the block `provider_installation`, if there is that block.
    fn overrides(&self) -> Option<Overrides> {
        // A comment, or else a word: a brace, a name, or a string with any `${…}` that it holds.
        static WORD: LazyLock<Regex> = LazyLock::new(|| {
            let word = r#"[{}]|[\w.-]+|"(?:\\.|\$\{[^}]*\}|[^"\\])*""#;
            Regex::new(&format!(r"#.*|//.*|(?s:/\*.*?\*/)|({word})")).expect("it is a constant")
        });
        let words = WORD.captures_iter(&self.0).filter_map(|found| found.get(1));
        let mut words = words.map(|word| (word.end(), word.as_str().trim_matches('"')));
        words.find(|(_, word)| *word == "provider_installation")?;
        let (end, _) = words.next()?;
        let mut overrides = Overrides { sources: Vec::new(), end };
        while words.next().is_some_and(|(_, word)| word == "dev_overrides") {
            words.next();
            // Addresses and folders take turns, up to the closing brace.
            for (index, (end, word)) in words.by_ref().enumerate() {
                if word == "}" {
                    overrides.end = end;
                    break;
                }
                if index % 2 == 0 {
                    overrides.sources.push(word.into());
                }
            }
        }
        Some(overrides)
    }
}

struct Overrides {
    sources: Vec<String>,
    /// The offset at which one more can follow.
    end: usize,
}

/// The addresses, as users wrote them, for which `engine` has `dev_overrides`.
pub fn overridden_providers(engine: EngineKind) -> Result<Vec<String>> {
    Ok(CliConfig::of(engine)?.overrides().map(|overrides| overrides.sources).unwrap_or_default())
}

fn path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The folder of both engines' own files: `~/.terraform.d`.
pub fn engine_folder() -> Option<PathBuf> {
    if cfg!(windows) {
        Some(path_in("APPDATA")?.join("terraform.d"))
    } else {
        Some(path_in("HOME")?.join(".terraform.d"))
    }
}

/// The files that `engine` reads, in order: the one that a variable names, or else its usual ones.
fn files(engine: EngineKind) -> Vec<PathBuf> {
    if let Some(named) = path_in(VARIABLE).or_else(|| path_in("TERRAFORM_CONFIG")) {
        return vec![named];
    }
    let (home, tofu, terraform) = if cfg!(windows) {
        (path_in("APPDATA"), "tofu.rc", "terraform.rc")
    } else {
        (path_in("HOME"), ".tofurc", ".terraformrc")
    };
    let is_tofu = engine != EngineKind::Terraform;
    let xdg = path_in("XDG_CONFIG_HOME").filter(|_| is_tofu).map(|xdg| xdg.join("opentofu"));
    let main_files = [
        home.as_ref().filter(|_| is_tofu).map(|home| home.join(tofu)),
        home.map(|home| home.join(terraform)),
        xdg.as_ref().map(|xdg| xdg.join("tofurc")),
    ];
    let main = main_files.into_iter().flatten().find(|path| path.exists());

    let folder = engine_folder().filter(|folder| folder.exists()).or(xdg);
    let entries = folder.and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten();
    let mut others: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    others.retain(|path| {
        let name = path.to_string_lossy();
        name.ends_with(".tfrc") || name.ends_with(".tfrc.json")
    });
    others.sort();
    main.into_iter().chain(others).collect()
}

/// A string as the first version of HCL reads it, where `${` would hide the closing quote.
fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('$', "\\u0024")
}

/// Writes the members of a JSON object as HCL: objects as blocks, and the rest as keys.
fn write_body(object: &Tree, out: &mut String) {
    for (name, member) in object.members() {
        let blocks = match member {
            Tree::Object(_) => std::slice::from_ref(member),
            Tree::Array(items) if matches!(items.first(), Some(Tree::Object(_))) => items,
            _ => &[],
        };
        for block in blocks {
            _ = writeln!(out, "{} {{", quote(name));
            write_body(block, out);
            *out += "}\n";
        }
        if let Some(value) = literal(member).filter(|_| blocks.is_empty()) {
            _ = writeln!(out, "{} = {value}", quote(name));
        }
    }
}

fn literal(value: &Tree) -> Option<String> {
    match value {
        Tree::Null | Tree::Object(_) => None,
        Tree::Bool(flag) => Some(flag.to_string()),
        Tree::Number(number) => Some(number.to_string()),
        Tree::String(text) => Some(quote(text)),
        Tree::Array(items) => Some(crate::value::hcl::list(items.iter().filter_map(literal))),
    }
}
