//! The items that are added to the copy of a side's code. They move no line of it.

use crate::project::Crate;
use crate::tree::Placed;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticSpan};
use proc_macro2::TokenStream;
use std::ops::Range;
use std::path::{Path, PathBuf};
use syn::Item;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Links the support crate or the glue.
    Wiring,
    /// If it does not compile, the type is unsupported.
    Type,
    /// If it does not compile, the order's function with this index cannot be run.
    Export(usize),
}

#[derive(Clone, PartialEq)]
pub struct Addition {
    pub home: usize,
    pub file: PathBuf,
    /// The way to a module inside the file: at each step, its index among the modules there.
    inline: Vec<usize>,
    text: String,
    pub purpose: Purpose,
    /// Where it was last spliced in.
    span: Range<usize>,
}

impl Addition {
    pub fn at_end(home: usize, file: &Path, item: TokenStream, purpose: Purpose) -> Self {
        Self {
            home,
            file: file.to_owned(),
            inline: Vec::new(),
            text: item.to_string(),
            purpose,
            span: 0..0,
        }
    }

    pub fn at_root(at: usize, home: &Crate, item: TokenStream, purpose: Purpose) -> Self {
        Self::at_end(at, &home.root, item, purpose)
    }

    /// Lets a crate name the support crate, whatever its edition.
    pub fn link(at: usize, home: &Crate) -> Self {
        let item = quote::quote! { extern crate twinfuzz_support; };
        Self::at_root(at, home, item, Purpose::Wiring)
    }

    /// In the module of `placed`, where the same names are visible.
    pub fn beside(home: usize, placed: &Placed<'_>, item: TokenStream, purpose: Purpose) -> Self {
        let mut items = placed
            .file
            .syntax
            .as_ref()
            .map_or(&[][..], |syntax| &syntax.items);
        let mut inline = Vec::new();
        for &module in &placed.inline {
            inline.extend(modules(items).position(|other| std::ptr::eq(other, module)));
            items = module.content.as_ref().map_or(&[], |(_, items)| items);
        }
        Self {
            inline,
            ..Self::at_end(home, &placed.file.path, item, purpose)
        }
    }

    /// `real` gives the user's path for one that the compiler names.
    pub fn caused(&self, error: &Diagnostic, real: &impl Fn(&str) -> PathBuf) -> bool {
        let primary = error.spans.iter().filter(|span| span.is_primary);
        let mut spans = primary.flat_map(|span| {
            std::iter::successors(Some(span), |span: &&DiagnosticSpan| {
                span.expansion.as_ref().map(|it| &it.span)
            })
        });
        spans.any(|span| {
            self.span.contains(&(span.byte_start as usize)) && real(&span.file_name) == self.file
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

/// `text` is that of the additions' file, perhaps with probes and mutants in it.
pub fn splice(text: &str, additions: Vec<&mut Addition>) -> String {
    let syntax = additions
        .iter()
        .any(|it| !it.inline.is_empty())
        .then(|| syn::parse_file(text).ok())
        .flatten();
    let place = |inline: &[usize]| {
        let syntax = syntax.as_ref()?;
        let (mut items, mut end) = (&syntax.items, None);
        for &index in inline {
            let (braces, inner) = modules(items).nth(index)?.content.as_ref()?;
            (items, end) = (inner, Some(braces.span.close().byte_range().start));
        }
        Some(end? + syntax.shebang.as_ref().map_or(0, String::len))
    };
    let mut placed: Vec<_> = additions
        .into_iter()
        .map(|it| (place(&it.inline).unwrap_or(text.len()), it))
        .collect();
    placed.sort_by_key(|(at, _)| *at);
    let (mut spliced, mut copied) = (String::new(), 0);
    for (at, addition) in placed {
        spliced.push_str(&text[copied..at]);
        spliced.push(if at == text.len() { '\n' } else { ' ' });
        addition.span = spliced.len()..spliced.len() + addition.text.len();
        spliced.push_str(&addition.text);
        copied = at;
    }
    spliced + &text[copied..]
}
