//! What differs when the engine is Pulumi's bridge, whose numbers are 64-bit floats.

use crate::{
    pipeline::{Session, Target},
    schema::{Attribute, Diagnostic, Shape},
    value::{Number, PathRef, Value, ValueError, msgpack::Fractions},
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
    let attributes = target.block().attributes().iter().zip(object.children());
    for (attribute, value) in attributes {
        let at = PathRef::Attribute(&PathRef::Root, &attribute.name);
        check(attribute, true, &attribute.shape, value, &at)
            .map_err(|fault| target.invalid("An integer is too large for Pulumi", &fault))?;
    }
    Ok(())
}

fn check(
    attribute: &Attribute,
    is_at_top: bool,
    shape: &Shape,
    value: &Value,
    at: &PathRef,
) -> Result<(), ValueError> {
    let value = value.bare();
    let is_float = matches!(shape, Shape::Number(width) if width.is_float());
    if !is_float && value.as_number().is_some_and(is_inexact) {
        let remedy = match attribute.has_wide_integers(is_at_top) {
            true => "set integers_as_strings = true on the provider",
            false => {
                "declare it an int64 or a uint64, and set integers_as_strings = true on the provider"
            }
        };
        let problem = format!("is 2^53 or more in size, and Pulumi rounds such integers; {remedy}");
        return Err(ValueError::about(at, value, problem));
    }
    for (index, child) in value.children().iter().enumerate() {
        let at = at.child(value, index);
        match shape {
            Shape::Object(block) => {
                let inner = &block.attributes()[index];
                check(inner, false, &inner.shape, child, &at)?;
            }
            _ => check(attribute, is_at_top, shape.child(index), child, &at)?,
        }
    }
    Ok(())
}

fn is_inexact(number: &Number) -> bool {
    number.is_whole() && number.to_f64().abs() >= FIRST_INEXACT
}
