//! The resources `local_file` and `local_sensitive_file`.

use std::{
    io::ErrorKind,
    path::{Path, PathBuf},
};

use base64::{
    Engine, alphabet,
    engine::{GeneralPurpose, GeneralPurposeConfig},
};
use terrashim::{
    Context, CreateRequest, DeleteRequest, Dynamic, Error, ImportRequest, Model, Partial,
    ReadRequest, Resource, Result, Schema,
};
use tokio::{fs, io::AsyncWriteExt};

use crate::content::{Checksums, failed, id_of};

/// Three octal digits, or four with a leading zero.
const PERMISSION: &str = "^0?[0-7]{3}$";

/// The original accepts a last digit whose unused bits are not zero.
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);

/// Writes a file.
#[derive(Model)]
#[tf(exactly_one_of = ["content", "sensitive_content", "content_base64", "source"])]
pub struct File {
    /// The content as text.
    #[tf(replace)]
    content: Option<String>,
    /// The content as text, hidden in plans.
    #[tf(replace, sensitive, deprecated = "Use the `local_sensitive_file` resource instead")]
    sensitive_content: Option<String>,
    /// The content in base64.
    #[tf(replace)]
    content_base64: Option<String>,
    /// The file's mode in octal, before the umask.
    #[tf(replace, default = "0777", pattern = PERMISSION)]
    file_permission: String,
    /// The mode of the folders that are made for it, in octal, before the umask.
    #[tf(replace, default = "0777", pattern = PERMISSION)]
    directory_permission: String,
    #[tf(flatten)]
    target: Target,
}

/// Writes a file whose content is hidden in plans.
#[derive(Model)]
#[tf(exactly_one_of = ["content", "content_base64", "source"])]
pub struct SensitiveFile {
    /// The content as text.
    #[tf(replace, sensitive)]
    content: Option<String>,
    /// The content in base64.
    #[tf(replace, sensitive)]
    content_base64: Option<String>,
    /// The file's mode in octal, before the umask.
    #[tf(replace, default = "0700", pattern = PERMISSION)]
    file_permission: String,
    /// The mode of the folders that are made for it, in octal, before the umask.
    #[tf(replace, default = "0700", pattern = PERMISSION)]
    directory_permission: String,
    #[tf(flatten)]
    target: Target,
}

#[derive(Model)]
struct Target {
    /// The file to write. Missing folders are made, and a file that exists is overwritten.
    #[tf(replace)]
    filename: PathBuf,
    /// A file to copy the content from.
    #[tf(replace)]
    source: Option<PathBuf>,
    #[tf(flatten)]
    checksums: Checksums,
}

/// The handler of both resources, with the schema of one. `File` has every attribute of the other.
pub struct Files(pub Schema);

impl Resource for Files {
    type Model = Dynamic;

    fn schema(&self) -> Schema {
        self.0.clone()
    }

    /// What a result leaves out keeps its planned value, so the checksums are enough.
    async fn create(&self, _: &Context, req: CreateRequest<Dynamic>) -> Result<Dynamic> {
        let file: File = req.planned.to()?;
        let content = file.content().await?;
        file.write(&content).await?;
        Ok(Dynamic::new(Checksums::of(&content)))
    }

    /// A file whose content has changed counts as gone, so that it is written again.
    async fn read(&self, _: &Context, req: ReadRequest<Dynamic>) -> Result<Option<Dynamic>> {
        let filename: PathBuf = req.prior.get("filename")?;
        let content = match fs::read(&filename).await {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            other => other.map_err(failed("read", &filename, "filename"))?,
        };
        let is_unchanged = req.prior.get::<Option<String>>("id")? == Some(id_of(&content));
        is_unchanged.then(|| req.prior.to_model()).transpose()
    }

    async fn delete(&self, _: &Context, req: DeleteRequest<Dynamic>) -> Result<()> {
        let filename: PathBuf = req.prior.get("filename")?;
        match fs::remove_file(&filename).await {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            other => other.map_err(failed("remove", &filename, "filename")),
        }
    }

    async fn import(&self, _: &Context, _: ImportRequest<Dynamic>) -> Result<Partial<Dynamic>> {
        Err(Error::new("A file can't be imported").detail("Declare it; it is then overwritten."))
    }
}

impl File {
    async fn content(&self) -> Result<Vec<u8>> {
        if let Some(source) = &self.target.source {
            return fs::read(source).await.map_err(failed("read", source, "source"));
        }
        if let Some(encoded) = &self.content_base64 {
            // The decoder's own message would quote a part of what may be a secret.
            return BASE64.decode(encoded.replace(['\r', '\n'], "")).map_err(|_| {
                let remedy = "Give standard base64 with padding, as base64encode() writes it.";
                Error::new("The content is not base64").detail(remedy).at("content_base64")
            });
        }
        Ok(self.content.as_deref().or(self.sensitive_content.as_deref()).unwrap_or("").into())
    }

    async fn write(&self, content: &[u8]) -> Result<()> {
        let filename = &self.target.filename;
        let (mut folders, mut options) = (fs::DirBuilder::new(), fs::OpenOptions::new());
        #[cfg(unix)]
        {
            folders.mode(u32::from_str_radix(&self.directory_permission, 8)?);
            options.mode(u32::from_str_radix(&self.file_permission, 8)?);
        }
        let folder = filename.parent().unwrap_or(Path::new(""));
        folders.recursive(true).create(folder).await.map_err(failed("make", folder, "filename"))?;
        let written = async {
            let mut file = options.write(true).create(true).truncate(true).open(filename).await?;
            file.write_all(content).await?;
            file.flush().await
        };
        written.await.map_err(failed("write", filename, "filename"))
    }
}
