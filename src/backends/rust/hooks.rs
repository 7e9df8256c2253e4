//! The default of an optional method, and how to tell that a handler has kept it.

use std::{
    any::type_name,
    marker::PhantomData,
    pin::Pin,
    task::{Context, Poll},
};

use super::{Error, Result};
use crate::schema::Hook;

/// The future of a method that the handler doesn't have.
pub struct Absent<T>(PhantomData<fn() -> T>);

pub fn absent<T>() -> Absent<T> {
    Absent(PhantomData)
}

impl<T> Future for Absent<T> {
    type Output = Result<T>;

    fn poll(self: Pin<&mut Self>, _: &mut Context) -> Poll<Result<T>> {
        Poll::Ready(Err(Error::no_such_method()))
    }
}

/// `hook`, unless `method` is the default.
///
/// Futures that borrow have no `TypeId`, so their names are compared. Were a compiler to name the
/// same type in two ways, the hook would be declared and answer that it is absent, which is only slower.
pub fn declared<A, B, C, T, F>(hook: Hook, _method: impl FnOnce(A, B, C) -> F) -> Option<Hook>
where
    F: Future<Output = Result<T>>,
{
    (type_name::<F>() != type_name::<Absent<T>>()).then_some(hook)
}
