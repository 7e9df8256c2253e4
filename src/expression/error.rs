//! Where an expression stands, and what is wrong with it.

use std::fmt;

use crate::value::Text;

/// A place in a manifest.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Location {
    /// The file's name, as users know it.
    pub file: Text,
    /// Counted from 1.
    pub line: usize,
    /// In bytes, as the manifest's reader counts them.
    pub offset: usize,
}

impl Location {
    /// The place that is reached by reading `text` from here.
    pub(super) fn after(&self, text: &str) -> Location {
        let line = self.line + text.matches('\n').count();
        Location { file: self.file.clone(), line, offset: self.offset + text.len() }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// The ways in which an expression fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// It is not well formed.
    Syntax,
    /// It names a variable, function or attribute that doesn't exist.
    UnknownName,
    /// A value doesn't suit the operator or function that is given it.
    WrongValue,
    /// It nests too deeply, or builds too much.
    Limit,
}

/// A fault with its remedy. It shows no value, since an API's answer may hold a secret anywhere.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExpressionError {
    pub kind: ErrorKind,
    /// Where the part at fault starts.
    pub location: Location,
    pub message: String,
}

impl fmt::Display for ExpressionError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.location, self.message)
    }
}

impl std::error::Error for ExpressionError {}

/// An expression's text, and where that starts.
#[derive(Debug)]
pub struct Written {
    pub text: String,
    pub start: Location,
}

impl Written {
    pub fn location(&self, offset: usize) -> Location {
        self.start.after(self.text.get(..offset).unwrap_or(&self.text))
    }

    pub fn error(&self, kind: ErrorKind, at: usize, message: impl Into<String>) -> ExpressionError {
        ExpressionError { kind, location: self.location(at), message: message.into() }
    }
}
