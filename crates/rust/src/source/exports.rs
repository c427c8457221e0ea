//! Lists what a file offers to code outside it, under the names by which that code knows it.
//!
//! That is its `pub` items, what its `pub use` lines bring in, and the same of each `pub mod`.

use super::cfg;
use super::tree::{File, LocatedItem};
use syn::ext::IdentExt;
use syn::{Attribute, Ident, Item, UseTree, Visibility};

/// Imports may form a cycle, so no more than this many are followed in a row.
const LONGEST_CHAIN: usize = 8;
const STANDARD_CRATES: [&str; 3] = ["std", "core", "alloc"];

#[derive(Clone)]
pub struct Export<'a> {
    /// Its path from the file, as callers write it.
    pub path: Vec<String>,
    /// A function, a type or a module. It is `None` for an item of another crate.
    pub definition: Option<LocatedItem<'a>>,
}

impl Export<'_> {
    pub fn name(&self) -> String {
        self.path.join("::")
    }

    /// The path of its definition from the crate's root.
    pub fn defined_at(&self) -> Option<Vec<String>> {
        let located = self.definition.as_ref()?;
        let mut path = located.module();
        path.push(declaration(located.item)?.0.unraw().to_string());
        Some(path)
    }

    fn is_module(&self) -> bool {
        matches!(&self.definition, Some(it) if matches!(it.item, Item::Mod(_)))
    }
}

/// What `file` offers, without the modules themselves. An item that has several paths is listed
/// under the shortest ones.
pub fn of<'a>(file: &'a File, files: &'a [File]) -> Vec<Export<'a>> {
    let resolver = Resolver {
        items: files.iter().flat_map(File::items).collect(),
        root: &file.module,
        is_library: file.path.ends_with("lib.rs"),
    };
    let mut exports: Vec<Export<'a>> = Vec::new();
    let mut visited = vec![file.module.clone()];
    let mut modules = vec![(Vec::new(), file.module.clone())];
    while !modules.is_empty() {
        let (prefix, module) = modules.remove(0);
        for mut export in resolver.names_in(&module, None, true, 0) {
            export.path.splice(0..0, prefix.iter().cloned());
            let defined_at = export.defined_at();
            let is_listed = |other: &Export<'_>| {
                let is_nearer = other.path.len() < export.path.len();
                other.path == export.path
                    || (is_nearer && defined_at.is_some() && other.defined_at() == defined_at)
            };
            if !export.is_module() {
                if !exports.iter().any(is_listed) {
                    exports.push(export);
                }
            } else if let Some(inner) = defined_at.filter(|it| !visited.contains(it)) {
                visited.push(inner.clone());
                modules.push((export.path, inner));
            }
        }
    }
    exports
}

/// The path from `file` of the definition that it offers as `wanted`, or of a method of that.
pub fn definition_of(wanted: &[String], file: &File, files: &[File]) -> Option<Vec<String>> {
    let exports = of(file, files);
    let export = exports.iter().find(|it| wanted.starts_with(&it.path))?;
    let defined_at = export.defined_at()?;
    let from_file = defined_at.strip_prefix(file.module.as_slice())?;
    Some([from_file, &wanted[export.path.len()..]].concat())
}

fn declaration(item: &Item) -> Option<(&Ident, &Visibility, &[Attribute])> {
    match item {
        Item::Fn(it) => Some((&it.sig.ident, &it.vis, &it.attrs)),
        Item::Struct(it) => Some((&it.ident, &it.vis, &it.attrs)),
        Item::Enum(it) => Some((&it.ident, &it.vis, &it.attrs)),
        Item::Type(it) => Some((&it.ident, &it.vis, &it.attrs)),
        Item::Mod(it) => Some((&it.ident, &it.vis, &it.attrs)),
        _ => None,
    }
}

/// One leaf of a `use`: a path, and the name that it gets. A glob has no name.
struct Import {
    path: Vec<String>,
    name: Option<String>,
}

fn imports(tree: &UseTree, prefix: &[String]) -> Vec<Import> {
    let extended = |ident: &Ident| {
        let mut path = prefix.to_vec();
        if ident != "self" || path.is_empty() {
            path.push(ident.unraw().to_string());
        }
        path
    };
    let (path, name) = match tree {
        UseTree::Path(step) => return imports(&step.tree, &extended(&step.ident)),
        UseTree::Group(group) => {
            let trees = group.items.iter();
            return trees.flat_map(|tree| imports(tree, prefix)).collect();
        }
        UseTree::Name(it) => (extended(&it.ident), extended(&it.ident).pop()),
        UseTree::Rename(it) => (extended(&it.ident), Some(it.rename.unraw().to_string())),
        UseTree::Glob(_) => (prefix.to_vec(), None),
    };
    vec![Import { path, name }]
}

struct Resolver<'a> {
    items: Vec<LocatedItem<'a>>,
    root: &'a [String],
    /// Whether the file is a crate's root, outside which `pub(crate)` is not seen.
    is_library: bool,
}

impl<'a> Resolver<'a> {
    fn is_public(&self, visibility: &Visibility) -> bool {
        match visibility {
            Visibility::Public(_) => true,
            Visibility::Inherited => false,
            _ => !self.is_library,
        }
    }

    /// The names that `module` declares or imports, or only `wanted`. Those of globs come last, as
    /// any other hides them. `chain` counts the imports that led here.
    fn names_in(
        &self,
        module: &[String],
        wanted: Option<&str>,
        only_public: bool,
        chain: usize,
    ) -> Vec<Export<'a>> {
        let is_seen = |visibility, attributes| {
            cfg::may_be_enabled(attributes) && (!only_public || self.is_public(visibility))
        };
        let is_wanted = |name: &str| name != "_" && wanted.is_none_or(|wanted| wanted == name);
        let mut names = Vec::new();
        let mut globs = Vec::new();
        for located in self.items.iter().filter(|it| it.module() == module) {
            if let Some((ident, visibility, attributes)) = declaration(located.item) {
                let name = ident.unraw().to_string();
                if is_seen(visibility, attributes) && is_wanted(&name) {
                    names.push(Export {
                        path: vec![name],
                        definition: Some(located.clone()),
                    });
                }
            } else if let Item::Use(used) = located.item
                && is_seen(&used.vis, &used.attrs)
                && chain < LONGEST_CHAIN
            {
                for Import { path, name } in imports(&used.tree, &[]) {
                    match name {
                        Some(name) if is_wanted(&name) => {
                            names.extend(self.imported(module, &path, &name, chain + 1));
                        }
                        Some(_) => {}
                        None => globs.push(path),
                    }
                }
            }
        }
        if wanted.is_none() || names.is_empty() {
            for path in globs {
                if let Some(source) = self.module_at(module, &path, chain + 1) {
                    names.extend(self.names_in(&source, wanted, only_public, chain + 1));
                }
            }
        }
        names
    }

    /// What `use path as name` in `module` brings in.
    fn imported(
        &self,
        module: &[String],
        path: &[String],
        name: &str,
        chain: usize,
    ) -> Vec<Export<'a>> {
        let Some((last, outer)) = path.split_last() else {
            return Vec::new();
        };
        let named = |definition| Export {
            path: vec![name.to_owned()],
            definition,
        };
        if let Some(source) = self.module_at(module, outer, chain) {
            let found = self.names_in(&source, Some(last), false, chain);
            return found.into_iter().map(|it| named(it.definition)).collect();
        }
        let is_local = ["crate", "self", "super"].contains(&&*path[0])
            || !self
                .names_in(module, Some(&path[0]), false, LONGEST_CHAIN)
                .is_empty();
        if is_local || STANDARD_CRATES.contains(&&*path[0]) {
            return Vec::new();
        }
        vec![named(None)]
    }

    /// The module that `path` names in `from`.
    fn module_at(&self, from: &[String], path: &[String], chain: usize) -> Option<Vec<String>> {
        let mut module = from.to_vec();
        for segment in path {
            match segment.as_str() {
                "crate" => module.clear(),
                "self" => {}
                "super" => _ = module.pop()?,
                name => {
                    let declared = self.names_in(&module, Some(name), false, LONGEST_CHAIN);
                    let found = declared.into_iter().find(Export::is_module).or_else(|| {
                        // A glob's own path must not be sought through that glob again and again.
                        let chain = chain.max(LONGEST_CHAIN - 1);
                        let imported = self.names_in(&module, Some(name), false, chain);
                        imported.into_iter().find(Export::is_module)
                    });
                    module = found?.defined_at()?;
                }
            }
        }
        module.starts_with(self.root).then_some(module)
    }
}

#[cfg(test)]
mod tests {
    use crate::source::tree::read_texts;

    const MODULE: &str = "pub fn c() {} pub fn d() {} fn e() {} pub use self::deep::T;
        mod deep { pub struct T; } use super::*;";

    /// Each export of a root that has the module `m`, with its definition where that is elsewhere.
    fn exports(name: &str, root: &str) -> String {
        let files = read_texts(&[(name, root), ("m.rs", MODULE)]);
        let show = |export: &super::Export<'_>| match export.defined_at() {
            Some(path) if path == export.path => export.name(),
            path => format!("{}={}", export.name(), path.unwrap_or_default().join("::")),
        };
        Vec::from_iter(super::of(&files[0], &files).iter().map(show)).join(" ")
    }

    #[test]
    fn re_exports_lead_to_their_definitions() {
        for (root, expected) in [
            ("mod m; pub use m::c; pub fn a() {} fn b() {}", "c=m::c a"),
            (
                "mod m; pub use crate::m::{c as x, T};",
                "x=m::c T=m::deep::T",
            ),
            (
                "mod m; pub use m::*; pub fn d() {}",
                "d c=m::c T=m::deep::T",
            ),
            ("mod m; use m::c; #[cfg(test)] pub use m::d;", ""),
            ("pub use other::f; pub use std::mem::swap;", "f="),
        ] {
            assert_eq!(exports("lib.rs", root), expected, "{root}");
        }
    }

    #[test]
    fn a_public_module_offers_what_has_no_shorter_path() {
        let root = "pub mod m; pub use m::c; pub mod again { pub use crate::*; }";
        assert_eq!(exports("lib.rs", root), "c=m::c m::d m::T=m::deep::T");
    }

    #[test]
    fn a_crates_root_hides_what_is_public_only_within_the_crate() {
        let root = "pub(crate) fn a() {} pub fn b() {}";
        assert_eq!(exports("lib.rs", root), "b");
        assert_eq!(exports("port.rs", root), "a b");
    }
}
