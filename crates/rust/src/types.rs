//! Finds the definitions that a signature may lead to, in any crate. It goes by names and errs towards too many:
//! the compiler decides which are meant.

use crate::additions::{Addition, Purpose};
use crate::function::Function;
use crate::project::Crate;
use crate::tree::{Overlay, Placed};
use crate::{cfg, derive};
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
/// Their errors can hold any other, so their fields say nothing.
const OPAQUE: [&str; 4] = ["anyhow", "eyre", "color_eyre", "miette"];
/// Imports that lead to each other would lengthen a path without end.
const MAX_PATH: usize = 10;

type Path = Vec<String>;

#[derive(Default)]
struct Index<'a> {
    definitions: BTreeMap<String, Vec<Placed<'a>>>,
    /// By the name that they bind; a glob's is `*`.
    imports: BTreeMap<String, BTreeSet<Path>>,
}

/// What to add so that the types of these functions, of the first crate, become `Data`.
pub fn additions(
    functions: &[&Function<'_>],
    crates: &[Crate],
    overlay: &Overlay,
) -> Vec<Addition> {
    let mut named = Paths::default();
    for function in functions {
        named.visit_signature(function.signature);
        for owner in function.owner.iter() {
            named.visit_type(&owner.self_ty);
            owner
                .items
                .iter()
                .filter(|item| matches!(item, ImplItem::Type(_)))
                .for_each(|it| named.visit_impl_item(it));
        }
    }
    let mut pending: Vec<_> = named.0.into_iter().map(|path| (0, path)).collect();
    let (mut seen, mut indexes, mut additions) = (BTreeSet::new(), BTreeMap::new(), Vec::new());
    while let Some((at, mut path)) = pending.pop() {
        path.retain(|part| !["crate", "self", "super"].contains(&part.as_str()));
        let (home, Some((name, modules))) = (&crates[at], path.split_last()) else {
            continue;
        };
        let standard = modules
            .first()
            .is_some_and(|first| ["std", "core", "alloc"].contains(&first.as_str()));
        let skipped = standard || home.is_binding() || OPAQUE.contains(&home.name.as_str());
        if skipped || path.len() > MAX_PATH || !seen.insert((at, path.clone())) {
            continue;
        }
        if let Some((_, library)) = home
            .dependencies
            .iter()
            .find(|(name, _)| modules.first() == Some(name))
        {
            pending.push((*library, path[1..].to_vec()));
            continue;
        }
        if ADAPTED
            .iter()
            .any(|(library, types)| *library == home.name && types.contains(&name.as_str()))
        {
            let library = format_ident!("{}", home.name);
            let adapter = Addition::at_root(
                at,
                home,
                quote!(::twinfuzz_support::adapt!(#library);),
                Purpose::Type,
            );
            additions.extend(seen.insert((at, Path::new())).then_some(adapter));
            continue;
        }
        let index = indexes
            .entry(at)
            .or_insert_with(|| Index::of(home, overlay));
        let imports = |name: &str| index.imports.get(name).into_iter().flatten();
        pending.extend(imports(&path[0]).map(|import| (at, [import, &path[1..]].concat())));
        if !modules.is_empty() {
            pending.push((at, path[1..].to_vec()));
            continue;
        }
        pending.extend(imports("*").map(|glob| (at, [&glob[..], &path].concat())));
        for placed in index.definitions.get(name).into_iter().flatten() {
            let mut named = Paths::default();
            named.visit_item(placed.item);
            pending.extend(named.0.into_iter().map(|path| (at, path)));
            let call = derive::call(
                placed.item,
                &home.options.borrow(),
                home.published.is_some(),
            );
            additions.extend(call.map(|call| Addition::beside(at, placed, call, Purpose::Type)));
        }
    }
    additions
}

impl<'a> Index<'a> {
    fn of(home: &'a Crate, overlay: &Overlay) -> Self {
        let mut index = Self::default();
        for placed in home.files(overlay).iter().flat_map(|file| file.items()) {
            match placed.item {
                Item::Struct(syn::ItemStruct { ident, .. })
                | Item::Enum(syn::ItemEnum { ident, .. })
                | Item::Type(syn::ItemType { ident, .. }) => {
                    index
                        .definitions
                        .entry(ident.unraw().to_string())
                        .or_default()
                        .push(placed);
                }
                Item::Use(import)
                    if cfg::conditions(&import.attrs).all(|it| cfg::possible(&it)) =>
                {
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
                return group
                    .items
                    .iter()
                    .for_each(|tree| self.import(tree, path.clone()));
            }
            UseTree::Glob(_) => "*".to_owned(),
            UseTree::Name(it) => {
                path.extend((it.ident != "self").then(|| it.ident.unraw().to_string()));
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
