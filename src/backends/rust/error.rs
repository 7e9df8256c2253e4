//! What a typed handler fails with.

use std::{fmt, time::Duration};

use crate::{
    handler::{Cause, HandlerError},
    value::{self, Step},
};

/// The result of a handler.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, which the user reads as a diagnostic.
///
/// `?` converts any [`std::error::Error`], and puts its sources in the detail.
///
/// ```
/// use terrashim::Error;
///
/// let error = Error::new("The name is taken").detail("Choose another.").at("name");
/// assert_eq!(error.to_string(), "The name is taken: Choose another.");
/// ```
pub struct Error(Box<Inner>);

struct Inner {
    failure: HandlerError,
    origin: Origin,
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Handler,
    /// A value doesn't suit its Rust type. The message reads on from the path.
    Mismatch,
    /// The same, because the value isn't known yet.
    Unknown,
}

impl Error {
    /// An error with a message of one line.
    pub fn new(message: impl fmt::Display) -> Error {
        let failure = HandlerError::new(Cause::Reported, message.to_string(), "");
        Error(Box::new(Inner { failure, origin: Origin::Handler }))
    }

    /// Adds the explanation that follows the message.
    #[must_use]
    pub fn detail(mut self, detail: impl fmt::Display) -> Error {
        self.0.failure.detail = detail.to_string();
        self
    }

    /// Names the attribute, or the function's parameter, that the engine should point at.
    #[must_use]
    pub fn at(mut self, path: impl Into<Path>) -> Error {
        self.0.failure.path = path.into().0;
        self
    }

    /// Promises that nothing was changed, so that the call is tried again until its timeout.
    #[must_use]
    pub fn retryable(self) -> Error {
        self.caused_by(Cause::Retryable(None))
    }

    /// As [`retryable`](Self::retryable), with the wait that the service asked for.
    #[must_use]
    pub fn retry_after(self, wait: Duration) -> Error {
        self.caused_by(Cause::Retryable(Some(wait)))
    }

    fn caused_by(mut self, cause: Cause) -> Error {
        self.0.failure.cause = cause;
        self
    }

    pub(super) fn no_such_method() -> Error {
        Error::new("The handler has no such method").caused_by(Cause::NoSuchMethod)
    }

    /// `value` is not `due`. The value is left out, since only the schema knows if it is secret.
    pub(super) fn mismatch(value: &value::Value, due: impl fmt::Display) -> Error {
        let (origin, problem) = if value.is_unknown() {
            (Origin::Unknown, "is not known yet; ask is_unknown before reading it".into())
        } else if value.is_null() {
            (Origin::Mismatch, format!("is null, where the handler needs {due}"))
        } else {
            (Origin::Mismatch, format!("is not {due}, which the handler needs"))
        };
        let mut error = Error::new(problem);
        error.0.origin = origin;
        error
    }

    pub(super) fn under(mut self, step: Step) -> Error {
        self.0.failure.path = std::mem::take(&mut self.0.failure.path).under(step);
        self
    }

    pub(super) fn is_about_unknown(&self) -> bool {
        self.0.origin == Origin::Unknown
    }

    fn message(&self) -> String {
        let HandlerError { message, path, .. } = &self.0.failure;
        match self.0.origin {
            Origin::Handler => message.clone(),
            _ if path.is_root() => format!("The value {message}"),
            _ => format!("{path} {message}"),
        }
    }

    pub(super) fn into_failure(self) -> HandlerError {
        HandlerError { message: self.message(), ..self.0.failure }
    }
}

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Error {
        let sources = std::iter::successors(error.source(), |source| (*source).source());
        let sources: Vec<_> = sources.map(ToString::to_string).collect();
        Error::new(&error).detail(sources.join(": "))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0.failure.detail.as_str() {
            "" => f.write_str(&self.message()),
            detail => write!(f, "{}: {detail}", self.message()),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A place in an object. A name converts to one, and so does an index.
///
/// ```
/// let path = terrashim::Path::from("rules").join(2).join("port");
/// assert_eq!(path.to_string(), "rules[2].port");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Path(pub(super) value::Path);

impl Path {
    /// Goes further in, by an attribute's name, a map's key or a list's index.
    #[must_use]
    pub fn join(self, rest: impl Into<Path>) -> Path {
        Path(self.0.steps().iter().chain(rest.into().0.steps()).cloned().collect())
    }
}

impl From<&str> for Path {
    fn from(name: &str) -> Path {
        Path(value::Path::attribute(value::normalize(name)))
    }
}

impl From<usize> for Path {
    fn from(index: usize) -> Path {
        Path([Step::Index(index)].into_iter().collect())
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}
