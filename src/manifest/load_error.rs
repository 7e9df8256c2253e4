//! Why a folder gives no provider.

use std::{fmt, io};

use crate::value::{ByteSize, MAX_MESSAGE_BYTES};

/// What stops a manifest from being loaded or served.
#[derive(Debug)]
pub enum LoadError {
    /// A file or the folder, by the name that users gave it, can't be read.
    Unreadable(String, io::Error),
    /// A file is past the limit on its size.
    TooLarge(String),
    /// Every fault in the text, each shown at its line.
    Invalid(Vec<String>),
    /// The schema is sound, but nothing would answer its calls.
    NoHandler,
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            LoadError::Unreadable(name, cause) => match cause.kind() {
                io::ErrorKind::NotFound => {
                    write!(f, "there is no {name}; write one, or start with `terrashim new`")
                }
                io::ErrorKind::InvalidData => write!(f, "{name} is not UTF-8; save it as UTF-8"),
                _ => write!(f, "can't read {name}: {cause}"),
            },
            LoadError::TooLarge(name) => {
                write!(f, "{name} is past the limit of {}; split it", ByteSize(MAX_MESSAGE_BYTES))
            }
            LoadError::Invalid(faults) => f.write_str(&faults.join("\n\n")),
            LoadError::NoHandler => f.write_str("the manifest has no handler block"),
        }
    }
}

impl std::error::Error for LoadError {}
