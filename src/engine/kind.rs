//! Which engine a program is.

use std::path::Path;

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
