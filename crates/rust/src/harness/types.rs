//! Finds the structs and enums that a signature may lead to, in any crate, so that each gets an
//! implementation of `Data`.
//!
//! It follows names through imports, fields and dependencies, and errs towards too many. The
//! compiler decides which are meant, and an addition that it refuses is withdrawn.

use super::additions::{Addition, Purpose};
use super::derive;
use crate::source::cfg;
use crate::source::function::FunctionDef;
use crate::source::project::Crate;
use crate::source::tree::{LocatedItem, Overlay};
use quote::{format_ident, quote};
use std::collections::{BTreeMap, BTreeSet};
use syn::ext::IdentExt;
use syn::visit::Visit;
use syn::{ImplItem, Item, UseTree};

/// The libraries of `guest/adapters.rs`, with the types that it covers.
const ADAPTED: [(&str, &[&str]); 11] = [
    ("num_bigint", &["BigInt", "BigUint"]),
    ("num_rational", &["Ratio"]),
    ("rust_decimal", &["Decimal"]),
    ("bigdecimal", &["BigDecimal"]),
    ("uuid", &["Uuid"]),
    (
        "chrono",
        &[
            "NaiveDate",
            "NaiveTime",
            "NaiveDateTime",
            "DateTime",
            "Duration",
            "TimeDelta",
        ],
    ),
    ("indexmap", &["IndexMap", "IndexSet"]),
    ("hashbrown", &["HashMap", "HashSet"]),
    ("smallvec", &["SmallVec"]),
    ("bytes", &["Bytes"]),
    ("serde_json", &["Value", "Map"]),
];
/// Crates whose errors can hold any other, so that their fields say nothing.
const OPAQUE: [&str; 4] = ["anyhow", "eyre", "color_eyre", "miette"];
/// Imports that lead to each other would lengthen a path without end.
const MAX_PATH: usize = 10;

type Path = Vec<String>;

/// The types that one crate defines and imports, by their bare names.
#[derive(Default)]
struct Index<'a> {
    definitions: BTreeMap<String, Vec<LocatedItem<'a>>>,
    /// Paths by the name that they bind, which for a glob is `*`.
    imports: BTreeMap<String, BTreeSet<Path>>,
}

/// Returns what to add so that the types of these functions, of the first crate, become `Data`.
pub fn additions(
    functions: &[&FunctionDef<'_>],
    crates: &[Crate],
    overlay: &Overlay,
) -> Vec<Addition> {
    let mut named = Paths::default();
    for function in functions {
        named.visit_signature(function.signature);
        let Some(owner) = function.owner else {
            continue;
        };
        named.visit_type(&owner.self_ty);
        for item in &owner.items {
            if matches!(item, ImplItem::Type(_)) {
                named.visit_impl_item(item);
            }
        }
    }
    let mut search = Search {
        crates,
        overlay,
        pending: named.0.into_iter().map(|path| (0, path)).collect(),
        indexes: BTreeMap::new(),
        adapted: BTreeSet::new(),
        additions: Vec::new(),
    };
    let mut seen = BTreeSet::new();
    while let Some((at, mut path)) = search.pending.pop() {
        path.retain(|part| !["crate", "self", "super"].contains(&part.as_str()));
        if path.len() <= MAX_PATH && seen.insert((at, path.clone())) {
            search.follow(at, &path);
        }
    }
    search.additions
}

/// Crates are known by their indexes.
struct Search<'a> {
    crates: &'a [Crate],
    overlay: &'a Overlay,
    /// Paths that are still to be followed, each with the crate that it is written in.
    pending: Vec<(usize, Path)>,
    indexes: BTreeMap<usize, Index<'a>>,
    /// The libraries that have been given their adapter.
    adapted: BTreeSet<usize>,
    additions: Vec<Addition>,
}

impl Search<'_> {
    /// Takes one step along a path that is written in the crate `at`.
    fn follow(&mut self, at: usize, path: &[String]) {
        let krate = &self.crates[at];
        let Some((name, modules)) = path.split_last() else {
            return;
        };
        let first = modules.first();
        let is_standard = first.is_some_and(|it| ["std", "core", "alloc"].contains(&it.as_str()));
        if is_standard || krate.is_binding() || OPAQUE.contains(&krate.name.as_str()) {
            return;
        }
        if let Some((_, library)) = krate
            .dependencies
            .iter()
            .find(|(name, _)| first == Some(name))
        {
            return self.pending.push((*library, path[1..].to_vec()));
        }
        let has_adapter = ADAPTED
            .iter()
            .any(|(library, types)| *library == krate.name && types.contains(&name.as_str()));
        if has_adapter {
            if self.adapted.insert(at) {
                let library = format_ident!("{}", krate.name);
                let call = quote!(::twinfuzz_support::adapt!(#library););
                self.additions
                    .push(Addition::at_root(at, krate, call, Purpose::Type));
            }
            return;
        }
        let index = self
            .indexes
            .entry(at)
            .or_insert_with(|| Index::of(krate, self.overlay));
        let imports = |name: &str| index.imports.get(name).into_iter().flatten();
        for import in imports(&path[0]) {
            self.pending.push((at, [import, &path[1..]].concat()));
        }
        if !modules.is_empty() {
            return self.pending.push((at, path[1..].to_vec()));
        }
        for glob in imports("*") {
            self.pending.push((at, [glob, path].concat()));
        }
        for located in index.definitions.get(name).into_iter().flatten() {
            let mut named = Paths::default();
            named.visit_item(located.item);
            self.pending
                .extend(named.0.into_iter().map(|path| (at, path)));
            let is_published = krate.published.is_some();
            if let Some(call) = derive::call(located.item, &krate.options.borrow(), is_published) {
                self.additions
                    .push(Addition::beside(at, located, call, Purpose::Type));
            }
        }
    }
}

impl<'a> Index<'a> {
    fn of(krate: &'a Crate, overlay: &Overlay) -> Self {
        let mut index = Self::default();
        for located in krate.files(overlay).iter().flat_map(|file| file.items()) {
            match located.item {
                Item::Struct(syn::ItemStruct { ident, .. })
                | Item::Enum(syn::ItemEnum { ident, .. })
                | Item::Type(syn::ItemType { ident, .. }) => {
                    index
                        .definitions
                        .entry(ident.unraw().to_string())
                        .or_default()
                        .push(located);
                }
                Item::Use(import) if cfg::may_be_enabled(&import.attrs) => {
                    index.import(&import.tree, Path::new());
                }
                Item::ExternCrate(syn::ItemExternCrate {
                    ident,
                    rename: Some((_, name)),
                    ..
                }) => {
                    index
                        .imports
                        .entry(name.to_string())
                        .or_default()
                        .insert(vec![ident.to_string()]);
                }
                _ => {}
            }
        }
        index
    }

    fn import(&mut self, tree: &UseTree, mut path: Path) {
        let name = match tree {
            UseTree::Path(step) => {
                return self.import(
                    &step.tree,
                    [path, vec![step.ident.unraw().to_string()]].concat(),
                );
            }
            UseTree::Group(group) => {
                for tree in &group.items {
                    self.import(tree, path.clone());
                }
                return;
            }
            UseTree::Glob(_) => "*".to_owned(),
            UseTree::Name(it) => {
                if it.ident != "self" {
                    path.push(it.ident.unraw().to_string());
                }
                path.last().cloned().unwrap_or_default()
            }
            UseTree::Rename(it) => {
                path.push(it.ident.unraw().to_string());
                it.rename.unraw().to_string()
            }
        };
        self.imports.entry(name).or_default().insert(path);
    }
}

/// The paths of the types that some syntax names, but for the primitive ones.
#[derive(Default)]
struct Paths(Vec<Path>);

impl Visit<'_> for Paths {
    fn visit_type_path(&mut self, named: &syn::TypePath) {
        let path: Path = named
            .path
            .segments
            .iter()
            .map(|segment| segment.ident.unraw().to_string())
            .collect();
        let built_in =
            "bool char str f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize Self";
        if !built_in.split(' ').any(|name| path == [name]) {
            self.0.push(path);
        }
        syn::visit::visit_type_path(self, named);
    }
}
