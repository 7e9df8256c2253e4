//! The byte-order mark that some editors and shells put before UTF-8 text.

const MARK: &str = "\u{feff}";

/// `text` without a byte-order mark at its start.
pub fn strip_bom(text: &str) -> &str {
    text.trim_start_matches(MARK)
}

/// The same for bytes that are not yet known to be text.
pub fn strip_bom_bytes(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(MARK.as_bytes()).unwrap_or(bytes)
}
