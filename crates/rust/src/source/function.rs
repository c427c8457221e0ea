//! Lists the functions and methods of a file, and finds the one that the user names, such as
//! `parse`, `Version.parse` or `ops::Add::add`.

use super::cfg;
use super::names::{last_name, type_name};
use super::tree::{File, LocatedItem};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{ImplItem, Item, ItemImpl, Meta, Signature};
use twinfuzz_base::error::suggestion;

/// The definition of a free function or a method.
#[derive(Clone)]
pub struct FunctionDef<'a> {
    pub located: LocatedItem<'a>,
    pub signature: &'a Signature,
    pub body: &'a syn::Block,
    pub attributes: &'a [syn::Attribute],
    /// The block that a method is in.
    pub owner: Option<&'a ItemImpl>,
}

impl FunctionDef<'_> {
    /// Returns all the `cfg` conditions under which it exists.
    pub fn conditions(&self) -> Vec<Meta> {
        let own = self
            .owner
            .iter()
            .flat_map(|owner| cfg::conditions(&owner.attrs))
            .chain(cfg::conditions(self.attributes));
        self.located.conditions().into_iter().chain(own).collect()
    }

    /// Returns its signature as the user wrote it, on one line.
    pub fn text(&self) -> String {
        let text = self.signature.span().source_text();
        let text = text.filter(|text| text.contains("fn"));
        let text = text.unwrap_or_else(|| self.signature.to_token_stream().to_string());
        let words: Vec<_> = text
            .lines()
            .flat_map(|line| line.split("//").take(1))
            .flat_map(str::split_whitespace)
            .collect();
        words.join(" ").replace("( ", "(").replace(", )", ")")
    }

    /// The bare name of the trait that it implements a method of.
    pub fn trait_name(&self) -> Option<String> {
        last_name(&self.owner?.trait_.as_ref()?.0)
    }

    /// The bare name of the type that it is a method of.
    pub fn owner_name(&self) -> Option<String> {
        type_name(&self.owner?.self_ty)
    }

    /// Returns the paths that name it. The first is `module::Type::name`. A trait's method also has
    /// `module::Type::Trait::name` and `module::Trait::name`.
    fn names(&self) -> Vec<Vec<String>> {
        let path = |middle: &[&Option<String>]| {
            let mut path = self.located.module();
            path.extend(middle.iter().copied().flatten().cloned());
            path.push(self.signature.ident.unraw().to_string());
            path
        };
        let owner = self.owner_name();
        let implemented = self.trait_name();
        let mut names = vec![path(&[&owner])];
        if implemented.is_some() {
            names.extend([path(&[&owner, &implemented]), path(&[&implemented])]);
        }
        names
    }

    /// If this is the `fmt` of `Display`, returns the `to_string` that comes with it. No input can
    /// stand for a `Formatter`, so that is how a pair calls it.
    fn as_to_string(&self) -> Option<Self> {
        thread_local! {
            static SIGNATURE: &'static Signature = {
                let signature = syn::parse_str("fn to_string(&self) -> String");
                Box::leak(Box::new(signature.expect("it is a signature")))
            };
        }
        self.implements_display().then(|| Self {
            signature: SIGNATURE.with(|it| *it),
            ..self.clone()
        })
    }

    pub fn implements_display(&self) -> bool {
        self.trait_name().is_some_and(|name| name == "Display")
    }
}

/// Returns the file's free functions and the methods of its `impl` blocks, except for those that
/// are surely off.
pub fn all(file: &File) -> Vec<FunctionDef<'_>> {
    let mut found = Vec::new();
    for located in file.items() {
        match located.item {
            Item::Fn(free) => found.push(FunctionDef {
                located,
                signature: &free.sig,
                body: &free.block,
                attributes: &free.attrs,
                owner: None,
            }),
            Item::Impl(owner) => found.extend(owner.items.iter().filter_map(|item| {
                let ImplItem::Fn(method) = item else {
                    return None;
                };

                Some(FunctionDef {
                    located: located.clone(),
                    signature: &method.sig,
                    body: &method.block,
                    attributes: &method.attrs,
                    owner: Some(owner),
                })
            })),
            _ => {}
        }
    }
    found.retain(|function| function.conditions().iter().all(cfg::possible));
    found
}

/// How well a function fits the name that was asked for. Earlier fields weigh more.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// The name is its whole path from the file, and not only the end of that.
    is_exact: bool,
    is_in_file: bool,
    is_free: bool,
    /// No `cfg` switches it off.
    is_enabled: bool,
    is_inherent: bool,
}

/// Splits a path as the user wrote it.
pub fn parts_of(wanted: &str) -> Vec<String> {
    wanted
        .split([':', '.'])
        .filter(|part| !part.is_empty() && *part != "crate")
        .map(|part| part.trim_start_matches("r#").to_owned())
        .collect()
}

/// Seeks `wanted` in `file` and in the modules below it. `holds` decides a `cfg` condition. An
/// `Err` is a message for the user, in which `shown` names the file.
pub fn find<'a>(
    wanted: &str,
    file: &'a File,
    files: &'a [File],
    holds: impl Fn(&Meta) -> bool,
    shown: &str,
) -> Result<FunctionDef<'a>, String> {
    let parts = parts_of(wanted);
    let below = files
        .iter()
        .filter(|other| other.path != file.path && other.module.starts_with(&file.module));
    let mut candidates: Vec<_> = [file].into_iter().chain(below).flat_map(all).collect();
    if parts.last().is_some_and(|name| name == "to_string") {
        candidates.extend(Vec::from_iter(
            candidates.iter().filter_map(FunctionDef::as_to_string),
        ));
    }
    let rank = |function: &FunctionDef<'_>| {
        let names = function.names();
        let name = names
            .iter()
            .find(|name| name.ends_with(&parts) && !parts.is_empty())?;
        Some(Rank {
            is_exact: name.len() <= file.module.len() + parts.len(),
            is_in_file: function.located.file.path == file.path,
            is_free: function.owner.is_none(),
            is_enabled: function.conditions().iter().all(&holds),
            is_inherent: function.trait_name().is_none(),
        })
    };
    let Some(best) = candidates.iter().filter_map(rank).max() else {
        let names = Vec::from_iter(candidates.iter().map(|it| spelled(&it.names()[0], file)));
        let hint = suggestion(&parts.join("::"), &names);
        return Err(format!("{shown} has no function `{wanted}`{hint}"));
    };
    candidates.retain(|function| rank(function) == Some(best));
    let first = &candidates[0];
    let same_but_for_cfg = |other: &FunctionDef<'_>| {
        other.names() == first.names() && other.conditions() != first.conditions()
    };
    if candidates[1..].iter().all(same_but_for_cfg) {
        return Ok(first.clone());
    }
    let choices = Vec::from_iter(candidates.iter().map(|it| in_full(it, file))).join(", ");
    Err(format!(
        "`{wanted}` in {shown} could be {choices}: name one in full, or a function that calls it"
    ))
}

/// Spells a path from the module of `file`.
fn spelled(path: &[String], file: &File) -> String {
    path[file.module.len()..].join("::")
}

/// Tells a function apart from its namesakes.
fn in_full(function: &FunctionDef<'_>, file: &File) -> String {
    let names = function.names();
    let name = spelled(names.get(1).unwrap_or(&names[0]), file);
    // The signature of a `to_string` is not in the file.
    let start = if function.implements_display() {
        function.body.span()
    } else {
        function.signature.span()
    };
    format!("`{name}` on line {}", start.start().line)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::tree::read_texts;

    const CODE: &str = "pub fn size() -> u8 { 1 }
        impl A { fn size(&self) -> u8 { 2 } fn only(&self) -> u8 { 3 } }
        impl Shape for A { fn size(&self) -> u8 { 4 } }
        impl B { fn only(&self) -> u8 { 5 } }
        #[cfg(off)] fn twice() -> u8 { 6 }
        #[cfg(not(off))] fn twice() -> u8 { 7 }
        impl Display for A { fn fmt(&self) { 8 } }";

    /// Returns the body of the function that is found.
    fn found(wanted: &str) -> Result<String, String> {
        let files = read_texts(&[("lib.rs", CODE)]);
        let holds = |condition: &Meta| cfg::holds(condition, &cfg::Options::new());
        let function = find(wanted, &files[0], &files, holds, "lib.rs")?;
        Ok(function.body.span().source_text().unwrap())
    }

    #[test]
    fn a_name_means_the_free_then_the_inherent_then_the_traits_function() {
        let cases = [
            ("size", 1),
            ("A.size", 2),
            ("A::Shape::size", 4),
            ("Shape.size", 4),
            ("twice", 7),
            ("A.to_string", 8),
        ];
        for (wanted, body) in cases {
            assert_eq!(found(wanted), Ok(format!("{{ {body} }}")), "{wanted}");
        }
    }

    #[test]
    fn an_unknown_or_ambiguous_name_gets_advice() {
        assert!(found("sise").unwrap_err().ends_with("did you mean `size`?"));
        let message = found("only").unwrap_err();
        assert!(message.contains("`A::only` on line 2, `B::only` on line 4"));
    }
}
