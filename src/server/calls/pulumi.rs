//! What differs when the engine is Pulumi's bridge, whose numbers are 64-bit floats.

use crate::{
    lifecycle::{SchemaCursor, find_faults},
    pipeline::{Session, Target},
    schema::{Contains, Diagnostic, Shape},
    value::{Number, Path, PathRef, Step, Value, ValueError, msgpack::Fractions},
};

/// What the bridge gives as its `terraform_version`.
pub(super) const BRIDGE: &str = "pulumi-terraform-bridge";
/// From here on, several integers share one float.
const FIRST_INEXACT: f64 = (1_u64 << 53) as f64;

/// The bridge compares its float 0.1 with what it gets back, and the decimal 0.1 is another number.
pub(super) fn fractions(session: &Session) -> Fractions {
    if session.is_pulumi() { Fractions::Floats } else { Fractions::Decimal }
}

/// Under Pulumi, refuses an object with an integer that it has rounded, or would round.
pub(super) fn check_integers(
    session: &Session,
    target: Target,
    object: &Value,
) -> Result<(), Diagnostic> {
    if !session.is_pulumi() {
        return Ok(());
    }
    let faults =
        find_faults(target.block(), object, Contains::NUMBER | Contains::DYNAMIC, too_large);
    faults
        .first()
        .map_or(Ok(()), |fault| Err(target.invalid("An integer is too large for Pulumi", fault)))
}

fn too_large(cursor: SchemaCursor, value: &Value, at: &PathRef) -> Option<ValueError> {
    let has_integers = match cursor.shape {
        Shape::Number(width) => !width.is_float(),
        other => matches!(other, Shape::Any),
    };
    let is_too_large = |part: &Value| part.as_number().is_some_and(is_inexact);
    let inside = has_integers.then(|| value.paths_where(&is_too_large))?.into_iter().next()?;
    let path: Path = at.path().steps().iter().chain(inside.steps()).cloned().collect();
    let is_at_top = !path.steps().iter().skip(1).any(|step| matches!(step, Step::Attribute(_)));
    let remedy = match cursor.attribute.has_wide_integers(is_at_top) {
        true => "set integers_as_strings = true on the provider",
        false => {
            "declare it an int64 or a uint64, and set integers_as_strings = true on the provider"
        }
    };
    let problem = format!("is 2^53 or more in size, and Pulumi rounds such integers; {remedy}");
    Some(ValueError { path, ..ValueError::about(at, value.at(&inside)?, problem) })
}

fn is_inexact(number: &Number) -> bool {
    number.is_whole() && number.to_f64().abs() >= FIRST_INEXACT
}
