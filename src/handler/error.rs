//! How a call fails.

use std::time::Duration;

use crate::value::Path;

/// Why a call failed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cause {
    /// The handler said so.
    #[default]
    Reported,
    /// The handler says that nothing was changed, and may say how long to wait.
    Retryable(Option<Duration>),
    /// The handler has no such method.
    NoSuchMethod,
    /// The handler never got the call.
    NotSent,
    /// The handler got the call and gave no usable answer, so what it did is unknown.
    NoAnswer,
}

/// A failed call. What exists now is told through `CallContext::report`.
#[derive(Clone, Debug, Default)]
pub struct HandlerError {
    /// Why.
    pub cause: Cause,
    /// One line.
    pub message: String,
    /// The rest.
    pub detail: String,
    /// The attribute, or a function's argument by index or name, that it is about.
    pub path: Path,
}

impl HandlerError {
    /// A failure about no attribute in particular.
    pub fn new(
        cause: Cause,
        message: impl Into<String>,
        detail: impl Into<String>,
    ) -> HandlerError {
        HandlerError {
            cause,
            message: message.into(),
            detail: detail.into(),
            path: Path::default(),
        }
    }
}
