//! Finds a function or method by name.

use crate::cfg;
use crate::tree::{File, Placed};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{ImplItem, Item, ItemImpl, Meta, Signature, Type, UseTree, Visibility};
use twinfuzz_base::error::suggestion;

#[derive(Clone)]
pub struct Function<'a> {
    pub placed: Placed<'a>,
    pub signature: &'a Signature,
    pub body: &'a syn::Block,
    pub attributes: &'a [syn::Attribute],
    /// The block that a method is in.
    pub owner: Option<&'a ItemImpl>,
}

impl Function<'_> {
    pub fn conditions(&self) -> Vec<Meta> {
        let own = self
            .owner
            .iter()
            .flat_map(|owner| cfg::conditions(&owner.attrs))
            .chain(cfg::conditions(self.attributes));
        self.placed.conditions().into_iter().chain(own).collect()
    }

    /// As the user wrote it, on one line.
    pub fn text(&self) -> String {
        let text = self
            .signature
            .span()
            .source_text()
            .unwrap_or_else(|| format!("fn {}", self.signature.ident));
        let words: Vec<_> = text
            .lines()
            .flat_map(|line| line.split("//").take(1))
            .flat_map(str::split_whitespace)
            .collect();
        words.join(" ").replace("( ", "(").replace(", )", ")")
    }

    /// Its modules, its type and its name; and for a method of a trait, the same with the trait too or instead.
    fn names(&self) -> Vec<Vec<String>> {
        let owner = self.owner.and_then(|owner| type_name(&owner.self_ty));
        let implemented = self
            .owner
            .and_then(|owner| last_name(&owner.trait_.as_ref()?.0));
        let name = |middle: &[&Option<String>]| {
            let middle = middle.iter().flat_map(|part| (*part).clone());
            self.placed
                .module()
                .into_iter()
                .chain(middle)
                .chain([self.signature.ident.unraw().to_string()])
                .collect()
        };
        let with_trait = implemented
            .iter()
            .flat_map(|_| [name(&[&owner, &implemented]), name(&[&implemented])]);
        [name(&[&owner])].into_iter().chain(with_trait).collect()
    }
}

pub fn last_name(path: &syn::Path) -> Option<String> {
    Some(path.segments.last()?.ident.unraw().to_string())
}

pub fn type_name(named: &Type) -> Option<String> {
    match named {
        Type::Path(named) => last_name(&named.path),
        Type::Reference(reference) => type_name(&reference.elem),
        _ => None,
    }
}

pub fn all(file: &File) -> Vec<Function<'_>> {
    let mut found = Vec::new();
    for placed in file.items() {
        match placed.item {
            Item::Fn(free) => found.push(Function {
                placed,
                signature: &free.sig,
                body: &free.block,
                attributes: &free.attrs,
                owner: None,
            }),
            Item::Impl(owner) => found.extend(owner.items.iter().filter_map(|item| {
                let ImplItem::Fn(method) = item else {
                    return None;
                };
                let (signature, attributes) = (&method.sig, &method.attrs);
                Some(Function {
                    placed: placed.clone(),
                    signature,
                    body: &method.block,
                    attributes,
                    owner: Some(owner),
                })
            })),
            _ => {}
        }
    }
    found.retain(|function| function.conditions().iter().all(cfg::possible));
    found
}

/// The file's top-level functions that are visible outside it and those that it re-exports from `below`, or all but
/// `main` if there are none.
pub fn public(file: &File, below: &[File]) -> Vec<String> {
    let is_public = |it: &Function<'_>| matches!(it.placed.item, Item::Fn(free) if free.vis != Visibility::Inherited);
    let free = [file].into_iter().chain(below).flat_map(all);
    let free = free.filter(|it| it.owner.is_none() && it.signature.ident != "main");
    let (mut functions, nested): (Vec<_>, Vec<_>) =
        free.partition(|it| it.placed.module() == file.module);
    let uses = file
        .items()
        .into_iter()
        .filter_map(|placed| match placed.item {
            Item::Use(it) if placed.inline.is_empty() && it.vis != Visibility::Inherited => {
                Some(&it.tree)
            }
            _ => None,
        });
    let uses: Vec<_> = uses.collect();
    let is_exported = |it: &Function<'_>| {
        uses.iter()
            .any(|tree| brings(tree, &it.names()[0][file.module.len()..]))
    };
    functions.extend(
        nested
            .into_iter()
            .filter(|it| is_public(it) && is_exported(it)),
    );
    if functions.iter().any(is_public) {
        functions.retain(is_public);
    }
    let mut names: Vec<_> = functions
        .iter()
        .map(|function| function.signature.ident.unraw().to_string())
        .collect();
    names.dedup();
    names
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

/// Seeks `wanted` in `file`, then in the modules below it. `holds` decides a `cfg` condition, and `shown` names the
/// file in messages.
pub fn find<'a>(
    wanted: &str,
    file: &'a File,
    files: &'a [File],
    holds: impl Fn(&Meta) -> bool,
    shown: &str,
) -> Result<Function<'a>, String> {
    let parts = wanted
        .split([':', '.'])
        .filter(|part| !part.is_empty() && *part != "crate");
    let parts: Vec<_> = parts
        .map(|part| part.trim_start_matches("r#").to_owned())
        .collect();
    let below = files
        .iter()
        .filter(|other| other.path != file.path && other.module.starts_with(&file.module));
    let candidates: Vec<_> = [file].into_iter().chain(below).flat_map(all).collect();
    let rank = |function: &Function<'_>| {
        let name = function
            .names()
            .into_iter()
            .find(|name| name.ends_with(&parts) && !parts.is_empty())?;
        let exact = name.len() <= file.module.len() + parts.len();
        let on = function.conditions().iter().all(&holds);
        let inherent = function.owner.is_none_or(|owner| owner.trait_.is_none());
        Some((
            exact,
            function.placed.file.path == file.path,
            function.owner.is_none(),
            on,
            inherent,
        ))
    };
    let spelled = |name: &[String]| name[file.module.len()..].join("::");
    let Some(best) = candidates.iter().filter_map(rank).max() else {
        let names: Vec<_> = candidates
            .iter()
            .map(|function| spelled(&function.names()[0]))
            .collect();
        return Err(format!(
            "{shown} has no function `{wanted}`{}",
            suggestion(&parts.join("::"), &names)
        ));
    };
    let matches: Vec<_> = candidates
        .iter()
        .filter(|function| rank(function) == Some(best))
        .collect();
    let same_but_for_cfg = |other: &&Function<'_>| {
        other.names() == matches[0].names() && other.conditions() != matches[0].conditions()
    };
    if matches[1..].iter().all(same_but_for_cfg) {
        return Ok(matches[0].clone());
    }
    let full = |function: &&Function<'_>| {
        let names = function.names();
        format!(
            "`{}` on line {}",
            spelled(names.get(1).unwrap_or(&names[0])),
            function.signature.span().start().line
        )
    };
    let choices = matches.iter().map(full).collect::<Vec<_>>().join(", ");
    Err(format!(
        "`{wanted}` in {shown} could be {choices}: name one in full, or a function that calls it"
    ))
}
