//! The `Model` derive. Use it through the `terrashim` crate.
