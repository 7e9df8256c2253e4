//! Finds one type for the elements of a collection whose element type holds `any`.

use std::sync::Arc;

use super::{Rules, convert};
use crate::value::{PathRef, Type, Value, ValueError, split_dynamic, wrap_dynamic};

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

/// Converts the elements of `collection`, whose type is `ty`, to the type that they all can have.
///
/// The engine finds none for a null beside a list or an object. With `nulls_adapt`, there is one.
pub(super) fn unify_elements(
    collection: &Value,
    ty: &Type,
    nulls_adapt: bool,
    at: &PathRef,
) -> Result<Value, ValueError> {
    let declared = ty.child(0);
    let mut elements: Vec<_> =
        collection.children().iter().map(|element| split_dynamic(declared, element)).collect();
    let refuse =
        || ValueError::about(at, collection, "has elements of different types; give them one");

    // The engine unifies once for a bare `any`, and once more after converting, but not in a set,
    // nor in a map of tuples.
    let is_spared = matches!((ty, declared), (Type::Set(_), _) | (Type::Map(_), Type::Tuple(_)));
    let rounds = usize::from(*declared == Type::Dynamic) + usize::from(nulls_adapt || !is_spared);
    for _ in 0..rounds {
        if elements.iter().all(|element| element.0 == elements[0].0) {
            break;
        }
        let types: Vec<&Type> = elements.iter().map(|element| &element.0).collect();
        let unified = unify(&types, nulls_adapt).ok_or_else(refuse)?;
        if unified == Type::Dynamic && !matches!(ty, Type::Map(_)) {
            return Err(refuse());
        }
        let constraint = (&unified).into();
        for (from, value) in &mut elements {
            let wrapped = wrap_dynamic(&unified, from, value);
            let converted = convert(&wrapped, &constraint, Rules::Engine).map_err(|_| refuse())?;
            (*from, *value) = split_dynamic(&unified, &converted);
        }
    }

    let mut types = elements.iter().map(|element| &element.0).filter(|ty| **ty != Type::Dynamic);
    let common = types.next().unwrap_or(&Type::Dynamic);
    if types.any(|ty| ty != common) {
        return Err(refuse());
    }
    Ok(collection
        .with_children(elements.iter().map(|(_, value)| wrap_dynamic(declared, common, value))))
}

/// The type that all of `types` convert to. `Dynamic` among them is an untyped null or unknown.
fn unify(types: &[&Type], nulls_adapt: bool) -> Option<Type> {
    let known: Vec<&Type> = types.iter().copied().filter(|ty| **ty != Type::Dynamic).collect();
    let Some(&first) = known.first() else { return Some(Type::Dynamic) };
    let all = |test: fn(&Type) -> bool| known.iter().all(|ty| test(ty));
    let any = |test: fn(&Type) -> bool| known.iter().any(|ty| test(ty));
    let has_null = known.len() < types.len() && !nulls_adapt;
    let element = || {
        let parts: Vec<&Type> = known.iter().flat_map(|ty| ty.parts()).collect();
        unify(&parts, nulls_adapt).map(Arc::new)
    };
    let member_by_member = || {
        let members = (0..first.parts().len()).map(|index| {
            unify(&known.iter().map(|ty| ty.child(index)).collect::<Vec<_>>(), nulls_adapt)
        });
        Some(first.with_parts(members.collect::<Option<Vec<_>>>()?))
    };
    let same_members = known.iter().all(|ty| match (first, ty) {
        (Type::Object(a, _), Type::Object(b, _)) => a == b,
        (Type::Tuple(a), Type::Tuple(b)) => a.len() == b.len(),
        _ => false,
    });

    if all(|ty| matches!(ty, Type::String | Type::Number | Type::Bool)) {
        if any(|ty| *ty == Type::String) {
            Some(Type::String)
        } else if known.iter().all(|ty| *ty == first) {
            Some(first.clone())
        } else {
            has_null.then_some(Type::Dynamic)
        }
    } else if has_null {
        let mixes =
            any(|ty| matches!(ty, Type::Object(..))) && any(|ty| matches!(ty, Type::Tuple(_)));
        // Among tuples or objects, a collection still wins over the null, and the others must fit it.
        let collection =
            known.iter().find(|ty| ty.is_collection()).filter(|_| !all(Type::is_collection));
        (!mixes).then(|| collection.map_or(Type::Dynamic, |ty| (*ty).clone()))
    } else if same_members {
        member_by_member()
    } else if all(|ty| matches!(ty, Type::Object(..) | Type::Map(_))) {
        element().map(Type::Map)
    } else if all(|ty| matches!(ty, Type::Tuple(_) | Type::List(_) | Type::Set(_))) {
        let as_set = any(|ty| matches!(ty, Type::Set(_))) && !any(|ty| matches!(ty, Type::List(_)));
        element().map(if as_set { Type::Set } else { Type::List })
    } else {
        None
    }
}
