//! Splices the items of the harness into a copy of the user's files, and tells which of them a
//! compiler error is in. No line of the user's moves.

use crate::source::project::Crate;
use crate::source::tree::LocatedItem;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticSpan};
use proc_macro2::TokenStream;
use std::ops::Range;
use std::path::{Path, PathBuf};
use syn::Item;

/// Why an item is added, which says what follows if it does not compile.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// It links the support crate or the glue, so no build can do without it.
    Wiring,
    /// It implements `Data` for a type, which is unsupported without it.
    Type,
    /// It exports a function, which cannot be run without it.
    Export(Exported),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Exported {
    /// The index among the request's functions.
    pub target: usize,
    /// If that is a type, and one of its members is meant, the member's index.
    pub member: Option<usize>,
}

/// One item that is added to a file.
#[derive(Clone, PartialEq)]
pub struct Addition {
    pub crate_index: usize,
    pub file: PathBuf,
    /// The way to a module inside the file: at each step, its index among the modules there.
    inline: Vec<usize>,
    pub text: String,
    pub purpose: Purpose,
    /// Where it was last spliced in.
    span: Range<usize>,
}

impl Addition {
    pub fn at_end(crate_index: usize, file: &Path, item: TokenStream, purpose: Purpose) -> Self {
        Self {
            crate_index,
            file: file.to_owned(),
            inline: Vec::new(),
            text: item.to_string(),
            purpose,
            span: 0..0,
        }
    }

    pub fn at_root(at: usize, krate: &Crate, item: TokenStream, purpose: Purpose) -> Self {
        Self::at_end(at, &krate.root, item, purpose)
    }

    /// Lets a crate name the support crate, whatever its edition.
    pub fn link(at: usize, krate: &Crate) -> Self {
        let item = quote::quote! { extern crate twinfuzz_support; };
        Self::at_root(at, krate, item, Purpose::Wiring)
    }

    /// Adds an item to the module of `located`, where the same names are visible.
    pub fn beside(
        crate_index: usize,
        located: &LocatedItem<'_>,
        item: TokenStream,
        purpose: Purpose,
    ) -> Self {
        let mut items = located
            .file
            .syntax
            .as_ref()
            .map_or(&[][..], |syntax| &syntax.items);
        let mut inline = Vec::new();
        for &module in &located.inline {
            inline.extend(modules(items).position(|other| std::ptr::eq(other, module)));
            items = module.content.as_ref().map_or(&[], |(_, items)| items);
        }
        Self {
            inline,
            ..Self::at_end(crate_index, &located.file.path, item, purpose)
        }
    }

    /// Whether an error points into this item. `user_path` maps the paths that the compiler names.
    pub fn caused(&self, error: &Diagnostic, user_path: &impl Fn(&str) -> PathBuf) -> bool {
        let primary = error.spans.iter().filter(|span| span.is_primary);
        let mut spans = primary.flat_map(|span| {
            std::iter::successors(Some(span), |span: &&DiagnosticSpan| {
                span.expansion.as_ref().map(|it| &it.span)
            })
        });
        spans.any(|span| {
            self.span.contains(&(span.byte_start as usize))
                && user_path(&span.file_name) == self.file
        })
    }
}

fn modules(items: &[Item]) -> impl Iterator<Item = &syn::ItemMod> {
    items.iter().filter_map(|item| {
        if let Item::Mod(module) = item {
            Some(module)
        } else {
            None
        }
    })
}

/// Returns the offset of the closing brace of the inline module that `inline` leads to.
fn end_of_module(syntax: &syn::File, inline: &[usize]) -> Option<usize> {
    let mut items = &syntax.items;
    let mut end = None;
    for &index in inline {
        let (braces, inner) = modules(items).nth(index)?.content.as_ref()?;
        items = inner;
        end = Some(braces.span.close().byte_range().start);
    }
    Some(end? + syntax.shebang.as_ref().map_or(0, String::len))
}

/// Puts each addition at the end of its module, and records where. `text` is that of their file,
/// perhaps with probes and mutants in it.
pub fn splice(text: &str, additions: Vec<&mut Addition>) -> String {
    let needs_syntax = additions.iter().any(|it| !it.inline.is_empty());
    let syntax = if needs_syntax {
        syn::parse_file(text).ok()
    } else {
        None
    };
    let mut by_offset = Vec::new();
    for addition in additions {
        let end = syntax
            .as_ref()
            .and_then(|it| end_of_module(it, &addition.inline));
        by_offset.push((end.unwrap_or(text.len()), addition));
    }
    by_offset.sort_by_key(|(at, _)| *at);
    let mut spliced = String::new();
    let mut copied = 0;
    for (at, addition) in by_offset {
        spliced.push_str(&text[copied..at]);
        // The file may end in a comment.
        spliced.push(if at == text.len() { '\n' } else { ' ' });
        addition.span = spliced.len()..spliced.len() + addition.text.len();
        spliced.push_str(&addition.text);
        copied = at;
    }
    spliced + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::tree::read_texts;

    #[test]
    fn an_addition_goes_to_the_end_of_its_module_and_moves_no_line() {
        let text = "mod a {}\nmod b { struct S; }\nstruct T; // end";
        let files = read_texts(&[("lib.rs", text)]);
        let mut additions = Vec::new();
        for located in files[0].items() {
            if let Item::Struct(syn::ItemStruct { ident, .. }) = located.item {
                additions.push(Addition::beside(
                    0,
                    &located,
                    quote::quote!(#ident),
                    Purpose::Type,
                ));
            }
        }
        let spliced = splice(text, additions.iter_mut().collect());
        assert_eq!(
            spliced,
            "mod a {}\nmod b { struct S;  S}\nstruct T; // end\nT"
        );
        assert_eq!(&spliced[additions[0].span.clone()], "S");
    }
}
