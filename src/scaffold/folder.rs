//! A new provider that works as it stands.

use std::{
    fs::{self, File},
    io::Write,
    path::Path,
};

use anyhow::{Context, Result, ensure};
use heck::ToShoutySnakeCase;

use super::{
    address::{FIRST_VERSION, example_source, name_of},
    example,
    import::{Imported, import},
    typings::{Models, Typings, camel_case},
};
use crate::{
    engine::PLUGIN_PREFIX,
    manifest,
    manifest::files::cannot,
    schema::{Numbers, ProviderSchema},
    value::hcl::quote,
};

macro_rules! template {
    ($($file:literal),+) => { concat!($(include_str!(concat!("templates/", $file))),+) };
}

/// What a handler is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Language {
    /// Python 3.9 or newer, with only its standard library
    Python,
    /// Node 18 or newer, with only its standard library
    Node,
    /// A POSIX shell, with jq
    Shell,
    /// Rust, with the schema in its types
    Rust,
    /// No handler: the manifest says which requests a REST API takes
    Rest,
}

/// A handler that a manifest starts.
struct Script {
    program: &'static str,
    file: &'static str,
    /// The further keys of its `handler` block.
    options: &'static str,
    typings: Option<(Typings, Numbers)>,
    for_notes: &'static str,
    for_import: &'static str,
}

const PYTHON: Script = Script {
    program: if cfg!(windows) { "python" } else { "python3" },
    file: "handler.py",
    options: "",
    typings: Some((Typings::Python, Numbers::Exact)),
    for_notes: template!("notes.py.in", "loop.py.in"),
    for_import: template!("moved.py.in", "loop.py.in"),
};
const NODE: Script = Script {
    program: "node",
    file: "handler.mjs",
    options: "\n    int64_as_string = true # a JavaScript number holds only 53 bits\n",
    typings: Some((Typings::Node, Numbers::WideAsStrings)),
    for_notes: template!("notes.mjs.in", "loop.mjs.in"),
    for_import: template!("moved.mjs.in", "loop.mjs.in"),
};
const SHELL: Script = Script {
    program: "sh",
    file: "handler.sh",
    options: "\n    reuse           = false # one process for each call\n    \
        int64_as_string = true  # jq rounds large numbers\n",
    typings: None,
    for_notes: template!("notes.sh.in"),
    for_import: template!("moved.sh.in"),
};

/// The files of a new provider, not yet written.
pub struct Scaffold {
    name: String,
    /// Each file's name and text.
    pub files: Vec<(String, String)>,
    /// What an imported schema lost.
    pub warnings: Vec<String>,
    /// What to run in the folder, to see it work.
    pub first_run: String,
}

impl Scaffold {
    /// No files yet, for the provider called `name`.
    pub fn empty(name: &str) -> Scaffold {
        let first_run = "terrashim run -- tofu apply".into();
        Scaffold { name: name.into(), files: Vec::new(), warnings: Vec::new(), first_run }
    }

    /// A provider of notes, or of the schema in `schema_file`.
    pub fn new(folder: &Path, language: Language, schema_file: Option<&Path>) -> Result<Scaffold> {
        let name = name_of(folder)?;
        ensure!(
            language != Language::Rest || schema_file.is_none(),
            "a schema doesn't say which requests its API takes; leave out --from-schema, or choose \
             a language for a handler"
        );
        let imported = schema_file.map(|file| import(file, &name)).transpose()?;
        let (schema, warnings) =
            imported.map(|Imported { schema, warnings }| (schema, warnings)).unzip();
        let mut scaffold = Scaffold::empty(schema.as_ref().map_or(&name, |schema| &schema.name));
        scaffold.warnings = warnings.unwrap_or_default();
        match &schema {
            Some(schema) => {
                scaffold.files.push(("main.tf".into(), example::first_configuration(schema)))
            }
            None => scaffold.add("main.tf", template!("notes.tf"), &[]),
        }
        match language {
            Language::Python => scaffold.add_script(&PYTHON, schema)?,
            Language::Node => scaffold.add_script(&NODE, schema)?,
            Language::Shell => scaffold.add_script(&SHELL, schema)?,
            Language::Rust => scaffold.add_crate(schema),
            Language::Rest => scaffold.add_requests(),
        }
        Ok(scaffold)
    }

    fn fill(&self, template: &str, values: &[(&str, &str)]) -> String {
        let (camel, source) = (camel_case(&self.name), quote(&example_source(&self.name)));
        let usual = [
            ("name", &*self.name),
            ("Name", &camel),
            ("source", &source),
            ("version", FIRST_VERSION),
        ];
        let fill = |text: String, (key, value): &(&str, &str)| {
            text.replace(&format!("{{{{{key}}}}}"), value)
        };
        usual.iter().chain(values).fold(template.into(), fill)
    }

    /// Adds a file, with each `{{key}}` of `template` filled in.
    pub fn add(&mut self, file: &str, template: &str, values: &[(&str, &str)]) {
        self.files.push((file.into(), self.fill(template, values)));
    }

    fn add_script(&mut self, script: &Script, imported: Option<ProviderSchema>) -> Result<()> {
        let Script { program, file, options, .. } = script;
        let command = format!("[\"{program}\", \"${{path.module}}/{file}\"]");
        let ending = file.rsplit('.').next().unwrap_or_default();
        let files =
            format!("  files   = [\"**/*.{ending}\"] # what is shipped beside the manifest\n");
        let handler = format!("{files}\n  handler {{\n    command = {command}\n{options}  }}\n");
        let (text, code) = match imported {
            Some(schema) => (schema.describe_with(&handler), script.for_import),
            None => (self.fill(template!("notes.hcl"), &[("handler", &handler)]), script.for_notes),
        };
        let schema = manifest::parse_schema(&text)
            .context("the manifest would not pass `check`, so nothing was written")?;
        self.files.push((manifest::FILE_NAME.into(), text));
        self.add(file, code, &[]);
        let mut commands = String::new();
        if let Some((typings, numbers)) = script.typings {
            self.files.push((typings.file_name().into(), typings.generate(&schema, numbers)));
            let file = typings.file_name();
            commands += &format!("terrashim types              # renews {file} from the schema\n");
        }
        commands += "terrashim check              # checks the schema\n\
            terrashim test               # takes the handler through random lifecycles\n\
            terrashim run -- tofu apply  # or terraform; no init is needed\n\
            terrashim install            # lets a plain `tofu init` find the provider";
        let layout = format!("`provider.hcl` is its schema,\nand `{file}` does the work.");
        self.add_readme(&layout, &commands);
        self.add(".gitignore", template!("gitignore.in"), &[]);
        Ok(())
    }

    fn add_readme(&mut self, layout: &str, commands: &str) {
        let values = [("layout", layout), ("commands", commands)];
        self.add("README.md", template!("readme.md.in"), &values);
    }

    fn add_requests(&mut self) {
        let variable = self.name.to_shouty_snake_case();
        let values = [("NAME", &*variable)];
        self.add(manifest::FILE_NAME, template!("rest.hcl"), &values);
        self.add("stand_in_api.py", template!("stand_in_api.py.in"), &[]);
        self.add("README.md", template!("rest_readme.md.in"), &values);
        self.add(".gitignore", template!("gitignore.in"), &[]);
        self.first_run = format!("python3 stand_in_api.py &\n  {}", self.first_run);
    }

    fn add_crate(&mut self, imported: Option<ProviderSchema>) {
        self.add("Cargo.toml", template!("cargo.toml.in"), &[("dependency", &own_crate())]);
        let layout = match imported {
            Some(schema) => {
                let Models { module, registrations, warnings, .. } = Models::of(&schema);
                let address = quote(&schema.source);
                let values = [("address", &*address), ("registrations", &registrations)];
                self.add("src/main.rs", template!("moved.rs.in"), &values);
                self.add("src/stand_in.rs", template!("stand_in.rs.in"), &[]);
                self.files.push(("src/models.rs".into(), module));
                self.warnings.extend(warnings);
                "`src/models.rs` is its schema,\nand `src/main.rs` gives each type its handler."
            }
            None => {
                self.add("src/main.rs", template!("notes.rs.in"), &[]);
                "`src/main.rs` has its schema\nand does the work."
            }
        };
        let built = format!("--provider target/debug/{PLUGIN_PREFIX}{}", self.name);
        self.first_run = format!("cargo build\n  terrashim run {built} -- tofu apply");
        let commands = format!(
            "cargo build\nterrashim check {built}\nterrashim test {built}\n\
             terrashim run {built} -- tofu apply"
        );
        self.add_readme(layout, &commands);
        self.add(".gitignore", concat!(template!("gitignore.in"), "/target/\n"), &[]);
    }

    /// Writes every file, or none if one is there already or can't be written.
    pub fn write(&self, folder: &Path) -> Result<()> {
        let names = self.files.iter().map(|(name, _)| name.as_str());
        let taken: Vec<&str> =
            names.filter(|name| folder.join(name).symlink_metadata().is_ok()).collect();
        ensure!(
            taken.is_empty(),
            "{} has {} already, so nothing was written; choose another folder",
            folder.display(),
            taken.join(", ")
        );
        let mut made = Vec::new();
        let outcome = self.files.iter().try_for_each(|(name, text)| {
            let path = folder.join(name);
            let parent = path.parent().unwrap_or(folder);
            let missing: Vec<&Path> =
                parent.ancestors().take_while(|above| !above.exists()).collect();
            made.extend(missing.into_iter().rev().map(Path::to_owned));
            let file = fs::create_dir_all(parent).and_then(|()| File::create_new(&path));
            let mut file = file.map_err(cannot("write", &path))?;
            made.push(path.clone());
            file.write_all(text.as_bytes()).map_err(cannot("write", &path))
        });
        if outcome.is_err() {
            for path in made.iter().rev() {
                _ = fs::remove_file(path).or_else(|_| fs::remove_dir(path));
            }
        }
        outcome
    }
}

/// How a Rust provider depends on terrashim: on the source that this executable was built from.
fn own_crate() -> String {
    let source = Path::new(env!("CARGO_MANIFEST_DIR"));
    let version = concat!("version = \"", env!("CARGO_PKG_VERSION"), "\"");
    // A published package has no `derive` folder, and is found by its version alone.
    if !source.join("derive").is_dir() {
        return version.into();
    }
    format!("{version}, path = {}", serde_json::Value::from(source.to_string_lossy()))
}
