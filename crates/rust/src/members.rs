//! Lists a file's public functions and types, and tells which methods those functions use.

use crate::derive::words;
use crate::function;
use crate::function::{Function, brings, type_name};
use crate::tree::{File, Placed};
use quote::ToTokens;
use std::collections::{BTreeMap, BTreeSet};
use syn::{ImplItem, Item, Visibility};
use twinfuzz_side::{Class, Members, Method};

/// The first of `files` is the target's, and the others are its modules.
pub fn of(files: &[File]) -> Members {
    let functions = function::public(&files[0], &files[1..]);
    let items: Vec<Placed<'_>> = files.iter().flat_map(File::items).collect();
    let used = names_used_by(&functions, files, &items);
    let mut members = Members {
        functions,
        ..Members::default()
    };
    for placed in &items {
        let (name, visibility) = match placed.item {
            Item::Struct(defined) => (&defined.ident, &defined.vis),
            Item::Enum(defined) => {
                members.variants.extend(
                    defined
                        .variants
                        .iter()
                        .map(|variant| variant.ident.to_string()),
                );
                (&defined.ident, &defined.vis)
            }
            _ => continue,
        };
        let name = name.to_string();
        if *visibility != Visibility::Inherited && is_offered(&files[0], placed, &name) {
            let methods = public_methods(&name, &items).map(|name| Method {
                is_used: used.contains(&name),
                name,
            });
            let methods = methods.collect();
            members.classes.push(Class {
                is_error: false,
                is_used: used.contains(&name),
                methods,
                name,
            });
        }
    }
    members
}

/// Whether the item is at the top of `root`, or re-exported there.
fn is_offered(root: &File, placed: &Placed<'_>, name: &str) -> bool {
    let mut path = placed.module().split_off(root.module.len());
    path.push(name.to_owned());
    let re_exports = |other: &Placed<'_>| match other.item {
        Item::Use(used) => {
            other.inline.is_empty()
                && used.vis != Visibility::Inherited
                && brings(&used.tree, &path)
        }
        _ => false,
    };
    path.len() == 1 || root.items().iter().any(re_exports)
}

fn public_methods(owner: &str, items: &[Placed<'_>]) -> impl Iterator<Item = String> {
    let blocks = items.iter().filter_map(move |placed| match placed.item {
        Item::Impl(block) if type_name(&block.self_ty).is_some_and(|name| name == owner) => {
            Some(block)
        }
        _ => None,
    });
    blocks
        .flat_map(|block| &block.items)
        .filter_map(|item| match item {
            ImplItem::Fn(method) if method.vis != Visibility::Inherited => {
                Some(method.sig.ident.to_string())
            }
            _ => None,
        })
}

/// The names that the functions mention, and in turn those that the definitions of these names mention.
fn names_used_by(functions: &[String], files: &[File], items: &[Placed<'_>]) -> BTreeSet<String> {
    let mut definitions = BTreeMap::<String, Vec<&dyn ToTokens>>::new();
    for Function {
        signature, body, ..
    } in files.iter().flat_map(function::all)
    {
        definitions
            .entry(signature.ident.to_string())
            .or_default()
            .extend([signature as &dyn ToTokens, body]);
    }
    for placed in items {
        let name = match placed.item {
            Item::Struct(item) => &item.ident,
            Item::Enum(item) => &item.ident,
            Item::Type(item) => &item.ident,
            Item::Const(item) => &item.ident,
            Item::Static(item) => &item.ident,
            _ => continue,
        };
        definitions
            .entry(name.to_string())
            .or_default()
            .push(placed.item);
    }
    let mut used = BTreeSet::new();
    let mut waiting = functions.to_vec();
    while let Some(name) = waiting.pop() {
        let code = definitions.remove(&name).unwrap_or_default();
        waiting.extend(
            code.iter()
                .flat_map(|part| words(part.to_token_stream()))
                .map(|word| word.to_string()),
        );
        used.insert(name);
    }
    used
}
