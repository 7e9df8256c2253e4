//! A provider in a local mirror, or as the files of a release.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Write as _,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, bail, ensure};
use walkdir::WalkDir;
use zip::{DateTime, ZipArchive, ZipWriter, write::SimpleFileOptions};

use super::{
    binary::check_platform,
    compatibility::check_against,
    contents::Contents,
    mirror::{Release, write_lists},
    provider::Provider,
};
use crate::{
    engine::{PLUGIN_PREFIX, Platform, checksum::sha256, cli_config::engine_folder},
    manifest::{
        files::{cannot, write_file},
        index,
    },
};

const REGISTRY_MANIFEST: &str = "{\"version\":1,\"metadata\":{\"protocol_versions\":[\"6.0\"]}}\n";

/// What `install` or `package` did.
pub struct Shipment {
    /// The installed folder, or the release's files.
    pub written: Vec<PathBuf>,
    /// The files in which it differs from an earlier installation of the same version.
    pub changed: Vec<String>,
    /// What the publisher should know.
    pub warnings: Vec<String>,
    /// What is in it.
    pub contents: Contents,
}

/// The folder that both engines search when they are given no other.
pub fn default_mirror() -> Result<PathBuf> {
    let folder = engine_folder().context("there is no home folder; name a folder with --to")?;
    Ok(folder.join("plugins"))
}

/// The folder for `provider` in the mirror at `root`. Engines keep addresses in lower case.
fn place_in_mirror(provider: &Provider, root: &Path) -> PathBuf {
    root.join(provider.schema().source.to_lowercase())
}

/// Puts `provider`, unpacked, in the mirror at `root`.
pub fn install(provider: &Provider, root: &Path) -> Result<Shipment> {
    let platform = Platform::current();
    let contents = Contents::of(provider, provider.executable()?, &platform)?;
    let (schema, place) = (provider.schema(), place_in_mirror(provider, root));
    let mut earlier = Release::unpacked(&place);
    earlier.extend(Release::packed(&place, &schema.name));
    let warnings = Vec::from_iter(check_against(schema, earlier)?);
    let (target, changed) = unpack(provider, &contents, &platform, root)?;
    Ok(Shipment { written: vec![target], changed, warnings, contents })
}

/// Copies `contents` into the mirror at `root`. It gives their folder, and the files that changed there.
fn unpack(
    provider: &Provider,
    contents: &Contents,
    platform: &Platform,
    root: &Path,
) -> Result<(PathBuf, Vec<String>)> {
    let version = place_in_mirror(provider, root).join(&provider.schema().version);
    fs::create_dir_all(&version).map_err(cannot("create", &version))?;

    // An engine never sees half a provider, and a running one keeps its files.
    let staging = tempfile::tempdir_in(&version).map_err(cannot("write in", &version))?;
    let (new, old) = (staging.path().join("new"), staging.path().join("old"));
    for (name, from) in &contents.files {
        let to = new.join(name);
        let folder = to.parent().unwrap_or(&new);
        fs::create_dir_all(folder)
            .and_then(|()| fs::copy(from, &to))
            .map_err(cannot("copy", from))?;
        // A binary for another platform may have lost its mode on the way here.
        #[cfg(unix)]
        if *name == contents.plugin {
            let mode = std::os::unix::fs::PermissionsExt::from_mode(0o755);
            fs::set_permissions(&to, mode).map_err(cannot("write", &to))?;
        }
    }
    let target = version.join(platform.to_string());
    let was_installed = fs::rename(&target, &old).is_ok();
    fs::rename(new, &target).map_err(cannot("replace", &target))?;
    let changed = if was_installed { differing_files(&old, &target) } else { Vec::new() };
    Ok((target, changed))
}

fn differing_files(old: &Path, new: &Path) -> Vec<String> {
    let names = [old, new].into_iter().flat_map(|root| {
        let files = WalkDir::new(root).into_iter().flatten().filter(|e| e.file_type().is_file());
        files.filter_map(move |file| Some(file.path().strip_prefix(root).ok()?.to_owned()))
    });
    let differs = |name: &PathBuf| fs::read(old.join(name)).ok() != fs::read(new.join(name)).ok();
    BTreeSet::from_iter(names)
        .into_iter()
        .filter(differs)
        .map(|name| name.display().to_string())
        .collect()
}

/// Writes the archive for `platform`, the registry's manifest, and the checksums of the release,
/// which gpg signs if there is a `key`.
pub fn package(
    provider: &Provider,
    executable: PathBuf,
    platform: &Platform,
    out: &Path,
    key: Option<&str>,
) -> Result<Shipment> {
    check_platform(&executable, platform)?;
    let contents = Contents::of(provider, executable, platform)?;
    let schema = provider.schema();
    let (bytes, mut releases) = (zip(&contents)?, Release::packed(out, &schema.name));
    for release in releases.iter().filter(|release| release.version.to_string() == schema.version) {
        refuse_other_bytes(release, &bytes, platform)?;
    }
    releases.extend(Release::unpacked(out));
    let mut warnings = Vec::from_iter(check_against(schema, releases)?);
    let stem = format!("{PLUGIN_PREFIX}{}_{}_", schema.name, schema.version);
    let named = |ending: &str| out.join(format!("{stem}{ending}"));
    let (archive, manifest, sums) =
        (named(&format!("{platform}.zip")), named("manifest.json"), named("SHA256SUMS"));
    write_file(&archive, &bytes)?;
    write_file(&manifest, REGISTRY_MANIFEST.as_bytes())?;
    let lines = checksums(out, &stem).map_err(cannot("read", out))?;
    let signature = named("SHA256SUMS.sig");
    let is_outdated = signature.exists() && fs::read_to_string(&sums).ok().as_ref() != Some(&lines);
    if is_outdated {
        fs::remove_file(&signature).map_err(cannot("remove", &signature))?;
    }
    write_file(&sums, lines.as_bytes())?;

    let mut written = vec![archive, manifest, sums.clone()];
    if let Some(key) = key {
        sign(&sums, key, &signature)?;
        written.push(signature);
    } else if is_outdated {
        warnings.push(format!(
            "the checksums have changed, so {} was removed; run this again with --sign",
            signature.display()
        ));
    }
    Ok(Shipment { written, changed: Vec::new(), warnings, contents })
}

/// Refuses an `archive` for `platform` that contradicts an earlier `release` of the same version.
fn refuse_other_bytes(release: &Release, archive: &[u8], platform: &Platform) -> Result<()> {
    let (path, remedy) =
        (release.path.display(), "raise the version, or remove that file if nobody has it yet");
    if release.platform == *platform {
        let is_same = fs::read(&release.path).map_err(cannot("read", &release.path))? == archive;
        ensure!(
            is_same,
            "{path} has other bytes, and lock files would refuse the new ones; {remedy}"
        );
        return Ok(());
    }
    let old = portable_files(release.open()?)?;
    let new = portable_files(ZipArchive::new(io::Cursor::new(archive))?)?;
    if let Some(name) = old.keys().chain(new.keys()).find(|name| old.get(*name) != new.get(*name)) {
        bail!("{path} is the same version, but differs in {name}; {remedy}");
    }
    Ok(())
}

/// The checksum of each file that is the same on every platform.
fn portable_files(
    mut archive: ZipArchive<impl io::Read + io::Seek>,
) -> Result<BTreeMap<String, u32>> {
    let mut files = BTreeMap::new();
    for position in 0..archive.len() {
        let file = archive.by_index_raw(position)?;
        if !file.name().starts_with(PLUGIN_PREFIX) && file.name() != index::FILE_NAME {
            files.insert(file.name().to_owned(), file.crc32());
        }
    }
    Ok(files)
}

/// Has gpg write the detached, binary signature that registries take. It may ask for a passphrase.
fn sign(file: &Path, key: &str, signature: &Path) -> Result<()> {
    let mut gpg = Command::new("gpg");
    gpg.args(["--yes", "--no-armor", "--detach-sign", "--local-user", key, "--output"]);
    let status = gpg.arg(signature).arg("--").arg(file).status();
    ensure!(
        status.context("can't run gpg; install GnuPG, or leave out --sign")?.success(),
        "gpg could not sign {} with the key {key:?}; `gpg --list-secret-keys` shows those it has",
        file.display()
    );
    Ok(())
}

/// Writes a release into the mirror at `root`.
pub fn package_in_mirror(
    provider: &Provider,
    executable: PathBuf,
    platform: &Platform,
    root: &Path,
    key: Option<&str>,
) -> Result<Shipment> {
    let out = place_in_mirror(provider, root);
    let mut shipment = package(provider, executable, platform, &out, key)?;
    let index = write_lists(&out, &provider.schema().name, &shipment.written[0])?;
    shipment.written.push(index);
    // Engines read an archive's name in lower case, and so take it for another version.
    if provider.schema().version.contains(char::is_uppercase) {
        let (folder, _) = unpack(provider, &shipment.contents, platform, root)?;
        shipment.written.push(folder);
    }
    Ok(shipment)
}

/// The archive. It has no times, owners or order of the file system's, so it is always the same.
fn zip(contents: &Contents) -> Result<Vec<u8>> {
    let mut archive = ZipWriter::new(io::Cursor::new(Vec::new()));
    for (name, path) in &contents.files {
        let options = SimpleFileOptions::default()
            .last_modified_time(DateTime::default())
            .unix_permissions(if contents.is_executable(name) { 0o755 } else { 0o644 });
        archive.start_file(name, options).map_err(cannot("pack", path))?;
        let copied = File::open(path).and_then(|mut file| io::copy(&mut file, &mut archive));
        copied.map_err(cannot("pack", path))?;
    }
    Ok(archive.finish().context("can't pack")?.into_inner())
}

/// A line for the manifest and for each platform's archive, those of earlier runs too.
fn checksums(folder: &Path, stem: &str) -> io::Result<String> {
    let names = fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into()));
    let mut names: Vec<String> = names.collect::<io::Result<_>>()?;
    names.retain(|name| {
        name.strip_prefix(stem).is_some_and(|end| end.ends_with(".zip") || end == "manifest.json")
    });
    names.sort();
    let mut lines = String::new();
    for name in names {
        _ = writeln!(lines, "{}  {name}", sha256(File::open(folder.join(&name))?)?);
    }
    Ok(lines)
}
