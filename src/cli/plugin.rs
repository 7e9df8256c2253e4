//! The executable as the plugin for a manifest.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use crate::{
    engine::PLUGIN_PREFIX,
    manifest::{FILE_NAME, FOLDER_VARIABLE, LoadError, Manifest, POINTER_NAME, index},
    pipeline::Pipeline,
    protocol::handshake::COOKIE,
};

/// The provider in `folder`. An engine, which starts it often, gets it from its index if it has one.
pub fn pipeline(folder: &Path) -> Result<Pipeline, LoadError> {
    let from_index = || {
        let [started_as] = <[_; 1]>::try_from(Vec::from_iter(env::args_os())).ok()?;
        let index = Path::new(&started_as).with_file_name(index::FILE_NAME);
        index::pipeline(&index, folder).ok()
    };
    from_index().map_or_else(|| Manifest::load(folder)?.into_pipeline(), Ok)
}

/// The folder of the manifest to serve, unless this process is the command line.
pub fn manifest_folder() -> Option<PathBuf> {
    let mut arguments = env::args_os();
    let started_as = PathBuf::from(arguments.next()?);
    if !started_as.file_name()?.to_string_lossy().starts_with(PLUGIN_PREFIX) {
        let is_launch = arguments.next().is_none() && env::var_os(COOKIE.0).is_some();
        return env::var_os(FOLDER_VARIABLE).filter(|_| is_launch).map(PathBuf::from);
    }
    // Beside a link comes before beside its target. A name found on PATH tells no folder.
    let executables = [started_as, env::current_exe().unwrap_or_default()];
    let folders = executables.iter().filter_map(|path| path.parent());
    let mut folders = folders.filter(|folder| *folder != Path::new(""));
    let served = folders.clone().find_map(|folder| match folder.join(FILE_NAME).exists() {
        true => Some(folder.into()),
        false => fs::read_to_string(folder.join(POINTER_NAME)).ok().map(PathBuf::from),
    });
    served.or_else(|| folders.next().map(PathBuf::from))
}
