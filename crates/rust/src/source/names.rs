//! Picks names out of syntax.

use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::Type;
use syn::ext::IdentExt;

pub fn last_name(path: &syn::Path) -> Option<String> {
    Some(path.segments.last()?.ident.unraw().to_string())
}

/// Returns the bare name of a type, behind any references.
pub fn type_name(named: &Type) -> Option<String> {
    match named {
        Type::Path(named) => last_name(&named.path),
        Type::Reference(reference) => type_name(&reference.elem),
        _ => None,
    }
}

/// Returns every identifier and keyword among the tokens, however deeply it is nested.
pub fn words(tokens: TokenStream) -> Vec<Ident> {
    let of = |token| match token {
        TokenTree::Ident(word) => vec![word],
        TokenTree::Group(group) => words(group.stream()),
        _ => Vec::new(),
    };
    tokens.into_iter().flat_map(of).collect()
}
