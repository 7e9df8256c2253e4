//! The files that `install` and `package` ship.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Result, anyhow, bail};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use tempfile::NamedTempFile;
use walkdir::{DirEntry, WalkDir};

use super::{engine_files::is_plan_or_state, provider::Provider};
use crate::{
    engine::{PLUGIN_PREFIX, Platform},
    manifest::{self, Manifest, files::cannot, index},
};

/// Names that are never shipped: what engines write, in which users' values stand.
const STATE: &[&str] = &[
    "*.tfstate",
    "*.tfstate.*",
    "*.{tfplan,plan}",
    "{tfplan,plan.out,crash.log}",
    "{.terraform,terraform.d,.git,__pycache__}",
];
/// Names that are shipped only where `files` spells them out. Recordings are among them.
const PRIVATE: &[&str] = &[
    ".*",
    "*.{tfvars,tfvars.json,tfrc,env}",
    "*.jsonl",
    "*.{pem,key,p12,pfx,jks,keystore,gpg}",
    "id_{rsa,dsa,ecdsa,ed25519}",
    "{secret,secrets,credentials,token}",
    "{secret,secrets,credentials,token}.{json,yaml,yml,toml,ini,txt}",
];

/// What is shipped.
pub struct Contents {
    /// Each file's path, by its name in the package.
    pub files: BTreeMap<String, PathBuf>,
    /// The name of the plugin's own executable.
    pub plugin: String,
    /// What is left out as a hidden file, a plan, a state or a secret.
    pub withheld: Vec<String>,
    /// The other files that `files` leaves out.
    pub unlisted: Vec<String>,
    /// The index that `files` names, which lasts as long as this does.
    index: Option<NamedTempFile>,
}

fn globs<'a>(patterns: impl Iterator<Item = &'a str>, any_case: bool) -> Result<GlobSet> {
    let invalid = |error| anyhow!("files: {error}; fix it in {}", manifest::FILE_NAME);
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let mut glob = GlobBuilder::new(pattern);
        set.add(glob.literal_separator(true).case_insensitive(any_case).build().map_err(invalid)?);
    }
    set.build().map_err(invalid)
}

/// Whether `entry` is a provider's executable or archive, or a folder with one: earlier output.
fn is_shipped_already(entry: &DirEntry) -> bool {
    let is_ours = |name: &std::ffi::OsStr| name.to_string_lossy().starts_with(PLUGIN_PREFIX);
    let holds_ours = || {
        let mut inside = fs::read_dir(entry.path()).into_iter().flatten().flatten();
        inside.any(|inner| is_ours(&inner.file_name()))
    };
    is_ours(entry.file_name()) || (entry.file_type().is_dir() && holds_ours())
}

impl Contents {
    /// What `provider` needs in order to run, with `executable` as its plugin.
    pub fn of(provider: &Provider, executable: PathBuf, platform: &Platform) -> Result<Contents> {
        let (schema, suffix) = (provider.schema(), platform.executable_suffix());
        let plugin = format!("{PLUGIN_PREFIX}{}_v{}{suffix}", schema.name, schema.version);
        let files = BTreeMap::from([(plugin.clone(), executable)]);
        let mut contents =
            Contents { files, plugin, withheld: Vec::new(), unlisted: Vec::new(), index: None };
        if let Provider::Folder(manifest) = provider {
            contents.add_folder(manifest)?;
            contents.require_handler(manifest)?;
            contents.index = index::for_shipping(&manifest.folder)?;
            if let Some(index) = &contents.index {
                contents.files.insert(index::FILE_NAME.into(), index.path().into());
            }
        }
        Ok(contents)
    }

    fn add_folder(&mut self, manifest: &Manifest) -> Result<()> {
        let folder = &manifest.folder;
        let name_of = |path: &Path| {
            let steps = path.strip_prefix(folder).unwrap_or(path).iter();
            steps.map(|step| step.to_string_lossy()).collect::<Vec<_>>().join("/")
        };
        let module = format!("{}/", folder.display());
        let listed = manifest.files.iter().flatten().map(|pattern| {
            pattern.trim_start_matches(&module).trim_start_matches("./").trim_end_matches('/')
        });
        let listed: Vec<&str> = listed.collect();
        let wanted = globs(listed.iter().copied(), false)?;
        let state = globs(STATE.iter().copied(), true)?;
        let private = globs(PRIVATE.iter().copied(), true)?;
        // A folder that is listed stands for all that is in it.
        let matches = |name: &str| -> Vec<usize> {
            let places = Path::new(name).ancestors().filter(|place| *place != Path::new(""));
            places.flat_map(|place| wanted.matches(place)).collect()
        };
        let is_wanted = |name: &str| manifest.files.is_none() || !matches(name).is_empty();

        let mut is_used = vec![false; listed.len()];
        let mut walk =
            WalkDir::new(folder).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
        while let Some(entry) = walk.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let path = error.path().unwrap_or(folder).to_owned();
                    let is_hidden = path.file_name().is_some_and(|name| private.is_match(name));
                    if is_hidden || !is_wanted(&name_of(&path)) {
                        continue;
                    }
                    return Err(cannot("read", &path)(error));
                }
            };
            let (name, own_name) = (name_of(entry.path()), entry.file_name());
            let is_spelt_out =
                || listed.iter().any(|pattern| Path::new(pattern).starts_with(&name));
            let is_private =
                state.is_match(own_name) || (private.is_match(own_name) && !is_spelt_out());
            if is_private || is_shipped_already(&entry) {
                if entry.file_type().is_dir() {
                    walk.skip_current_dir();
                }
                if is_private {
                    self.withheld.push(name);
                }
                continue;
            }
            let is_override =
                manifest::OVERRIDE_FILES.contains(&&*name) && manifest.routes.api.is_some();
            let is_manifest = is_override
                || entry.depth() == 1 && (name == manifest::FILE_NAME || manifest::is_part(&name));
            let is_chosen = entry.file_type().is_file() && (is_manifest || is_wanted(&name));
            if is_chosen && is_plan_or_state(entry.path()).map_err(cannot("read", entry.path()))? {
                self.withheld.push(name);
            } else if is_chosen {
                matches(&name).into_iter().for_each(|index| is_used[index] = true);
                self.files.insert(name, entry.into_path());
            } else if entry.file_type().is_file() {
                self.unlisted.push(name);
            }
        }
        match is_used.iter().position(|is_used| !is_used) {
            Some(index) => Err(anyhow!(
                "files: {:?} matches nothing that can be shipped from {}; fix or remove it",
                listed[index],
                folder.display()
            )),
            None => Ok(()),
        }
    }

    /// Refuses contents that lack a file which the handler's command names.
    fn require_handler(&self, manifest: &Manifest) -> Result<()> {
        let is_relative = |word: &&String| {
            word.contains('.') && self.files.contains_key(word.trim_start_matches("./"))
        };
        if let Some(word) = manifest.commands().find(is_relative) {
            bail!(
                "the handler starts in the engine's working folder, where there will be no {word}; \
                 write \"${{path.module}}/{word}\" in its command"
            );
        }
        let mut absent = manifest
            .handler_files()
            .filter(|path| !self.files.values().any(|file| file.starts_with(path)));
        if let Some(path) = absent.next() {
            let remedy = "put it in the manifest's folder, and list it in files";
            bail!("the handler needs {}, which would not be shipped; {remedy}", path.display());
        }
        Ok(())
    }

    /// Whether the file called `name` is shipped with its execute bits set.
    pub fn is_executable(&self, name: &str) -> bool {
        #[cfg(unix)]
        if let Some(Ok(file)) = self.files.get(name).map(fs::metadata) {
            let mode = std::os::unix::fs::PermissionsExt::mode(&file.permissions());
            return name == self.plugin || mode & 0o100 != 0;
        }
        name == self.plugin
    }
}
