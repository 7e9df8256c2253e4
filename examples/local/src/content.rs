//! What the provider says about a file's bytes.

use std::{io, iter::repeat_n, path::Path};

use base64::prelude::{BASE64_STANDARD, Engine};
use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};
use terrashim::{Computed, Error, Model};

/// The original doesn't promise the engine that these are never null, so neither does this.
pub type Text = Computed<Option<String>>;

pub fn known(text: String) -> Text {
    Some(text).into()
}

#[derive(Model)]
pub struct Checksums {
    /// The same as `content_sha1`.
    id: Text,
    /// The content's MD5, in hexadecimal.
    content_md5: Text,
    /// The content's SHA-1, in hexadecimal.
    content_sha1: Text,
    /// The content's SHA-256, in hexadecimal.
    content_sha256: Text,
    /// The content's SHA-256, in base64.
    content_base64sha256: Text,
    /// The content's SHA-512, in hexadecimal.
    content_sha512: Text,
    /// The content's SHA-512, in base64.
    content_base64sha512: Text,
}

pub fn id_of(content: &[u8]) -> String {
    hex::encode(Sha1::digest(content))
}

impl Checksums {
    pub fn of(content: &[u8]) -> Checksums {
        let (id, sha256, sha512) =
            (id_of(content), Sha256::digest(content), Sha512::digest(content));
        Checksums {
            id: known(id.clone()),
            content_md5: known(hex::encode(Md5::digest(content))),
            content_sha1: known(id),
            content_sha256: known(hex::encode(sha256)),
            content_base64sha256: known(BASE64_STANDARD.encode(sha256)),
            content_sha512: known(hex::encode(sha512)),
            content_base64sha512: known(BASE64_STANDARD.encode(sha512)),
        }
    }
}

/// The original's state has one U+FFFD for each stray byte, where `from_utf8_lossy` has one for a run.
pub fn to_text(bytes: &[u8]) -> String {
    let chunks = bytes.utf8_chunks();
    chunks
        .flat_map(|chunk| {
            repeat_n(chunk.valid(), 1).chain(repeat_n("\u{fffd}", chunk.invalid().len()))
        })
        .collect()
}

/// The error for a file operation, pointing at the attribute that names the file.
pub fn failed(verb: &str, path: &Path, attribute: &str) -> impl FnOnce(io::Error) -> Error + use<> {
    let error = Error::new(format!("Cannot {verb} {}", path.display())).at(attribute);
    move |cause| error.detail(cause)
}
