//! The checksums by which engines know a provider's package.

use std::io::{self, BufRead, BufReader, Read};

use base64::{Engine, prelude::BASE64_STANDARD};
use ring::digest::{Context, Digest, SHA256};

/// A digest as text.
pub fn hex(digest: Digest) -> String {
    digest.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The SHA-256 of a file's content, as text.
pub fn sha256(content: impl Read) -> io::Result<String> {
    let (mut content, mut sum) =
        (BufReader::with_capacity(256 << 10, content), Context::new(&SHA256));
    while let piece @ [_, ..] = content.fill_buf()? {
        sum.update(piece);
        let length = piece.len();
        content.consume(length);
    }
    Ok(hex(sum.finish()))
}

/// The `h1:` checksum of a package, from each file's name and [`sha256`].
pub fn h1(mut files: Vec<(String, String)>) -> String {
    files.sort();
    let mut all = Context::new(&SHA256);
    for (name, sum) in files {
        all.update(format!("{sum}  {name}\n").as_bytes());
    }
    format!("h1:{}", BASE64_STANDARD.encode(all.finish()))
}
