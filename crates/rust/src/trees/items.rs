//! Reads a crate's structs, enums, traits and `impl` blocks from the compiler's dump of its HIR,
//! in which macros are expanded and paths are resolved.

use super::sources::{Source, read_span};
use super::term::{Parts, Term};
use super::ty::{Sort, Ty};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// What paths call the crate that is lowered.
pub const OWN: &str = "crate";
/// How far type aliases are followed.
const DEEPEST_ALIAS: usize = 16;
/// Where the standard traits are whose one argument is `Self` by default.
const BINARY_TRAITS: [&str; 4] = [
    "core::cmp::Partial",
    "core::ops::arith::",
    "core::ops::bit::",
    "core::iter::traits::accum::",
];

#[derive(Default, Serialize, Deserialize)]
pub struct Items {
    /// By their names in types.
    pub types: BTreeMap<String, Definition>,
    /// The number of each trait's generic arguments, with `Self`.
    pub traits: BTreeMap<String, usize>,
    pub impls: Vec<Impl>,
    /// The names that may each stand for several types. `types` has none of these.
    pub ambiguous: BTreeSet<String>,
}

/// A struct or an enum. Its parameters are numbered without its lifetimes.
#[derive(Clone, Serialize, Deserialize)]
pub struct Definition {
    pub is_enum: bool,
    pub variants: Vec<Variant>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Variant {
    pub name: String,
    pub fields: Vec<(Option<String>, Ty)>,
    /// The path of the constant that gives its number.
    pub discriminant: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Impl {
    pub path: String,
    pub of_trait: Option<String>,
    /// `Self`, and then the trait's arguments.
    pub header: Vec<Ty>,
    /// How many generic parameters it has.
    pub parameters: usize,
    pub is_derived: bool,
    /// The names of its functions, constants and types.
    pub members: Vec<String>,
    pub types: BTreeMap<String, Ty>,
}

/// What the names in a type stand for.
#[derive(Clone)]
struct Scope<'a> {
    /// The kind of each item, by its path.
    kinds: &'a BTreeMap<String, Term<'a>>,
    parameters: Vec<String>,
    own_type: Ty,
    depth: usize,
}

impl Items {
    /// Each node is an item of the HIR, on one line. `crates` are the others that the code names.
    pub fn read(nodes: &[String], sources: &[Source], crates: &BTreeSet<&str>) -> Self {
        let mut kinds = BTreeMap::new();
        let mut spans = BTreeMap::new();
        for node in nodes {
            let parts = Term(node).parts();
            let path = parts.get("owner_id").and_then(|it| it.definition(OWN));
            if let Some((path, kind)) = path.zip(parts.get("kind")) {
                let span = parts.get("span").and_then(|it| read_span(it, sources));
                spans.insert(path.clone(), span);
                kinds.insert(path, kind);
            }
        }
        let mut items = Self::default();
        for (path, kind) in &kinds {
            let parts = kind.parts();
            let name = path.trim_start_matches("crate::");
            match kind.head() {
                "Struct" | "Enum" => {
                    let definition = Scope::of_type(&kinds, name, &parts).definition(name, &parts);
                    items
                        .types
                        .extend(definition.map(|it| (name.to_owned(), it)));
                }
                "Trait" => {
                    let count = parameters(parts.headed("Generics"), true).len();
                    items.traits.insert(path.clone(), 1 + count);
                }
                "Impl" => {
                    let written = spans[path].map(|it| &sources[it.file].text[it.start..it.end]);
                    let block = Scope::implementation(&kinds, path, *kind, written);
                    items
                        .impls
                        .push(block.unwrap_or_else(|| Impl::unreadable(path)));
                }
                _ => {}
            }
        }
        items.forget_ambiguous_types(crates);
        items.confirm_equalities();
        items
    }

    /// A path numbers the items that share a name, as in `f::Unit#1`, but a body's types do not.
    /// Nor do they tell a module from a crate of its name.
    fn forget_ambiguous_types(&mut self, crates: &BTreeSet<&str>) {
        let is_ambiguous = |name: &&String| {
            let module = name.split_once("::").map(|(first, _)| first);
            unnumbered(name) != **name || module.is_some_and(|it| crates.contains(it))
        };
        let names = self.types.keys().filter(is_ambiguous);
        self.ambiguous = names.map(|it| unnumbered(it)).collect();
        self.types
            .retain(|name, _| !self.ambiguous.contains(&unnumbered(name)));
    }

    /// Another crate's derive may be called `PartialEq` too. Only the compiler's own leaves a mark.
    fn confirm_equalities(&mut self) {
        let marks = self
            .impls
            .iter()
            .filter(|it| it.is_of("StructuralPartialEq"));
        let marked = Vec::from_iter(marks.map(|it| it.header[0].name.clone()));
        for block in self.impls.iter_mut().filter(|it| it.is_of("PartialEq")) {
            block.is_derived &= marked.contains(&block.header[0].name);
        }
    }

    /// Whether each impl was read, and no type is named like a standard one.
    pub(super) fn are_readable(&self) -> bool {
        let seems_standard = |name: &String| {
            let first = name.split("::").next().unwrap_or_default();
            matches!(first, "std" | "core" | "alloc" | "str") || Ty::plain(name, []).is_scalar()
        };
        !self.types.keys().any(seems_standard) && self.impls.iter().all(|it| !it.header.is_empty())
    }
}

impl Impl {
    fn unreadable(path: &str) -> Self {
        Self {
            path: path.to_owned(),
            of_trait: None,
            header: Vec::new(),
            parameters: 0,
            is_derived: false,
            members: Vec::new(),
            types: BTreeMap::new(),
        }
    }

    /// Whether it implements the standard trait of this name.
    pub fn is_of(&self, name: &str) -> bool {
        let path = self.of_trait.as_deref().unwrap_or_default();
        path.starts_with("core::") && last_word(path) == name
    }
}

pub fn last_word(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path)
}

fn unnumbered(path: &str) -> String {
    let words = path.split("::").map(|word| match word.split_once('#') {
        Some((name, _)) if !word.starts_with('{') => name,
        _ => word,
    });
    Vec::from_iter(words).join("::")
}

/// The paths of generic parameters, in the compiler's order: lifetimes come first.
fn parameters(generics: Option<Term<'_>>, with_lifetimes: bool) -> Vec<String> {
    let all = generics.and_then(|it| it.parts().list("params"));
    let paths = all
        .into_iter()
        .flatten()
        .filter_map(|it| it.field("def_id")?.definition(OWN));
    let (lifetimes, others): (Vec<_>, _) = paths.partition(|it| last_word(it).starts_with('\''));
    if with_lifetimes {
        [lifetimes, others].concat()
    } else {
        others
    }
}

/// The name of an identifier such as `r#type#0`.
fn identifier(term: Term<'_>) -> Option<String> {
    Some(
        term.0
            .rsplit_once('#')?
            .0
            .trim_start_matches("r#")
            .to_owned(),
    )
}

impl<'a> Scope<'a> {
    fn of_type(kinds: &'a BTreeMap<String, Term<'a>>, name: &str, parts: &Parts<'_>) -> Self {
        let parameters = parameters(parts.headed("Generics"), false);
        let args = (0..parameters.len()).map(|at| Ty::new(Sort::Parameter(at), "", []));
        let own_type = Ty::plain(name, Vec::from_iter(args));
        Self {
            kinds,
            parameters,
            own_type,
            depth: 0,
        }
    }

    fn definition(&self, name: &str, parts: &Parts<'_>) -> Option<Definition> {
        let Some(listed) = parts.headed("EnumDef") else {
            let is_data = |it: &&Term<'_>| matches!(it.head(), "Struct" | "Tuple" | "Unit");
            let data = *parts.0.iter().skip(1).find(is_data)?;
            let variants = vec![self.variant(last_word(name).to_owned(), data, None)?];
            return Some(Definition {
                is_enum: false,
                variants,
            });
        };
        let mut variants = Vec::new();
        for variant in listed.parts().list("variants")? {
            let variant = variant.parts();
            let name = identifier(variant.get("ident")?)?;
            let number = variant.get("disr_expr")?.inner();
            let number = number.and_then(|it| it.field("def_id")?.definition(OWN));
            variants.push(self.variant(name, variant.get("data")?, number)?);
        }
        Some(Definition {
            is_enum: true,
            variants,
        })
    }

    fn variant(
        &self,
        name: String,
        data: Term<'_>,
        discriminant: Option<String>,
    ) -> Option<Variant> {
        let listed = match data.head() {
            "Struct" => data.parts().list("fields")?,
            "Tuple" => data.inner()?.parts().0,
            _ => Vec::new(),
        };
        let mut fields = Vec::new();
        for field in listed {
            let name = identifier(field.field("ident")?).filter(|_| data.head() == "Struct");
            fields.push((name, self.ty(field.field("ty")?)));
        }
        Some(Variant {
            name,
            fields,
            discriminant,
        })
    }

    /// `written` is the source at the block's span. For a derive, that is only the trait's name.
    fn implementation(
        kinds: &'a BTreeMap<String, Term<'a>>,
        path: &str,
        kind: Term<'_>,
        written: Option<&str>,
    ) -> Option<Impl> {
        let parts = kind.inner()?.parts();
        let mut scope = Self {
            kinds,
            parameters: parameters(parts.get("generics"), true),
            own_type: Ty::unknown(),
            depth: 0,
        };
        scope.own_type = scope.ty(parts.get("self_ty")?);
        let mut header = vec![scope.own_type.clone()];
        let mut of_trait = None;
        if let Some(named) = parts.get("of_trait")?.inner() {
            let named = named.field("trait_ref").unwrap_or(named).field("path")?;
            let name = named.field("res")?.definition(OWN)?;
            header.extend(scope.arguments(named)?);
            let is_binary = BINARY_TRAITS.iter().any(|it| name.starts_with(it));
            if header.len() == 1 && is_binary && !matches!(last_word(&name), "Neg" | "Not") {
                header.push(scope.own_type.clone());
            }
            of_trait = Some(name);
        }
        let (mut members, mut types) = (Vec::new(), BTreeMap::new());
        for member in parts.list("items")? {
            let member = member.definition(OWN)?;
            let name = last_word(&member).to_owned();
            if let Some(kind) = kinds.get(&member).filter(|it| it.head() == "Type") {
                types.insert(name.clone(), scope.ty(kind.inner()?));
            }
            members.push(name);
        }
        let name = of_trait.as_deref().map(last_word);
        Some(Impl {
            path: path.to_owned(),
            is_derived: name.is_some() && written == name,
            of_trait,
            header,
            parameters: scope.parameters.len(),
            members,
            types,
        })
    }

    fn ty(&self, term: Term<'_>) -> Ty {
        self.try_ty(term).unwrap_or_else(Ty::unknown)
    }

    fn try_ty(&self, term: Term<'_>) -> Option<Ty> {
        let kind = term.field("kind")?;
        let parts = kind.parts();
        let part = |at| Some(self.ty(parts.at(at)?));
        Some(match kind.head() {
            "Ref" => {
                let target = parts.at(1)?.parts();
                let name = if target.get("mutbl")?.0 == "Mut" {
                    "&mut"
                } else {
                    "&"
                };
                Ty::plain(name, [self.ty(target.get("ty")?)])
            }
            "Slice" => Ty::plain("[]", [part(0)?]),
            "Array" => Ty::plain("[;]", [part(0)?, part(1)?]),
            "Tup" => {
                let listed = parts.at(0)?.parts().0;
                Ty::plain(
                    "()",
                    Vec::from_iter(listed.into_iter().map(|it| self.ty(it))),
                )
            }
            "Never" => Ty::plain("!", []),
            "Path" => self.path(parts.headed("Resolved")?.parts().at(1)?)?,
            _ => return None,
        })
    }

    fn arguments(&self, path: Term<'_>) -> Option<Vec<Ty>> {
        let segment = path.parts().list("segments")?.pop()?;
        let Some(arguments) = segment.field("args")?.inner() else {
            return Some(Vec::new());
        };
        let read = |argument: Term<'_>| match argument.head() {
            "Lifetime" => Some(Ty::plain("'", [])),
            _ => Some(self.ty(argument.inner()?)),
        };
        arguments
            .parts()
            .list("args")?
            .into_iter()
            .map(read)
            .collect()
    }

    fn path(&self, path: Term<'_>) -> Option<Ty> {
        let meaning = path.field("res")?;
        match meaning.head() {
            "SelfTyAlias" => return Some(self.own_type.clone()),
            "PrimTy" => {
                let primitive = meaning.inner()?;
                let name = primitive.inner().unwrap_or(primitive);
                return Some(Ty::plain(&name.0.to_lowercase(), []));
            }
            _ => {}
        }
        let name = meaning.definition(OWN)?;
        let mut args = self.arguments(path)?;
        match meaning.inner()?.head() {
            "TyParam" | "ConstParam" => {
                let index = self.parameters.iter().position(|it| *it == name)?;
                Some(Ty::new(Sort::Parameter(index), last_word(&name), []))
            }
            "Struct" | "Enum" | "Union" => Some(Ty::nominal(&public_name(&name), args)),
            "TyAlias" if self.depth < DEEPEST_ALIAS => {
                let alias = self.kinds.get(&name)?.parts();
                let inner = Self {
                    parameters: parameters(alias.headed("Generics"), false),
                    depth: self.depth + 1,
                    ..self.clone()
                };
                args.retain(|it| !it.is("'"));
                Some(inner.ty(alias.headed("Ty")?).substituted(&args))
            }
            _ => None,
        }
    }
}

/// The name that bodies have for the type at a path. Theirs skips the private modules of the
/// standard library.
fn public_name(path: &str) -> String {
    let name = last_word(path);
    match Vec::from_iter(path.split("::"))[..] {
        ["core" | "alloc" | "std", module, _, ..] => format!("std::{module}::{name}"),
        _ => unnumbered(path.strip_prefix("crate::").unwrap_or(path)),
    }
}
