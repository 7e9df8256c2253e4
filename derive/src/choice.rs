//! An enum of unit variants: a string that is one of their names.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DataEnum, DeriveInput, Error, Fields, Result};

use crate::keys::{self, Vocabulary};

pub fn expand(input: &DeriveInput, data: &DataEnum) -> Result<TokenStream> {
    Vocabulary { place: "an enum", keys: &[] }.read(&input.attrs)?;
    let ident = &input.ident;
    if data.variants.is_empty() {
        return Err(Error::new(ident.span(), "users could give this enum no value; add a variant"));
    }
    let names = data.variants.iter().map(|variant| {
        if !matches!(variant.fields, Fields::Unit) {
            let message = "a variant is a string, so it can't hold data; use a struct of \
                `Option` fields with `exactly_one_of`";
            return Err(Error::new_spanned(&variant.fields, message));
        }
        Ok(keys::public_name(&keys::VARIANT.read(&variant.attrs)?, &variant.ident, snake_case))
    });
    let names = names.collect::<Result<Vec<_>>>()?;
    keys::refuse_repeats(names.iter())?;
    let variants: Vec<_> = data.variants.iter().map(|variant| &variant.ident).collect();
    Ok(quote! {
        #[automatically_derived]
        impl ::terrashim::ToDynamic for #ident {
            fn to_value(&self) -> __tf::Value {
                __tf::Value::string(match self { #(Self::#variants => #names,)* })
            }
        }

        #[automatically_derived]
        impl ::terrashim::Field for #ident {
            type Plain = Self;
            const TRAITS: __tf::Traits = __tf::Traits::STRING;

            fn declare() -> ::terrashim::Type {
                __tf::one_of(&[#(#names),*])
            }

            fn from_value(value: &__tf::Value) -> ::terrashim::Result<Self> {
                match value.as_str() {
                    #(::core::option::Option::Some(#names) => ::core::result::Result::Ok(Self::#variants),)*
                    _ => ::core::result::Result::Err(__tf::no_variant(value, &[#(#names),*])),
                }
            }
        }
    })
}

/// `ReadOnly` is `read_only`, and `HTTPProxy` is `http_proxy`.
fn snake_case(name: String) -> String {
    let letters: Vec<char> = name.chars().collect();
    let mut snake = String::new();
    for (index, letter) in letters.iter().enumerate() {
        let before = index.checked_sub(1).map(|before| letters[before]).filter(|c| *c != '_');
        let starts_word = letters.get(index + 1).is_some_and(|next| next.is_lowercase());
        if letter.is_uppercase() && before.is_some_and(|c| !c.is_uppercase() || starts_word) {
            snake.push('_');
        }
        snake.extend(letter.to_lowercase());
    }
    snake
}

#[cfg(test)]
mod tests {
    #[test]
    fn variants_are_named_in_snake_case() {
        let names = ["Tcp", "ReadOnly", "HTTPProxy", "UDP", "Sha256Sum", "Odd_Name"];
        let expected = ["tcp", "read_only", "http_proxy", "udp", "sha256_sum", "odd_name"];
        assert_eq!(names.map(|name| super::snake_case(name.into())), expected);
    }
}
