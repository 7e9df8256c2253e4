//! What an engine's command line says: which engine it is, where it works, and which files it reads.

use std::{
    env,
    ffi::OsString,
    path::{Path, PathBuf},
};

/// The commands that start providers in order to work on a configuration.
const WITH_PROVIDERS: [&str; 8] =
    ["validate", "plan", "apply", "destroy", "refresh", "import", "show", "test"];
/// The flags of those commands whose value may be the next word.
const WITH_VALUE: [&str; 17] = [
    "backup",
    "config",
    "deprecation",
    "exclude",
    "exclude-file",
    "generate-config-out",
    "invoke",
    "lock-timeout",
    "out",
    "parallelism",
    "replace",
    "state",
    "state-out",
    "target",
    "target-file",
    "var",
    "var-file",
];

/// The engines differ in the files that they read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EngineKind {
    OpenTofu,
    Terraform,
    /// A script or another tool, which may start either.
    Unknown,
}

impl EngineKind {
    /// Goes by the file's name, which often has a version in it, as in `terraform-1.15`.
    pub fn of(program: &Path) -> EngineKind {
        let name = program.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        if name.contains("tofu") {
            EngineKind::OpenTofu
        } else if name.contains("terraform") {
            EngineKind::Terraform
        } else {
            EngineKind::Unknown
        }
    }
}

/// An engine's command that the front takes part in.
pub struct Invocation {
    /// The engine.
    pub program: PathBuf,
    /// Which engine that is.
    pub engine: EngineKind,
    /// One of the commands that start providers.
    pub command: String,
    /// The engine's working folder, after `-chdir`.
    pub folder: PathBuf,
    /// The flags by their names, with those from `TF_CLI_ARGS`.
    flags: Vec<(String, String)>,
    operands: Vec<String>,
}

impl Invocation {
    /// `None` for a command that runs untouched.
    pub fn parse(program: &Path, arguments: &[OsString]) -> Option<Invocation> {
        let words: Vec<_> = arguments.iter().map(|word| word.to_string_lossy()).collect();
        let words: Vec<&str> = words.iter().map(|word| &**word).collect();
        let position = words.iter().position(|word| !word.starts_with('-'))?;
        let command = WITH_PROVIDERS.into_iter().find(|command| *command == words[position])?;
        let chdir = words[..position].iter().find_map(|word| word.strip_prefix("-chdir="));
        let mut invocation = Invocation {
            program: program.into(),
            engine: EngineKind::of(program),
            command: command.into(),
            folder: chdir.unwrap_or(".").into(),
            flags: Vec::new(),
            operands: Vec::new(),
        };
        for variable in ["TF_CLI_ARGS".into(), format!("TF_CLI_ARGS_{command}")] {
            let added = shlex::split(&env::var(variable).unwrap_or_default());
            invocation.read(added.iter().flatten().map(String::as_str));
        }
        invocation.read(words[position + 1..].iter().copied());
        Some(invocation)
    }

    fn read<'a>(&mut self, mut words: impl Iterator<Item = &'a str>) {
        while let Some(word) = words.next() {
            if !word.starts_with('-') {
                self.operands.push(word.into());
                continue;
            }
            let flag = word.trim_start_matches('-');
            let (name, value) = match flag.split_once('=') {
                Some(pair) => pair,
                // `show` takes -state and -config with no value.
                None if WITH_VALUE.contains(&flag) && self.command != "show" => {
                    (flag, words.next().unwrap_or_default())
                }
                None => (flag, ""),
            };
            self.flags.push((name.into(), value.into()));
        }
    }

    /// The last value of the flag `-name`.
    pub fn flag(&self, name: &str) -> Option<&str> {
        self.flags.iter().rfind(|flag| flag.0 == name).map(|flag| flag.1.as_str())
    }

    /// The flags that set variables.
    pub fn variable_flags(&self) -> impl Iterator<Item = String> {
        let flags = self.flags.iter().filter(|(name, _)| name == "var" || name == "var-file");
        flags.map(|(name, value)| format!("-{name}={value}"))
    }

    /// The saved plan, or for `show` also a state, that stands in for the folder's configuration.
    pub fn saved_file(&self) -> Option<PathBuf> {
        let named = self.operands.first().map(String::as_str).or(self.flag("plan"));
        named
            .filter(|_| matches!(&*self.command, "apply" | "show"))
            .map(|file| self.folder.join(file))
    }

    /// The folder that `init` fills.
    pub fn data_folder(&self) -> PathBuf {
        let chosen = env::var_os("TF_DATA_DIR").filter(|folder| !folder.is_empty());
        self.folder.join(chosen.unwrap_or_else(|| ".terraform".into()))
    }

    /// The file that a plan is to be saved in.
    pub fn plan_out(&self) -> Option<PathBuf> {
        let named = self.flag("out").filter(|file| self.command == "plan" && !file.is_empty());
        named.map(|file| self.folder.join(file))
    }
}
