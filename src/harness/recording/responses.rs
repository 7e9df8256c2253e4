//! Which of a response's headers a recording keeps. Most differ each time, and nothing reads them.

use std::path::Path;

use anyhow::Result;

use crate::{
    backends::rest::RoundTrip,
    harness::fields::{field, with_field},
    manifest::source::Source,
    value::Value,
};

/// Those that terrashim reads itself.
const ALWAYS: [&str; 5] = ["content-type", "etag", "link", "location", "retry-after"];

/// The text of the manifest, which names any other header that it reads.
pub struct HeaderFilter(String);

impl HeaderFilter {
    /// The filter for the manifest in `folder`.
    pub fn of(folder: Option<&Path>) -> Result<HeaderFilter> {
        let mut text = String::new();
        for entry in folder.map(Path::read_dir).transpose()?.into_iter().flatten() {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "hcl") {
                text += &Source::read(&path)?.text;
            }
        }
        Ok(HeaderFilter(text))
    }

    /// Leaves the other headers out of `exchange`.
    pub fn apply(&self, exchange: &mut RoundTrip) {
        let Some(headers) = field(&exchange.response, "headers").fields() else { return };
        let is_read = |name: &str| {
            ALWAYS.contains(&name)
                || (exchange.is_login && name == "set-cookie")
                || [format!("headers.{name}"), format!("\"{name}\"")]
                    .iter()
                    .any(|form| self.0.contains(form))
        };
        let kept = headers.iter().filter(|(name, _)| is_read(name));
        let kept = Value::object(kept.map(|(name, value)| (name.clone(), value.clone())));
        exchange.response = with_field(
            &exchange.response,
            "headers",
            Some(kept).filter(|kept| !kept.children().is_empty()),
        );
    }
}
