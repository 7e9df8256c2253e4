//! A struct with named fields: an object, its schema, and the accessors of its `Partial`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::{
    DeriveInput, Error, Expr, ExprLit, ExprUnary, Fields, Ident, Lit, LitStr, Result, Type,
    ext::IdentExt, spanned::Spanned,
};

use crate::{
    keys::{self, Argument, Key},
    misuse,
};

const CUSTOM_TYPES: [(&str, &str); 6] = [
    ("json", "Json"),
    ("case_insensitive", "CaseInsensitive"),
    ("rfc3339", "Rfc3339"),
    ("cidr", "Cidr"),
    ("multiset", "Multiset"),
    ("duration", "Duration"),
];

struct Field<'a> {
    declared: &'a syn::Field,
    ident: &'a Ident,
    name: LitStr,
    keys: Vec<Key>,
}

pub fn expand(input: &DeriveInput, fields: &Fields) -> Result<TokenStream> {
    let named = fields.iter().filter_map(|field| Some((field, field.ident.as_ref()?)));
    let fields = all(named.map(|(declared, ident)| {
        let keys = keys::FIELD.read(&declared.attrs)?;
        misuse::check_keys(&keys)?;
        Ok(Field { declared, ident, name: keys::public_name(&keys, ident, |name| name), keys })
    }))?;
    let keys = keys::STRUCT.read(&input.attrs)?;

    let (flattened, mut own): (Vec<_>, Vec<_>) = fields.iter().partition(|f| f.is_flattened());
    keys::refuse_repeats(own.iter().map(|field| &field.name))?;
    // Objects keep their attributes sorted, so this order gives each field its index.
    own.sort_by_key(|field| field.name.value());
    let names: Vec<_> = own.iter().map(|field| field.name.value()).collect();
    if flattened.is_empty() {
        let lists = fields.iter().map(|field| &field.keys).chain([&keys]);
        all(lists.map(|keys| misuse::check_names(keys, &names)))?;
    }

    let (ident, visibility) = (&input.ident, &input.vis);
    let description = keys::description(&input.attrs);
    let settings = all(keys.iter().map(builder_call))?;
    let declarations = all(fields.iter().map(Field::declaration))?;
    let assertions = fields.iter().map(|field| misuse::assertions(field.ty(), &field.keys));
    let traits = fields.iter().map(|field| field.item("Field", "TRAITS"));
    let idents = fields.iter().map(|field| field.ident);
    let reads = fields.iter().map(|field| field.read(field.ty(), &quote!(value), &names));
    let accessors = fields.iter().map(|field| field.accessors(&fields, &names));
    let (own, flattened) =
        (own.into_iter().map(Field::write), flattened.into_iter().map(Field::write));
    Ok(quote! {
        #(#assertions)*

        #[automatically_derived]
        impl ::terrashim::ToDynamic for #ident {
            fn to_value(&self) -> __tf::Value {
                static NAMES: __tf::LazyLock<__tf::Names> =
                    __tf::LazyLock::new(|| __tf::names(&[#(#names),*]));
                __tf::object(&NAMES, [#(#own),*], &[#(#flattened),*])
            }
        }

        #[automatically_derived]
        impl ::terrashim::Field for #ident {
            type Plain = Self;
            const TRAITS: __tf::Traits = __tf::Traits::object(&[#(#traits),*]);

            fn declare() -> ::terrashim::Type {
                ::terrashim::Type::object(<Self as ::terrashim::Model>::schema())
            }

            fn from_value(value: &__tf::Value) -> ::terrashim::Result<Self> {
                __tf::expect_object(value)?;
                ::core::result::Result::Ok(Self { #(#idents: #reads?,)* })
            }
        }

        #[automatically_derived]
        impl ::terrashim::Model for #ident {
            type Accessors = __Accessors;

            fn schema() -> ::terrashim::Schema {
                ::terrashim::Schema::new() #description #(#settings)* #(#declarations)*
            }
        }

        #[doc(hidden)]
        #visibility struct __Accessors(::terrashim::Dynamic);

        #[allow(dead_code, non_snake_case, clippy::all)]
        impl __Accessors {
            #(#accessors)*
        }

        impl ::core::convert::From<::terrashim::Dynamic> for __Accessors {
            fn from(value: ::terrashim::Dynamic) -> Self {
                Self(value)
            }
        }

        impl ::core::convert::AsRef<::terrashim::Dynamic> for __Accessors {
            fn as_ref(&self) -> &::terrashim::Dynamic {
                &self.0
            }
        }

        impl ::core::convert::AsMut<::terrashim::Dynamic> for __Accessors {
            fn as_mut(&mut self) -> &mut ::terrashim::Dynamic {
                &mut self.0
            }
        }
    })
}

/// Every value, or every error, so that one compilation shows all faults.
fn all<T>(results: impl Iterator<Item = Result<T>>) -> Result<Vec<T>> {
    let (mut values, mut errors) = (Vec::new(), None::<Error>);
    for result in results {
        match (result, &mut errors) {
            (Ok(value), _) => values.push(value),
            (Err(error), Some(errors)) => errors.combine(error),
            (Err(error), None) => errors = Some(error),
        }
    }
    errors.map_or(Ok(values), Err)
}

impl Field<'_> {
    fn ty(&self) -> &Type {
        &self.declared.ty
    }

    fn is_flattened(&self) -> bool {
        keys::find(&self.keys, "flatten").is_some()
    }

    /// An item of one of terrashim's traits. An error in it points at the field's type.
    fn item(&self, of_trait: &str, item: &str) -> TokenStream {
        let ty = self.ty();
        let [of_trait, item] = [of_trait, item].map(|name| Ident::new(name, ty.span()));
        quote_spanned!(ty.span()=> <#ty as ::terrashim::#of_trait>::#item)
    }

    fn declaration(&self) -> Result<TokenStream> {
        if self.is_flattened() {
            let schema = self.item("Model", "schema");
            return Ok(quote!(.flatten(#schema())));
        }
        let calls = self.keys.iter().filter(|key| key.name != "rename").map(|key| {
            if key.name == "default" { Ok(self.default(key)) } else { builder_call(key) }
        });
        let (calls, name) = (all(calls)?, &self.name);
        let declare = self.item("Field", "declare");
        let description = keys::description(&self.declared.attrs);
        // The attribute then knows its field's line, for advice.
        let attribute =
            quote_spanned!(self.ident.span()=> ::terrashim::Attribute::new(#name, #declare()));
        Ok(quote!(.attribute(#attribute #description #(#calls)*)))
    }

    /// The default is given the field's type, so the compiler checks it.
    fn default(&self, key: &Key) -> TokenStream {
        let (ty, span) = (self.ty(), key.name.span());
        let value = match &key.argument {
            Argument::Expr(text)
                if matches!(&**text, Expr::Lit(ExprLit { lit: Lit::Str(_), .. })) =>
            {
                quote_spanned!(text.span()=> ::core::convert::From::from(#text))
            }
            Argument::Expr(value) => quote!(#value),
            _ => quote_spanned!(span=> ::core::default::Default::default()),
        };
        quote!(.default(::core::convert::identity::<#ty>(#value)))
    }

    fn read(
        &self,
        ty: impl quote::ToTokens,
        object: &TokenStream,
        sorted: &[String],
    ) -> TokenStream {
        let (name, span) = (&self.name, self.ty().span());
        if self.is_flattened() {
            return quote_spanned!(span=> <#ty as ::terrashim::Field>::from_value(#object));
        }
        let index = sorted.binary_search(&name.value()).unwrap_or_default();
        quote_spanned!(span=> __tf::read_field::<#ty>(#object, #name, #index))
    }

    fn write(&self) -> TokenStream {
        let (to_value, ident) = (self.item("ToDynamic", "to_value"), self.ident);
        quote!(#to_value(&self.#ident))
    }

    fn accessors(&self, siblings: &[Field], sorted: &[String]) -> TokenStream {
        let (ident, name, visibility) = (self.ident, &self.name, &self.declared.vis);
        let plain = self.item("Field", "Plain");
        // An unsupported type is then reported at the field, and not at the derive.
        let span = self.ty().span();
        let read = self.read(&plain, &quote_spanned!(span=> __tf::value_of(&self.0)), sorted);
        let getter = quote_spanned! {span=>
            #[doc = ::core::concat!("Reads `", #name, "`.")]
            #visibility fn #ident(&self) -> ::terrashim::Result<#plain> {
                #read
            }
        };
        let setter = format_ident!("set_{}", ident.unraw());
        if siblings.iter().any(|sibling| *sibling.ident == setter) {
            return getter;
        }
        let write = if self.is_flattened() {
            quote_spanned!(span=> __tf::set_all(&mut self.0, ::terrashim::ToDynamic::to_value(&value)))
        } else {
            quote_spanned!(span=> self.0.set(#name, value))
        };
        quote_spanned! {span=>
            #getter
            #[doc = ::core::concat!("Sets `", #name, "`.")]
            #visibility fn #setter(&mut self, value: #plain) {
                #write
            }
        }
    }
}

/// A key as a call of the builder's method of the same name.
fn builder_call(Key { name, argument }: &Key) -> Result<TokenStream> {
    Ok(match argument {
        Argument::None => quote!(.#name()),
        Argument::Expr(value) if name == "min" || name == "max" => {
            let value = widened(value);
            quote!(.#name(#value))
        }
        Argument::Expr(value) => quote!(.#name(#value)),
        Argument::Text(text) => quote!(.#name(#text)),
        Argument::Type(ty) => quote!(.#name(::terrashim::Type::of::<#ty>())),
        Argument::Names(names) => quote!(.#name(&[#(#names),*] as &[&::core::primitive::str])),
        Argument::Globs(globs) => {
            let method = format_ident!("{name}_named");
            quote!(.#method(&[#(#globs),*] as &[&::core::primitive::str]))
        }
        Argument::Validation { condition, error_message } => {
            quote!(.#name(#condition, #error_message))
        }
        Argument::Values(values) => {
            let values = values.iter().map(widened);
            quote!(.#name([#(::terrashim::Dynamic::new(#values)),*]))
        }
        Argument::Pairs(pairs) => {
            let timeouts = pairs.iter().map(|(operation, duration)| {
                let operation = operation.to_string();
                quote!(.timeout(#operation, #duration))
            });
            timeouts.collect()
        }
        Argument::Word(word) => {
            let Some((_, variant)) = CUSTOM_TYPES.iter().find(|entry| word == entry.0) else {
                let remedy = keys::suggest(&word.to_string(), CUSTOM_TYPES.iter().map(|e| e.0));
                let message = format!("there is no custom type `{word}`; {remedy}");
                return Err(Error::new(word.span(), message));
            };
            let variant = Ident::new(variant, word.span());
            quote!(.#name(::terrashim::CustomType::#variant))
        }
    })
}

/// A bare integer literal would be an `i32`, which is too narrow for the bounds of a `u64`.
fn widened(value: &Expr) -> TokenStream {
    let unsigned = if let Expr::Unary(ExprUnary { expr, .. }) = value { expr } else { value };
    match unsigned {
        Expr::Lit(ExprLit { lit: Lit::Int(whole), .. }) if whole.suffix().is_empty() => {
            quote!(::core::convert::identity::<::core::primitive::i128>(#value))
        }
        _ => quote!(#value),
    }
}
