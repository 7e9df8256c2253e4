//! The data sources `local_file` and `local_sensitive_file`.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use terrashim::{Context, DataRequest, DataSource, Model, Result};

use crate::content::{Checksums, Text, failed, known, to_text};

/// Reads a file.
#[derive(Model)]
pub struct FileData {
    /// The file to read. It must exist.
    filename: PathBuf,
    /// The content as text, with U+FFFD for bytes that are not UTF-8.
    content: Text,
    /// The content in base64.
    content_base64: Text,
    #[tf(flatten)]
    checksums: Checksums,
}

/// Reads a file, and hides its content.
#[derive(Model)]
pub struct SensitiveFileData {
    /// The file to read. It must exist.
    filename: PathBuf,
    /// The content as text, with U+FFFD for bytes that are not UTF-8.
    #[tf(sensitive)]
    content: Text,
    /// The content in base64.
    #[tf(sensitive)]
    content_base64: Text,
    #[tf(flatten)]
    checksums: Checksums,
}

async fn read(filename: PathBuf) -> Result<FileData> {
    let bytes = tokio::fs::read(&filename).await.map_err(failed("read", &filename, "filename"))?;
    Ok(FileData {
        filename,
        content: known(to_text(&bytes)),
        content_base64: known(BASE64_STANDARD.encode(&bytes)),
        checksums: Checksums::of(&bytes),
    })
}

pub struct FileReader;

impl DataSource for FileReader {
    type Model = FileData;

    async fn read(&self, _: &Context, req: DataRequest<FileData>) -> Result<FileData> {
        read(req.config.filename).await
    }
}

pub struct SensitiveFileReader;

impl DataSource for SensitiveFileReader {
    type Model = SensitiveFileData;

    async fn read(&self, _: &Context, req: DataRequest<Self::Model>) -> Result<Self::Model> {
        let FileData { filename, content, content_base64, checksums } =
            read(req.config.filename).await?;
        Ok(SensitiveFileData { filename, content, content_base64, checksums })
    }
}
