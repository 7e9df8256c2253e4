//! Whether an executable is one for the platform that it is packed for.

use std::{fs, path::Path};

use anyhow::{Result, bail};
use object::{Architecture, BinaryFormat, FileKind, Object, ObjectKind};

use crate::{engine::Platform, manifest::files::cannot};

/// Refuses a file that can't start on `platform`, which only its users there would find out.
pub fn check_platform(path: &Path, platform: &Platform) -> Result<()> {
    let bytes = fs::read(path).map_err(cannot("read", path))?;
    let (os, arch) = platform.parts();
    let format = match os {
        "windows" => BinaryFormat::Pe,
        "darwin" => BinaryFormat::MachO,
        _ => BinaryFormat::Elf,
    };
    // A universal binary is for both kinds of Mac, and a script for any processor.
    let is_universal = matches!(FileKind::parse(&*bytes), Ok(FileKind::MachOFat32));
    if (is_universal && os == "darwin") || (bytes.starts_with(b"#!") && os != "windows") {
        return Ok(());
    }
    let found = match object::File::parse(&*bytes) {
        Ok(file) if file.kind() == ObjectKind::Relocatable => "is not linked".into(),
        Ok(file) if file.format() == format && arch_name(file.architecture()) == arch => {
            return Ok(());
        }
        Ok(file) => {
            format!("is for {} on {}", os_name(file.format()), arch_name(file.architecture()))
        }
        Err(_) => "is no executable for that system".into(),
    };
    bail!(
        "{} can't be packed for {platform}, since it {found}; give --binary a build for {platform}",
        path.display()
    )
}

fn os_name(format: BinaryFormat) -> &'static str {
    match format {
        BinaryFormat::Elf => "Linux or BSD",
        BinaryFormat::MachO => "macOS",
        _ => "Windows",
    }
}

/// As engines name it.
fn arch_name(architecture: Architecture) -> String {
    match architecture {
        Architecture::X86_64 => "amd64".into(),
        Architecture::Aarch64 => "arm64".into(),
        Architecture::I386 => "386".into(),
        Architecture::PowerPc64 => "ppc64le".into(),
        other => format!("{other:?}").to_lowercase(),
    }
}
