//! A struct around one value, which users see as that value.

use proc_macro2::TokenStream;
use quote::quote_spanned;
use syn::{DeriveInput, Error, FieldsUnnamed, Result, spanned::Spanned};

use crate::keys::Vocabulary;

pub fn expand(input: &DeriveInput, fields: &FieldsUnnamed) -> Result<TokenStream> {
    let Some(field) = fields.unnamed.first().filter(|_| fields.unnamed.len() == 1) else {
        return Err(Error::new_spanned(fields, "attributes need names; name the fields"));
    };
    let no_keys = Vocabulary { place: "a newtype", keys: &[] };
    no_keys.read(&input.attrs)?;
    no_keys.read(&field.attrs)?;
    let (ident, ty) = (&input.ident, &field.ty);
    Ok(quote_spanned! {ty.span()=>
        #[automatically_derived]
        impl ::terrashim::ToDynamic for #ident {
            fn to_value(&self) -> __tf::Value {
                <#ty as ::terrashim::ToDynamic>::to_value(&self.0)
            }
        }

        #[automatically_derived]
        impl ::terrashim::Field for #ident {
            type Plain = Self;
            const TRAITS: __tf::Traits = <#ty as ::terrashim::Field>::TRAITS;

            fn declare() -> ::terrashim::Type {
                <#ty as ::terrashim::Field>::declare()
            }

            fn from_value(value: &__tf::Value) -> ::terrashim::Result<Self> {
                <#ty as ::terrashim::Field>::from_value(value).map(Self)
            }
        }
    })
}
