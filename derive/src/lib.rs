//! The `Model` derive of terrashim. Use it through that crate.

mod choice;
mod keys;
mod misuse;
mod newtype;
mod object;

use proc_macro::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Fields, Result, parse_macro_input};

/// Turns a struct into a schema and its conversions, so that the two can't disagree.
#[proc_macro_derive(Model, attributes(tf))]
pub fn derive_model(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    expand(&input).unwrap_or_else(Error::into_compile_error).into()
}

fn expand(input: &DeriveInput) -> Result<proc_macro2::TokenStream> {
    if !input.generics.params.is_empty() {
        let message = "a model has one schema, so it can't be generic; name the types";
        return Err(Error::new_spanned(&input.generics, message));
    }
    let items = match &input.data {
        Data::Enum(data) => choice::expand(input, data)?,
        Data::Struct(data) => match &data.fields {
            Fields::Unnamed(fields) => newtype::expand(input, fields)?,
            fields => object::expand(input, fields)?,
        },
        Data::Union(data) => {
            return Err(Error::new_spanned(data.union_token, "a model is a struct or an enum"));
        }
    };
    Ok(quote! {
        const _: () = {
            use ::terrashim::__private as __tf;
            #items
        };
    })
}
