//! Remedies for a misspelt name.

/// The name that was meant, if one is close, or else all of them.
pub fn suggest<'a>(written: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    let written: String = written.chars().take(64).flat_map(char::to_lowercase).collect();
    let distances = known.clone().map(|name| (strsim::damerau_levenshtein(&written, name), name));
    match distances.min() {
        Some((distance, name)) if distance <= written.len().div_ceil(3) => {
            format!("did you mean {name}?")
        }
        Some(_) => format!("use one of {}", known.collect::<Vec<_>>().join(", ")),
        None => "remove it".into(),
    }
}
