//! Finds one type for the elements of a collection whose element type holds `any`.

use std::sync::Arc;

use crate::value::Type;

/// The type that all of `types` convert to. `Dynamic` among them is an untyped null or unknown.
pub(super) fn unify(types: &[&Type], nulls_adapt: bool) -> Option<Type> {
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
