//! Reads and parses the files that a crate's modules reach.
//!
//! It follows `mod`, `#[path]`, `include!` and the `mod` lines inside macros such as `cfg_if!`.
//! Where several files could be meant it takes all that exist, and the build later tells which
//! rustc read.

use super::cfg;
use crate::paths::normalized;
use proc_macro2::{TokenStream, TokenTree};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use syn::ext::IdentExt;
use syn::{Attribute, Item, ItemMod, Meta};

/// Text that stands in for files, by canonical path.
pub type Overlay = BTreeMap<PathBuf, String>;

pub struct File {
    pub path: PathBuf,
    /// Its text, without a byte-order mark.
    pub text: String,
    pub syntax: syn::Result<syn::File>,
    /// Its module's path from the crate's root.
    pub module: Vec<String>,
    /// The conditions on the modules that lead to it.
    conditions: Vec<Meta>,
}

/// An item of a file, or of a module that is written inside the file.
#[derive(Clone)]
pub struct LocatedItem<'a> {
    pub file: &'a File,
    pub item: &'a Item,
    /// The modules around it that are written inside the file, outermost first.
    pub inline: Vec<&'a ItemMod>,
}

impl File {
    /// Returns its items and those of its inline modules, except for modules that are surely off.
    pub fn items(&self) -> Vec<LocatedItem<'_>> {
        fn collect<'a>(
            file: &'a File,
            items: &'a [Item],
            inline: &[&'a ItemMod],
            found: &mut Vec<LocatedItem<'a>>,
        ) {
            for item in items {
                found.push(LocatedItem {
                    file,
                    item,
                    inline: inline.to_vec(),
                });
                if let Item::Mod(module) = item
                    && let Some((_, items)) = &module.content
                    && cfg::may_be_enabled(&module.attrs)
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

    /// Returns a message for the user if the file could not be parsed. `shown` names it.
    pub fn check_parsed(&self, shown: &str) -> Result<(), String> {
        let Err(error) = &self.syntax else {
            return Ok(());
        };
        let line = error.span().start().line;
        Err(format!(
            "{shown}:{line}: this is not Rust in the syntax of today's editions: {error}"
        ))
    }

    /// Whether this is the file at a canonical path.
    pub fn is(&self, canonical: &Path) -> bool {
        self.path == canonical || self.path.canonicalize().is_ok_and(|path| path == canonical)
    }
}

impl LocatedItem<'_> {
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

/// Reads `root`, which is the module `module`, and all the files that it reaches. The root comes
/// first. Files that cannot be read are left for the compiler to report.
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

/// A file that may hold a module.
struct Declared {
    path: PathBuf,
    /// Whether its own modules are beside it, as those of `lib.rs` and `mod.rs` are.
    owns_folder: bool,
    module: Vec<String>,
    conditions: Vec<Meta>,
}

impl Declared {
    /// Returns the two usual files of `mod name;` in `folder`, after those that `#[path]` names.
    fn candidates(
        folder: &Path,
        name: &str,
        explicit: &[PathBuf],
        parent: &[String],
        conditions: &[Meta],
    ) -> Vec<Self> {
        let candidate = |path: &Path, owns_folder| Self {
            path: normalized(path),
            owns_folder,
            module: [parent, &[name.to_owned()]].concat(),
            conditions: conditions.to_vec(),
        };
        let mut all = Vec::from_iter(explicit.iter().map(|path| candidate(path, true)));
        all.push(candidate(&folder.join(format!("{name}.rs")), false));
        all.push(candidate(&folder.join(name).join("mod.rs"), true));
        all
    }
}

/// Returns the files that `file` may declare as modules, and then those that it includes.
fn declared(file: &File, owns_folder: bool) -> Vec<Declared> {
    let beside = file.path.parent().unwrap_or(&file.path);
    let base = if owns_folder {
        beside.to_owned()
    } else {
        file.path.with_extension("")
    };
    let mut found = Vec::new();
    if file.syntax.is_err() {
        for name in file.text.parse().map(modules_in).unwrap_or_default() {
            found.extend(Declared::candidates(
                &base,
                &name,
                &[],
                &file.module,
                &file.conditions,
            ));
        }
    }
    let mut included = Vec::new();
    for located in file.items() {
        if !matches!(located.item, Item::Mod(_) | Item::Macro(_)) {
            continue;
        }
        let mut folder = base.clone();
        for module in &located.inline {
            let explicit = explicit_paths(&module.attrs).pop();
            folder.push(explicit.unwrap_or(module.ident.unraw().to_string()));
        }
        let parent = located.module();
        let mut conditions = located.conditions();
        match located.item {
            Item::Mod(module) if module.content.is_none() && cfg::may_be_enabled(&module.attrs) => {
                let from = if located.inline.is_empty() {
                    beside
                } else {
                    &folder
                };
                let explicit = explicit_paths(&module.attrs);
                let explicit = Vec::from_iter(explicit.iter().map(|path| from.join(path)));
                conditions.extend(cfg::conditions(&module.attrs));
                let name = module.ident.unraw().to_string();
                found.extend(Declared::candidates(
                    &folder,
                    &name,
                    &explicit,
                    &parent,
                    &conditions,
                ));
            }
            Item::Macro(call) if call.mac.path.is_ident("include") => {
                if let Ok(path) = call.mac.parse_body::<syn::LitStr>() {
                    included.push(Declared {
                        path: normalized(&beside.join(path.value())),
                        owns_folder: true,
                        module: parent,
                        conditions,
                    });
                }
            }
            Item::Macro(call) => {
                for name in modules_in(call.mac.tokens.clone()) {
                    found.extend(Declared::candidates(
                        &folder,
                        &name,
                        &[],
                        &parent,
                        &conditions,
                    ));
                }
            }
            _ => {}
        }
    }
    found.append(&mut included);
    found
}

/// Returns what `#[path]` says, inside `cfg_attr` too.
fn explicit_paths(attributes: &[Attribute]) -> Vec<String> {
    cfg::expand_cfg_attr(attributes)
        .filter(|meta| meta.path().is_ident("path"))
        .filter_map(|meta| cfg::text(&meta))
        .collect()
}

/// Finds each `mod name;` among tokens that cannot be parsed, such as those of `cfg_if!`.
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

/// Reads a crate of these files, of which the first is the root.
#[cfg(test)]
pub fn read_texts(files: &[(&str, &str)]) -> Vec<File> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    read(&folder.path().join(files[0].0), Vec::new(), &Overlay::new())
}

#[cfg(test)]
mod tests {
    #[test]
    fn modules_are_followed_in_every_form_but_not_into_tests() {
        let root = r#"mod a; mod inline { mod c; } #[path = "elsewhere.rs"] mod d;
            cfg_if! { if #[cfg(unix)] { mod e; } } #[cfg(test)] mod tests; mod missing;
            include!("part.rs");"#;
        let files = super::read_texts(&[
            ("lib.rs", root),
            ("a.rs", "mod b; this does not parse"),
            ("a/b.rs", ""),
            ("inline/c.rs", ""),
            ("elsewhere.rs", ""),
            ("e/mod.rs", ""),
            ("tests.rs", ""),
            ("part.rs", ""),
        ]);
        let modules = Vec::from_iter(files.iter().map(|file| file.module.join("::")));
        assert_eq!(modules, ["", "a", "a::b", "inline::c", "d", "e", ""]);
    }
}
