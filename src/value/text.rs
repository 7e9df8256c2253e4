//! Strings: in the normal form that the engines give them, and without a byte-order mark.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use unicode_normalization::{UnicodeNormalization, is_nfc};

/// A string that is cheap to clone.
pub type Text = smol_str::SmolStr;

/// The characters that every engine since Terraform 1.0 has in its tables.
static KNOWN_TO_ENGINES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\p{Age=13.0}+").expect("the pattern is valid"));

/// `text` in Unicode NFC, which the engine gives every string and map key.
///
/// Newer characters stay as they are: to compose what the engine did not is an invalid plan.
pub fn normalize(text: &str) -> Text {
    if text.is_ascii() || is_nfc(text) {
        return text.into();
    }
    KNOWN_TO_ENGINES.replace_all(text, |run: &Captures| run[0].nfc().collect::<String>()).into()
}

/// The byte-order mark that some editors and shells put before UTF-8 text.
const MARK: &str = "\u{feff}";

/// `text` without a byte-order mark at its start.
pub fn strip_bom(text: &str) -> &str {
    text.trim_start_matches(MARK)
}

/// The same for bytes that are not yet known to be text.
pub fn strip_bom_bytes(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(MARK.as_bytes()).unwrap_or(bytes)
}
