//! The commands that take a provider from its scaffold to its release.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Result, bail};
use clap::{Args, Subcommand, ValueHint};

use super::{
    openapi::{self, ONLY_HELP, Synchronize},
    output::{counted, note, print, warn},
};
use crate::{
    engine::Platform,
    scaffold,
    scaffold::{Language, Scaffold, Typings},
    schema::Kind,
    ship,
    ship::{Provider, Shipment},
};

#[derive(Args)]
pub struct Location {
    /// The manifest's folder, or a provider executable built with terrashim
    #[arg(long, value_name = "PATH", default_value = ".")]
    provider: PathBuf,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write a provider that works as it stands
    #[command(after_help = "Examples:\n  terrashim new notes --lang python\n  \
        tofu providers schema -json > schema.json\n  \
        terrashim new random --lang node --from-schema schema.json\n  \
        terrashim new shop --from-openapi openapi.yaml --only 'order*'")]
    New {
        /// The folder to write, whose name is the provider's
        #[arg(value_name = "NAME", value_parser = new_folder)]
        folder: PathBuf,
        /// The handler's language
        #[arg(long, required_unless_present = "from_openapi")]
        lang: Option<Language>,
        /// Start from the output of `providers schema -json`, or a dump of an SDKv2 schema
        #[arg(long, value_name = "FILE")]
        from_schema: Option<PathBuf>,
        /// Generate a provider with no handler from an OpenAPI document, in JSON or YAML
        #[arg(long, value_name = "FILE", conflicts_with_all = ["lang", "from_schema"])]
        from_openapi: Option<PathBuf>,
        #[arg(long, value_name = "GLOB", help = ONLY_HELP, conflicts_with = "lang")]
        only: Vec<String>,
    },
    Sync(Synchronize),
    /// Check the manifest, and show every fault at its line
    #[command(after_help = "Example:\n  terrashim check --provider examples/ipam")]
    Check(Location),
    /// Renew the handler's generated types from the manifest
    #[command(after_help = "Examples:\n  terrashim types\n  terrashim types --check")]
    Types {
        #[command(flatten)]
        location: Location,
        /// The handler's language, where the folder doesn't tell it
        #[arg(long)]
        lang: Option<Typings>,
        /// Write nothing, and fail if the types are out of date
        #[arg(long)]
        check: bool,
    },
    /// Run an engine against the provider, with nothing to install and no init
    #[command(after_help = "Examples:\n  terrashim run -- tofu apply\n  \
        terrashim run --provider ../notes -- terraform plan")]
    Run {
        #[command(flatten)]
        location: Location,
        /// The engine and its arguments
        #[arg(required = true, trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
        command: Vec<OsString>,
    },
    /// Put the provider where a plain `tofu init` or `terraform init` finds it
    #[command(after_help = "Examples:\n  terrashim install\n  \
        terrashim install --to mirror && tofu init -plugin-dir=mirror")]
    Install {
        #[command(flatten)]
        location: Location,
        /// The mirror's root [default: ~/.terraform.d/plugins]
        #[arg(long, value_name = "DIR")]
        to: Option<PathBuf>,
    },
    /// Write a release: the archive, its checksums and the registry's manifest
    #[command(after_help = "Examples:\n  terrashim package --out dist\n  \
        terrashim package --out dist --platform darwin_arm64 --binary mac/terrashim\n  \
        terrashim package --out mirror --mirror && tofu init -plugin-dir=mirror")]
    Package(Package),
    /// Write the provider's pages for a registry
    #[command(after_help = "Example:\n  terrashim docs --out docs")]
    Docs {
        #[command(flatten)]
        location: Location,
        /// The folder to write them in
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
}

#[derive(Args)]
pub struct Package {
    #[command(flatten)]
    location: Location,
    /// The folder to write in
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Write under DIR/HOST/NAMESPACE/NAME, so that DIR is a file system mirror, or a network mirror if served
    #[arg(long)]
    mirror: bool,
    /// The platform to package for, such as darwin_arm64 [default: this one]
    #[arg(long, value_name = "OS_ARCH", requires = "binary")]
    platform: Option<Platform>,
    /// terrashim, or the Rust provider, as built for that platform
    #[arg(long, value_name = "FILE", requires = "platform")]
    binary: Option<PathBuf>,
    /// Have gpg sign this version's checksums with this key: its ID, fingerprint or address
    #[arg(long, value_name = "KEY")]
    sign: Option<String>,
}

fn new_folder(text: &str) -> Result<PathBuf> {
    scaffold::name_of(text.as_ref()).map(|_| text.into())
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        let result = match self {
            Command::New { folder, lang: Some(lang), from_schema, .. } => {
                new(&folder, lang, from_schema.as_deref())
            }
            Command::New { folder, from_openapi, only, .. } => {
                openapi::new(&folder, &from_openapi.unwrap_or_default(), &only)
            }
            Command::Sync(command) => command.run(),
            Command::Check(location) => location.load().map(|provider| check(&provider)),
            Command::Types { location, lang, check: only_check } => {
                types(&location, lang, only_check)
            }
            Command::Run { location, command } => {
                let status = ship::run(&location.provider, command[0].as_ref(), &command[1..]);
                return status.map(ExitCode::from);
            }
            Command::Install { location, to } => install(&location, to),
            Command::Package(package) => package.run(),
            Command::Docs { location, out } => location
                .load()
                .and_then(|provider| ship::write_docs(&provider, &out))
                .map(|pages| format!("Wrote {} in {}", counted(pages, "page"), out.display())),
        };
        print(&result?)
    }
}

impl Location {
    fn load(&self) -> Result<Provider> {
        Provider::load(&self.provider)
    }
}

fn new(folder: &Path, language: Language, schema_file: Option<&Path>) -> Result<String> {
    let scaffold = Scaffold::new(folder, language, schema_file)?;
    scaffold.write(folder)?;
    scaffold.warnings.iter().for_each(|warning| warn(warning));
    let files: Vec<&str> = scaffold.files.iter().map(|file| file.0.as_str()).collect();
    let (files, folder, first_run) = (files.join(", "), folder.display(), scaffold.first_run);
    Ok(format!("Wrote {files}.\nTry it:\n  cd {folder}\n  {first_run}"))
}

fn check(provider: &Provider) -> String {
    provider.warnings().iter().for_each(|warning| warn(warning));
    if let Provider::Folder(manifest) = provider
        && let Ok(count @ 1..) = crate::manifest::open_checks(&manifest.folder)
    {
        let places = counted(count, "place");
        note(&format!("{places} marked `# check:` and not yet settled in override.hcl"));
    }
    let schema = provider.schema();
    const NOUNS: [&str; 6] =
        ["resource", "data source", "ephemeral resource", "list", "action", "function"];
    let counts = Kind::ALL.iter().map(|kind| schema.types(*kind).len());
    let counts = counts.chain([schema.functions.len()]).zip(NOUNS);
    let counts = counts.filter(|(count, noun)| *count > 0 || *noun == NOUNS[0]);
    let counts: Vec<String> = counts.map(|(count, noun)| counted(count, noun)).collect();
    format!("{} {} is valid: {}", schema.source, schema.version, counts.join(", "))
}

fn types(location: &Location, language: Option<Typings>, check: bool) -> Result<String> {
    let Provider::Folder(manifest) = location.load()? else {
        bail!("a Rust provider's types are its schema; name a manifest's folder");
    };
    let typings = language.map_or_else(|| Typings::of(&manifest), Ok)?;
    let file = typings.file_name();
    match typings.is_current(&manifest)? {
        true => Ok(format!("{file} is up to date")),
        false if check => bail!(typings.stale()),
        false => typings.renew(&manifest).map(|()| format!("Wrote {file}")),
    }
}

fn install(location: &Location, root: Option<PathBuf>) -> Result<String> {
    let (provider, root) = (location.load()?, root.map_or_else(ship::default_mirror, Ok)?);
    let shipment = ship::install(&provider, &root)?;
    if !shipment.changed.is_empty() {
        warn(&format!(
            "this version was installed before, and differs in {}, so lock files will refuse it; \
             raise the version and run `init -upgrade`, or remove its entry from .terraform.lock.hcl",
            listing(&shipment.changed)
        ));
    }
    Ok(report(&shipment))
}

impl Package {
    fn run(self) -> Result<String> {
        let provider = self.location.load()?;
        let executable = self.binary.map_or_else(|| provider.executable(), Ok)?;
        let platform = self.platform.unwrap_or_else(Platform::current);
        let package = if self.mirror { ship::package_in_mirror } else { ship::package };
        let shipment = package(&provider, executable, &platform, &self.out, self.sign.as_deref())?;
        Ok(report(&shipment))
    }
}

fn listing<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    const MOST_SHOWN: usize = 20;
    let mut names = names.into_iter().map(String::as_str);
    let shown: Vec<&str> = names.by_ref().take(MOST_SHOWN).collect();
    shown.join(", ") + if names.next().is_some() { ", …" } else { "" }
}

fn report(shipment: &Shipment) -> String {
    shipment.warnings.iter().for_each(|warning| warn(warning));
    let (files, withheld) = (&shipment.contents.files, &shipment.contents.withheld);
    let mut lines: Vec<String> =
        shipment.written.iter().map(|path| format!("Wrote {}", path.display())).collect();
    let shipped = listing(files.keys());
    lines.push(format!("With {}: {shipped}", counted(files.len(), "file")));
    if !withheld.is_empty() {
        let withheld = listing(withheld);
        lines.push(format!("Left out as hidden, state or secret: {withheld}"));
    }
    if !shipment.contents.unlisted.is_empty() {
        lines.push(format!("Left out by `files`: {}", listing(&shipment.contents.unlisted)));
    }
    lines.join("\n")
}
