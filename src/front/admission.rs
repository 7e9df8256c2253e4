//! The checks that an engine makes of an installed provider, and skips for an attached one.

use anyhow::{Result, anyhow, ensure};
use prost::Message;

use super::{
    cache::Cache,
    checksum,
    processes::{Executable, Processes},
    schemas::Schemas,
};
use crate::engine::{
    address::names, invocation::Invocation, lock, lock::Locked, modules, modules::Demand,
    version::Constraint,
};

const KIND: &str = "schemas";

/// Decides, for one command, which providers the front may stand in for.
pub struct Admission<'a> {
    invocation: &'a Invocation,
    cache: Cache,
    demands: Result<Vec<Demand>>,
}

impl Admission<'_> {
    pub fn new(invocation: &Invocation, cache: Cache) -> Admission<'_> {
        // A saved plan has its own configuration, and the engine holds it to this very lock file.
        let is_saved = invocation.saved_file().is_some();
        let demands = if is_saved { Ok(Vec::new()) } else { modules::demands(invocation) };
        Admission { invocation, cache, demands }
    }

    /// The provider's schemas and the means to start it, or the doubt that rules it out.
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
        let demands = self.demands.as_ref().map_err(|error| anyhow!("{error:#}"))?;
        for Demand { constraint, .. } in
            demands.iter().filter(|demand| names(&demand.source, &locked.source))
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
