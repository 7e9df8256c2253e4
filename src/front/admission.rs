//! The checks that an engine makes of an installed provider, and skips for an attached one.

use anyhow::{Result, anyhow, ensure};
use prost::Message;

use super::{
    cache::Cache,
    checksum,
    processes::{Executable, Processes},
};
use crate::{
    client::schemas::Schemas,
    engine::{
        invocation::Invocation,
        lock::{self, Locked, names},
        modules::{self, VersionRequirement},
        version::Constraint,
    },
};

const KIND: &str = "schemas";

/// Decides, for one command, which providers the front may stand in for.
pub struct Admission<'a> {
    invocation: &'a Invocation,
    cache: Cache,
    requirements: Result<Vec<VersionRequirement>>,
}

impl Admission<'_> {
    pub fn new(invocation: &Invocation, cache: Cache) -> Admission<'_> {
        // A saved plan has its own configuration, and the engine holds it to this very lock file.
        let is_saved = invocation.saved_file().is_some();
        let requirements =
            if is_saved { Ok(Vec::new()) } else { modules::version_requirements(invocation) };
        Admission { invocation, cache, requirements }
    }

    /// The provider's schemas and the means to start it, or the reason that rules it out.
    pub async fn admit(&self, locked: &Locked) -> Result<(Schemas, Processes)> {
        self.check_version(locked)?;
        let package = locked.package(&self.invocation.data_folder());
        let checksum = checksum::verify(&package, &locked.hashes, &self.cache)?;
        let executable = Executable {
            source: locked.source.clone(),
            path: locked.executable(&package)?,
            folder: self.invocation.folder.clone(),
        };
        let cached = self.cache.get(KIND, &checksum).and_then(|file| Schemas::decode(file).ok());
        let (schemas, running) = match cached {
            Some(schemas) => (schemas, None),
            None => {
                let plugin = executable.start().await?;
                let schemas = Schemas::ask(&plugin).await?;
                self.cache.put(KIND, &checksum, &schemas.encode_to_vec());
                (schemas, Some(plugin))
            }
        };
        let processes = Processes::new(executable, &schemas, running);
        Ok((schemas, processes))
    }

    fn check_version(&self, locked: &Locked) -> Result<()> {
        let requirements = self.requirements.as_ref().map_err(|error| anyhow!("{error:#}"))?;
        for VersionRequirement { constraint, .. } in
            requirements.iter().filter(|required| names(&required.source, &locked.source))
        {
            ensure!(
                constraint.parse::<Constraint>()?.allows(&locked.version),
                "{} has version {}, and the configuration asks for {constraint:?}; run init -upgrade",
                lock::FILE_NAME,
                locked.version
            );
        }
        Ok(())
    }
}
