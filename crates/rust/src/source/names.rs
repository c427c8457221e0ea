//! Picks names out of syntax.

use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::{Type, UseTree};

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

/// Whether a `use` brings in the item at `path` under its own name.
pub fn brings(tree: &UseTree, path: &[String]) -> bool {
    match (tree, path) {
        (UseTree::Path(step), _) if step.ident == "self" || step.ident == "crate" => {
            brings(&step.tree, path)
        }
        (UseTree::Path(step), [first, rest @ ..]) => {
            step.ident.unraw() == first && brings(&step.tree, rest)
        }
        (UseTree::Group(group), _) => group.items.iter().any(|tree| brings(tree, path)),
        // The module that it names may re-export it in turn.
        (UseTree::Name(name), [.., last]) => name.ident.unraw() == last,
        (UseTree::Glob(_), [_]) => true,
        _ => false,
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
