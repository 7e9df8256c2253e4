//! Exact decimal numbers.

use std::{cmp::Ordering, fmt, hash, str::FromStr, sync::Arc};

use bigdecimal::{BigDecimal, ToPrimitive, Zero, num_bigint::BigInt};

/// The most digits that a number may have when it is written out in full.
const MAX_DIGITS: i64 = 10_000;
/// The engines hold a number as a binary float of this many bits.
const ENGINE_BITS: i64 = 512;
/// Those bits hold every number of this many significant digits, and some that have a few more.
const ENGINE_DIGITS: u64 = 153;

/// A finite decimal number, held exactly.
#[derive(Clone, Debug)]
pub struct Number(Repr);

/// Each number has one form: `Big` is normalised, and never holds what `Small` can.
#[derive(Clone, Debug)]
enum Repr {
    Small(i64),
    Big(Arc<BigDecimal>),
}

/// Why a text is not a number. It reads on from the text.
type NumberError = &'static str;

const NO_DECIMAL: NumberError = "is not a finite decimal number";
const TOO_LONG: NumberError = "is past the limit of 10,000 digits, written out in full";

impl Number {
    fn from_decimal(decimal: &BigDecimal) -> Result<Number, NumberError> {
        let decimal = decimal.normalized();
        let (digits, scale) = (decimal.digits() as i64, decimal.fractional_digit_count());
        if digits.max(scale).max(digits - scale) > MAX_DIGITS {
            return Err(TOO_LONG);
        }
        let small = (scale <= 0 && digits - scale <= 19).then(|| decimal.to_i64()).flatten();
        Ok(Number(small.map_or_else(|| Repr::Big(Arc::new(decimal)), Repr::Small)))
    }

    fn decimal(&self) -> BigDecimal {
        match &self.0 {
            Repr::Small(small) => (*small).into(),
            Repr::Big(big) => (**big).clone(),
        }
    }

    /// The shortest decimal that reads back as `float`, unless that is NaN or infinite.
    pub fn from_f64(float: f64) -> Option<Number> {
        format!("{float:e}").parse().ok()
    }

    /// The number that an engine means by `float`: a whole one exactly, and else the shortest.
    pub fn from_engine_float(float: f64) -> Option<Number> {
        if float.fract() == 0.0 {
            format!("{float:.0}").parse().ok()
        } else {
            Number::from_f64(float)
        }
    }

    /// Whether an engine that is given this number stores these very digits.
    pub fn survives_the_engine(&self) -> bool {
        let Repr::Big(exact) = &self.0 else { return true };
        let digits = exact.digits();
        if digits <= ENGINE_DIGITS {
            return true;
        }
        // It stores the shortest decimal that reads back as its float.
        let size = exact.abs();
        let held = nearest_engine_float(&size);
        let cut_to = |digits: u64| held.with_prec(digits);
        cut_to(digits) == size && nearest_engine_float(&cut_to(digits - 1)) != held
    }

    /// The shortest decimal that reads back as `float` at 32 bits.
    pub fn from_f32(float: f32) -> Option<Number> {
        format!("{float:e}").parse().ok()
    }

    /// The number, if it is whole and fits.
    pub fn to_i64(&self) -> Option<i64> {
        match self.0 {
            Repr::Small(small) => Some(small),
            Repr::Big(_) => None,
        }
    }

    /// The number, if it is whole and fits.
    pub fn to_i128(&self) -> Option<i128> {
        match &self.0 {
            Repr::Small(small) => Some((*small).into()),
            Repr::Big(big) if (-39..=0).contains(&big.fractional_digit_count()) => big.to_i128(),
            Repr::Big(_) => None,
        }
    }

    /// Whether the number has no fraction.
    pub fn is_whole(&self) -> bool {
        !matches!(&self.0, Repr::Big(big) if big.fractional_digit_count() > 0)
    }

    /// The nearest float, which is infinite if the number is out of range.
    pub fn to_f64(&self) -> f64 {
        match &self.0 {
            Repr::Small(small) => *small as f64,
            Repr::Big(_) => self.to_string().parse().unwrap_or(f64::INFINITY),
        }
    }

    /// The nearest 32-bit float, which is infinite if the number is out of range.
    pub fn to_f32(&self) -> f32 {
        self.to_string().parse().unwrap_or(f32::INFINITY)
    }
}

/// The exact value of the float of [`ENGINE_BITS`] that is nearest to a positive `decimal`.
fn nearest_engine_float(decimal: &BigDecimal) -> BigDecimal {
    let (digits, scale) = decimal.as_bigint_and_exponent();
    let ten_to = |power: i64| BigInt::from(10).pow(power.max(0) as u32);
    let (numerator, denominator) = (digits * ten_to(-scale), ten_to(scale));
    // Scaled so that the whole quotient has more bits than are kept.
    let shift = (ENGINE_BITS + 2 + denominator.bits() as i64 - numerator.bits() as i64).max(0);
    let quotient = (numerator << shift) / denominator;
    let dropped = quotient.bits() as i64 - ENGINE_BITS;
    let rounded = ((quotient >> (dropped - 1)) + 1) >> 1;
    times_power_of_two(rounded, 0, dropped - shift)
}

/// `digits`, of which `scale` follow the point, times two to the `exponent`.
fn times_power_of_two(digits: BigInt, scale: i64, exponent: i64) -> BigDecimal {
    if exponent >= 0 {
        BigDecimal::new(digits << exponent, scale)
    } else {
        let fives = BigInt::from(5).pow(exponent.unsigned_abs() as u32);
        BigDecimal::new(digits * fives, scale - exponent)
    }
}

impl From<i64> for Number {
    fn from(small: i64) -> Number {
        Number(Repr::Small(small))
    }
}

impl From<i128> for Number {
    fn from(whole: i128) -> Number {
        let big = || Number(Repr::Big(Arc::new(BigDecimal::from(whole).normalized())));
        i64::try_from(whole).map_or_else(|_| big(), Number::from)
    }
}

impl From<u64> for Number {
    fn from(whole: u64) -> Number {
        i128::from(whole).into()
    }
}

/// Reads what the engine reads: a sign, digits with a point, and an exponent of ten or (`p`) two.
impl FromStr for Number {
    type Err = NumberError;

    fn from_str(text: &str) -> Result<Number, NumberError> {
        if let Ok(whole) = text.parse::<i128>() {
            return Ok(whole.into());
        }
        let (mantissa, exponent) = text.split_once(['e', 'E', 'p', 'P']).unwrap_or((text, "0"));
        let unsigned = mantissa.strip_prefix(['+', '-']).unwrap_or(mantissa);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let exponent_digits = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
        let is_digits = |part: &&str| part.bytes().all(|byte| byte.is_ascii_digit());
        if ![whole, fraction, exponent_digits].iter().all(is_digits)
            || whole.len() + fraction.len() == 0
            || exponent_digits.is_empty()
        {
            return Err(NO_DECIMAL);
        }

        // The size is judged before any arithmetic, whose cost grows faster than the text.
        let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
        let exponent: i32 = exponent.parse().map_err(|_| TOO_LONG)?;
        if whole.len() + fraction.len() > 2 * MAX_DIGITS as usize {
            return Err(TOO_LONG);
        }
        let sign = if mantissa.starts_with('-') { "-" } else { "" };
        let digits: BigInt = format!("{sign}0{whole}{fraction}").parse().or(Err(NO_DECIMAL))?;
        let (scale, power) = (fraction.len() as i64, exponent.unsigned_abs());
        Number::from_decimal(&if digits.is_zero() {
            BigDecimal::zero()
        } else if !text.contains(['p', 'P']) {
            BigDecimal::new(digits, scale - i64::from(exponent))
        } else if i64::from(power) > 4 * MAX_DIGITS {
            return Err(TOO_LONG);
        } else {
            times_power_of_two(digits, scale, exponent.into())
        })
    }
}

/// Plain digits, with no exponent and no trailing zeros.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            Repr::Small(small) => small.fmt(f),
            Repr::Big(big) => big.write_plain_string(f),
        }
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Number) -> Ordering {
        match (&self.0, &other.0) {
            (Repr::Small(a), Repr::Small(b)) => a.cmp(b),
            (Repr::Big(a), Repr::Big(b)) => a.cmp(b),
            _ => self.decimal().cmp(&other.decimal()),
        }
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Number) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Number) -> bool {
        match (&self.0, &other.0) {
            (Repr::Small(a), Repr::Small(b)) => a == b,
            (Repr::Big(a), Repr::Big(b)) => a.as_bigint_and_scale() == b.as_bigint_and_scale(),
            _ => false,
        }
    }
}

impl Eq for Number {}

impl hash::Hash for Number {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        match &self.0 {
            Repr::Small(small) => small.hash(state),
            Repr::Big(big) => big.as_bigint_and_scale().hash(state),
        }
    }
}
