//! The last step before a value with `any` inside is sent to the engine.

use super::convert::unify_elements;
use crate::value::{PathRef, Type, Value, ValueError, split_dynamic};

/// Makes the elements of every collection in `value` agree on a type. Mixed ones crash the engine.
pub fn agree_on_types(value: &Value, ty: &Type, at: &PathRef) -> Result<Value, ValueError> {
    if *ty == Type::Dynamic || !ty.has_dynamic() {
        return Ok(value.clone());
    }
    let children = value.children().iter().enumerate();
    let children =
        children.map(|(i, child)| agree_on_types(child, ty.child(i), &at.child(value, i)));
    let value = value.with_children(children.collect::<Result<Vec<_>, _>>()?);
    if !ty.is_collection() {
        return Ok(value);
    }
    // On the wire only a dynamic value names its type, so a container with none inside has another.
    let value = unify_elements(&value, ty, true, at)?;
    let types = value.children().iter().map(|element| split_dynamic(ty.child(0), element).0);
    let mut types = types.filter(|ty| *ty != Type::Dynamic);
    if types.next().is_some_and(|first| types.any(|ty| ty != first)) {
        let problem = "has a value of the type any in one element, and around it a null, unknown or \
            empty value in another, which engines can't read; fill it in all, or declare a type";
        return Err(ValueError::about(at, &value, problem));
    }
    Ok(value)
}
