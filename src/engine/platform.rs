//! Operating systems and processors, as engines name them.

use std::{env::consts, fmt, str::FromStr};

/// A platform such as `linux_amd64`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Platform(String);

impl Platform {
    /// The platform of this executable.
    pub fn current() -> Platform {
        let os = if consts::OS == "macos" { "darwin" } else { consts::OS };
        let arch = match consts::ARCH {
            "x86_64" => "amd64",
            "aarch64" => "arm64",
            "x86" => "386",
            other => other,
        };
        Platform(format!("{os}_{arch}"))
    }

    /// Its operating system and its processor.
    pub fn parts(&self) -> (&str, &str) {
        self.0.split_once('_').unwrap_or_default()
    }

    /// How an executable's name ends there.
    pub fn executable_suffix(&self) -> &'static str {
        if self.0.starts_with("windows_") { ".exe" } else { "" }
    }
}

impl FromStr for Platform {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Platform, &'static str> {
        let is_word = |word: &str| {
            !word.is_empty() && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit())
        };
        match text.split_once('_') {
            Some((os, arch)) if is_word(os) && is_word(arch) => Ok(Platform(text.into())),
            _ => Err("write OS_ARCH, such as linux_amd64, darwin_arm64 or windows_amd64"),
        }
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}
