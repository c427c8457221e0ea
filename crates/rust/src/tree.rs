//! Reads the files that a crate's modules reach.

use crate::cfg;
use proc_macro2::{TokenStream, TokenTree};
use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use syn::ext::IdentExt;
use syn::{Attribute, Item, Meta};

/// Text that stands in for files, by canonical path.
pub type Overlay = BTreeMap<PathBuf, String>;

pub struct File {
    pub path: PathBuf,
    /// Without a byte-order mark.
    pub text: String,
    pub syntax: syn::Result<syn::File>,
    /// From the crate's root.
    pub module: Vec<String>,
    /// The conditions on the modules that lead to it.
    conditions: Vec<Meta>,
}

/// An item of a file, or of a module that is written inside the file.
#[derive(Clone)]
pub struct Placed<'a> {
    pub file: &'a File,
    pub item: &'a Item,
    pub inline: Vec<&'a syn::ItemMod>,
}

impl File {
    pub fn items(&self) -> Vec<Placed<'_>> {
        fn collect<'a>(
            file: &'a File,
            items: &'a [Item],
            inline: &[&'a syn::ItemMod],
            found: &mut Vec<Placed<'a>>,
        ) {
            for item in items {
                found.push(Placed {
                    file,
                    item,
                    inline: inline.to_vec(),
                });
                if let Item::Mod(module) = item
                    && let Some((_, items)) = &module.content
                    && is_possible(&module.attrs)
                {
                    collect(file, items, &[inline, &[module]].concat(), found);
                }
            }
        }
        let mut found = Vec::new();
        collect(
            self,
            self.syntax.as_ref().map_or(&[], |syntax| &syntax.items),
            &[],
            &mut found,
        );
        found
    }

    pub fn is(&self, canonical: &Path) -> bool {
        self.path == canonical || self.path.canonicalize().is_ok_and(|path| path == canonical)
    }
}

impl Placed<'_> {
    pub fn module(&self) -> Vec<String> {
        let inline = self
            .inline
            .iter()
            .map(|module| module.ident.unraw().to_string());
        self.file.module.iter().cloned().chain(inline).collect()
    }

    /// The conditions on the modules around it.
    pub fn conditions(&self) -> Vec<Meta> {
        let inline = self
            .inline
            .iter()
            .flat_map(|module| cfg::conditions(&module.attrs));
        self.file.conditions.iter().cloned().chain(inline).collect()
    }
}

/// The root comes first. Files that cannot be read are left for the compiler to report.
pub fn read(root: &Path, module: Vec<String>, overlay: &Overlay) -> Vec<File> {
    let mut files: Vec<File> = Vec::new();
    let mut pending = vec![Declared {
        path: root.to_owned(),
        owns_folder: true,
        module,
        conditions: Vec::new(),
    }];
    while let Some(Declared {
        path,
        owns_folder,
        module,
        mut conditions,
    }) = pending.pop()
    {
        if files.iter().any(|file| file.path == path) {
            continue;
        }
        let stand_in = path
            .canonicalize()
            .ok()
            .and_then(|canonical| overlay.get(&canonical).cloned());
        let Some(text) = stand_in.or_else(|| std::fs::read_to_string(&path).ok()) else {
            continue;
        };
        let text = text.trim_start_matches('\u{feff}').to_owned();
        let syntax = syn::parse_file(&text);
        conditions.extend(
            syntax
                .iter()
                .flat_map(|syntax| cfg::conditions(&syntax.attrs)),
        );
        let file = File {
            path,
            text,
            syntax,
            module,
            conditions,
        };
        pending.extend(declared(&file, owns_folder).into_iter().rev());
        files.push(file);
    }
    files
}

struct Declared {
    path: PathBuf,
    /// Whether its own modules are beside it, as those of `lib.rs` and `mod.rs` are.
    owns_folder: bool,
    module: Vec<String>,
    conditions: Vec<Meta>,
}

fn declared(file: &File, owns_folder: bool) -> Vec<Declared> {
    let beside = file.path.parent().unwrap_or(&file.path);
    let base = if owns_folder {
        beside.to_owned()
    } else {
        file.path.with_extension("")
    };
    let mut found = Vec::new();
    let mut declare = |folder: &Path,
                       name: String,
                       paths: Vec<PathBuf>,
                       module: &[String],
                       conditions: &[Meta]| {
        let usual = [
            (folder.join(format!("{name}.rs")), false),
            (folder.join(&name).join("mod.rs"), true),
        ];
        found.extend(paths.into_iter().map(|path| (path, true)).chain(usual).map(
            |(path, owns_folder)| Declared {
                path: normal(&path),
                owns_folder,
                module: [module, std::slice::from_ref(&name)].concat(),
                conditions: conditions.to_vec(),
            },
        ));
    };
    if file.syntax.is_err() {
        let names = file.text.parse().map(modules_in).unwrap_or_default();
        names
            .into_iter()
            .for_each(|name| declare(&base, name, Vec::new(), &file.module, &file.conditions));
    }
    let mut included = Vec::new();
    for placed in file.items() {
        let step = |module: &&syn::ItemMod| {
            paths(&module.attrs)
                .pop()
                .unwrap_or(module.ident.unraw().to_string())
        };
        let folder = placed
            .inline
            .iter()
            .map(step)
            .fold(base.clone(), |folder, step| folder.join(step));
        match placed.item {
            Item::Mod(module) if module.content.is_none() && is_possible(&module.attrs) => {
                let from = if placed.inline.is_empty() {
                    beside
                } else {
                    &folder
                };
                let paths = paths(&module.attrs)
                    .iter()
                    .map(|path| from.join(path))
                    .collect();
                let conditions: Vec<_> = placed
                    .conditions()
                    .into_iter()
                    .chain(cfg::conditions(&module.attrs))
                    .collect();
                declare(
                    &folder,
                    module.ident.unraw().to_string(),
                    paths,
                    &placed.module(),
                    &conditions,
                );
            }
            Item::Macro(call) if call.mac.path.is_ident("include") => {
                included.extend(call.mac.parse_body::<syn::LitStr>().map(|path| Declared {
                    path: normal(&beside.join(path.value())),
                    owns_folder: true,
                    module: placed.module(),
                    conditions: placed.conditions(),
                }));
            }
            Item::Macro(call) => {
                for name in modules_in(call.mac.tokens.clone()) {
                    declare(
                        &folder,
                        name,
                        Vec::new(),
                        &placed.module(),
                        &placed.conditions(),
                    );
                }
            }
            _ => {}
        }
    }
    found.append(&mut included);
    found
}

fn is_possible(attributes: &[Attribute]) -> bool {
    cfg::conditions(attributes).all(|condition| cfg::possible(&condition))
}

/// What `#[path]` says, inside `cfg_attr` too.
fn paths(attributes: &[Attribute]) -> Vec<String> {
    let metas =
        attributes
            .iter()
            .flat_map(|attribute| match attribute.path().is_ident("cfg_attr") {
                true => cfg::arguments(&attribute.meta),
                false => vec![attribute.meta.clone()],
            });
    metas
        .filter(|meta| meta.path().is_ident("path"))
        .filter_map(|meta| cfg::text(&meta))
        .collect()
}

/// Each `mod name;` among tokens that cannot be parsed, such as those of `cfg_if!`.
fn modules_in(tokens: TokenStream) -> Vec<String> {
    let tokens = Vec::from_iter(tokens);
    let at = |index| match &tokens[index..] {
        [
            TokenTree::Ident(word),
            TokenTree::Ident(name),
            TokenTree::Punct(end),
            ..,
        ] if word == "mod" && end.as_char() == ';' => {
            vec![name.unraw().to_string()]
        }
        [TokenTree::Group(group), ..] => modules_in(group.stream()),
        _ => Vec::new(),
    };
    (0..tokens.len()).flat_map(at).collect()
}

/// Without `.` and `..`.
pub fn normal(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut normal, part| {
        if part == Component::ParentDir {
            normal.pop();
        } else {
            normal.push(part);
        }
        normal
    })
}
