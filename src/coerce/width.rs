//! The widths that a number can be given.

use std::{fmt, ops::RangeInclusive};

use crate::value::Number;

/// How a handler holds a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant is named for its width")]
pub enum Width {
    /// Any finite number, exactly.
    Exact,
    Int8,
    Int16,
    Int32,
    Int64,
    Uint8,
    Uint16,
    Uint32,
    Uint64,
    Float32,
    Float64,
}

impl Width {
    /// Every width, with its name in a type expression.
    pub const NAMES: [(Width, &str); 11] = [
        (Width::Exact, "number"),
        (Width::Int8, "int8"),
        (Width::Int16, "int16"),
        (Width::Int32, "int32"),
        (Width::Int64, "int64"),
        (Width::Uint8, "uint8"),
        (Width::Uint16, "uint16"),
        (Width::Uint32, "uint32"),
        (Width::Uint64, "uint64"),
        (Width::Float32, "float32"),
        (Width::Float64, "float64"),
    ];

    /// The width that a type expression calls `name`.
    #[cfg(feature = "harness")]
    pub fn named(name: &str) -> Option<Width> {
        Width::NAMES.iter().find(|entry| entry.1 == name).map(|entry| entry.0)
    }

    /// The range of an integer width.
    pub fn range(self) -> Option<RangeInclusive<i128>> {
        let signed = |bits: u32| -(1 << (bits - 1))..=(1 << (bits - 1)) - 1;
        let unsigned = |bits: u32| 0..=(1 << bits) - 1;
        Some(match self {
            Width::Int8 => signed(8),
            Width::Int16 => signed(16),
            Width::Int32 => signed(32),
            Width::Int64 => signed(64),
            Width::Uint8 => unsigned(8),
            Width::Uint16 => unsigned(16),
            Width::Uint32 => unsigned(32),
            Width::Uint64 => unsigned(64),
            Width::Exact | Width::Float32 | Width::Float64 => return None,
        })
    }

    /// Whether numbers of this width are rounded.
    pub fn is_float(self) -> bool {
        matches!(self, Width::Float32 | Width::Float64)
    }

    /// The number as a handler of this width holds it, unless it doesn't fit. Only floats round.
    pub fn narrow(self, number: &Number) -> Option<Number> {
        match (self, self.range()) {
            (_, Some(range)) => range.contains(&number.to_i128()?).then(|| number.clone()),
            (Width::Float32, _) => Number::from_f32(number.to_f32()),
            (Width::Float64, _) => Number::from_f64(number.to_f64()),
            _ => Some(number.clone()),
        }
    }

    /// Whether the number is in range.
    pub fn fits(self, number: &Number) -> bool {
        (self.is_float() && number.to_i64().is_some()) || self.narrow(number).is_some()
    }

    /// What to say after a value that doesn't fit.
    pub fn refusal(self) -> String {
        let remedy = match (self, self.range()) {
            (_, Some(range)) => format!("a whole number from {} to {}", range.start(), range.end()),
            (Width::Float32, _) => format!("a number from {:e} to {:e}", f32::MIN, f32::MAX),
            (Width::Float64, _) => format!("a number from {:e} to {:e}", f64::MIN, f64::MAX),
            _ => "a finite decimal number of at most 10,000 digits".into(),
        };
        format!("does not fit the type {self}; use {remedy}")
    }
}

impl fmt::Display for Width {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let entry = Width::NAMES.iter().find(|entry| entry.0 == *self);
        f.write_str(entry.map_or("number", |entry| entry.1))
    }
}
