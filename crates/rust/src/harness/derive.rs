//! Writes the call of `data!` that implements the guest's trait `Data` for a struct or enum, as a
//! derive would.

use crate::source::cfg::{self, Options};
use crate::source::names::{type_name, words};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{
    BinOp, Expr, ExprBinary, ExprLit, ExprUnary, Fields, GenericParam, Item, Lit, Member, Type,
    UnOp, Visibility,
};

/// Returns the call for an item, or `None` if it is no struct or enum, or `cfg` switches it off.
/// `published` says that it is a library's.
pub fn call(item: &Item, options: &Options, published: bool) -> Option<TokenStream> {
    let (attributes, name, generics, variants) = match item {
        Item::Struct(it) => (&it.attrs, &it.ident, &it.generics, vec![(None, &it.fields)]),
        Item::Enum(it) => {
            let variants = it
                .variants
                .iter()
                .filter(|variant| cfg::enabled(&variant.attrs, options));
            (
                &it.attrs,
                &it.ident,
                &it.generics,
                variants
                    .map(|variant| (Some(variant), &variant.fields))
                    .collect(),
            )
        }
        _ => return None,
    };
    if !cfg::enabled(attributes, options) {
        return None;
    }
    let fields = || variants.iter().flat_map(|(_, fields)| fields.iter());
    let is_enum = matches!(item, Item::Enum(_));
    // A library's private fields have invariants, which values made field by field would break.
    let sealed =
        published && !is_enum && fields().any(|field| !matches!(field.vis, Visibility::Public(_)));
    let held: Vec<_> = fields()
        .map(|field| &field.ty)
        .filter(|held| !is_marker(held))
        .collect();
    let bounds = bounds(name, generics, &held);
    let parameters = generics.params.iter().map(|parameter| match parameter {
        GenericParam::Type(syn::TypeParam { ident, bounds, .. }) => quote!(#ident: #bounds),
        GenericParam::Const(syn::ConstParam { ident, ty, .. }) => quote!(const #ident: #ty),
        lifetime => quote!(#lifetime),
    });
    let variants = variants
        .iter()
        .enumerate()
        .map(|(index, (of, fields))| variant(index, name, *of, fields, options));
    let (_, arguments, _) = generics.split_for_impl();
    let label = name.unraw().to_string();
    Some(quote!(::twinfuzz_support::data! {
        [#(#parameters),*] [#name #arguments] [#(#bounds),*] #label
        enum = #is_enum sealed = #sealed #(#variants)*
    }))
}

/// Writes one variant of the enum `owner`. Without `of`, it writes the struct `owner`.
fn variant(
    index: usize,
    owner: &Ident,
    of: Option<&syn::Variant>,
    fields: &Fields,
    options: &Options,
) -> TokenStream {
    let present = fields
        .iter()
        .filter(|field| cfg::enabled(&field.attrs, options))
        .enumerate();
    let members = present.map(|(at, field)| {
        (
            field.ident.clone().map_or(Member::from(at), Member::from),
            &field.ty,
        )
    });
    let (markers, members): (Vec<_>, Vec<_>) = members.partition(|(_, held)| is_marker(held));
    let layout = match (fields, members.len()) {
        (_, 0) if of.is_some() => quote!(Unit),
        (Fields::Named(_), _) | (_, 0) => quote!(Named),
        (_, 1) => quote!(Single),
        _ => quote!(Tuple),
    };
    let [index, count] = [index, members.len()].map(Literal::usize_unsuffixed);
    let members = members.iter().enumerate().map(|(at, (member, held))| {
        let binding = format_ident!("twinfuzz_{at}");
        let label = quote!(#member).to_string().replace("r#", "");
        quote!(#member #binding #label: #held)
    });
    let markers = markers.iter().map(|(member, _)| member);
    let name = of.map(|variant| &variant.ident);
    let label = name.unwrap_or(owner).unraw().to_string();
    let name = name.iter();
    let written = of.and_then(|variant| variant.discriminant.as_ref());
    let discriminant = written
        .and_then(|(_, number)| integer_literal(number))
        .map(Literal::i128_unsuffixed);
    quote! {
        #index [Self #(::#name)*] #label #layout #count [#discriminant]
        { #(#members),* } { #(#markers)* }
    }
}

/// Evaluates a simple discriminant, such as `-1` or `1 << 4`.
fn integer_literal(expression: &Expr) -> Option<i128> {
    match expression {
        Expr::Lit(ExprLit {
            lit: Lit::Int(number),
            ..
        }) => number.base10_parse().ok(),
        Expr::Lit(ExprLit {
            lit: Lit::Byte(byte),
            ..
        }) => Some(byte.value().into()),
        Expr::Unary(ExprUnary {
            op: UnOp::Neg(_),
            expr,
            ..
        }) => integer_literal(expr)?.checked_neg(),
        Expr::Binary(ExprBinary {
            left,
            op: BinOp::Shl(_),
            right,
            ..
        }) => integer_literal(left)?.checked_shl(integer_literal(right)?.try_into().ok()?),
        _ => None,
    }
}

/// Returns the type's own bounds, and those that its fields need of its type parameters.
fn bounds(name: &Ident, generics: &syn::Generics, held: &[&Type]) -> Vec<TokenStream> {
    let own = generics
        .where_clause
        .iter()
        .flat_map(|clause| &clause.predicates)
        .map(ToTokens::to_token_stream);
    let mut bounds: Vec<_> = own.collect();
    for held in held {
        let words = words(held.to_token_stream());
        let mut generic = generics
            .type_params()
            .map(|it| &it.ident)
            .filter(|it| words.contains(it))
            .peekable();
        // A map asks more of its keys than `Data`. A bound on a field that leads back to the type
        // would be circular.
        let asks_more = |word: &Ident| {
            ["Map", "Set", "Heap", "Cow"]
                .iter()
                .any(|end| word.to_string().ends_with(end))
        };
        let recursive = words.iter().any(|word| word == name || word == "Self");
        if generic.peek().is_some() && words.iter().any(asks_more) && !recursive {
            bounds.push(quote!(#held: ::twinfuzz_support::Data));
        } else {
            bounds.extend(generic.map(|parameter| quote!(#parameter: ::twinfuzz_support::Data)));
        }
    }
    bounds
}

fn is_marker(held: &Type) -> bool {
    type_name(held).is_some_and(|name| name == "PhantomData")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_enum_has_its_layouts_and_numbers_but_not_what_is_switched_off() {
        let item = syn::parse_quote! {
            enum E<T> { A = 1 << 2, B(T, PhantomData<T>), #[cfg(off)] C, D { r#type: u8 } }
        };
        let call = call(&item, &Options::new(), false).unwrap();
        insta::assert_snapshot!(call);
    }
}
