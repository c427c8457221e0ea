//! Gives each Rust type its type in the intermediate language.
//!
//! A shared reference and a `Box` are their target. A `&mut` is an integer that stands for its
//! identity, and a closure is `()`: where they lead is known while lowering, and is no part of the
//! value. A standard type is what `models/` represents it by.

use super::resolve::{Layout, World};
use crate::trees::items::{self, Definition, last_word};
use crate::trees::ty::{EXACT, Sort, Ty};
use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;
use twinfuzz_ir::{EnumType, Field, ListKind, RecordType, Type, Variant, Width};

/// The standard types whose `==`, order and text come from their parts alone, in order.
const STRUCTURAL: &str = "() [] [;] & str String Vec VecDeque Box Option Result Ordering Reverse \
    Range ParseIntError TryFromIntError #List";

/// The last word of a standard type's name, or the whole name of a primitive.
pub fn standard_name(ty: &Ty) -> &str {
    match ty.view().0 {
        name if name.starts_with("std::") => last_word(name),
        name if name == "str" || !name.starts_with(char::is_alphabetic) => name,
        _ => "",
    }
}

/// The standard enums that are modelled, with the parameter that each variant holds.
fn standard_variants(ty: &Ty) -> Option<&'static [(&'static str, Option<usize>)]> {
    Some(match ty.view().0 {
        "std::option::Option" => &[("None", None), ("Some", Some(0))],
        "std::result::Result" => &[("Ok", Some(0)), ("Err", Some(1))],
        "std::cmp::Ordering" => &[("Less", None), ("Equal", None), ("Greater", None)],
        "std::panicking::AssertKind" => &[("Eq", None), ("Ne", None), ("Match", None)],
        "std::ops::ControlFlow" => &[("Continue", Some(1)), ("Break", Some(0))],
        _ => return None,
    })
}

impl<'a> World<'a> {
    /// The variants of one of the user's types, or of a standard enum.
    pub fn definition(&self, ty: &Ty) -> Option<Cow<'a, Definition>> {
        let Some(variants) = standard_variants(ty) else {
            return self.trees.items.types.get(ty.view().0).map(Cow::Borrowed);
        };
        let variants = variants.iter().map(|(name, held)| items::Variant {
            name: (*name).to_owned(),
            fields: Vec::from_iter(held.map(|at| (None, Ty::new(Sort::Parameter(at), "", [])))),
            discriminant: None,
        });
        Some(Cow::Owned(Definition {
            is_enum: true,
            variants: variants.collect(),
        }))
    }

    fn field_types(&self, ty: &Ty) -> Vec<Ty> {
        let Some(defined) = self.definition(ty) else {
            return Vec::new();
        };
        let fields = defined.variants.iter().flat_map(|it| &it.fields);
        fields
            .map(|(_, field)| field.substituted(&ty.args))
            .collect()
    }

    /// Whether one of the user's types holds itself.
    fn is_recursive(&self, name: &str) -> bool {
        let types = &self.trees.items.types;
        let mut seen = HashSet::new();
        let mut pending = vec![name];
        while let Some(next) = pending.pop() {
            let fields = types.get(next).into_iter().flat_map(|it| &it.variants);
            let mut inside = Vec::from_iter(fields.flat_map(|it| &it.fields).map(|(_, ty)| ty));
            while let Some(ty) = inside.pop() {
                inside.extend(ty.args.iter());
                pending.extend(seen.insert(&*ty.name).then_some(&*ty.name));
            }
        }
        seen.contains(name)
    }

    /// Whether the user has written an impl of one of these standard traits that involves the type.
    fn has_written_impl(&self, ty: &Ty, traits: &[&str]) -> bool {
        self.trees.items.impls.iter().any(|block| {
            let involves =
                |part: &Ty| part.mentions(&|it| it.name == ty.name) || part.sort == Sort::Other;
            !block.is_derived
                && traits.iter().any(|it| block.is_of(it))
                && block.header.iter().any(involves)
        })
    }

    /// Whether these traits do for the type what their derives would, all the way down.
    pub fn is_structural(&self, ty: &Ty, traits: &[&str]) -> bool {
        let all = |types: &[Ty]| {
            types
                .iter()
                .all(|it| it.count().is_some() || self.is_structural(it, traits))
        };
        let name = standard_name(ty);
        if ty.is_scalar() || traits == ["Clone"] && (name == "&" || ty.sort == Sort::Function) {
            return true;
        }
        if is_opaque(&self.ir(ty)) {
            return false;
        }
        if name == "[;]" {
            return all(&ty.args[..1]);
        }
        if STRUCTURAL.split_whitespace().any(|it| it == name) {
            return all(&ty.args);
        }
        match ty.sort {
            Sort::Closure => traits == ["Clone"] && all(&ty.args[ty.args.len() - 1..]),
            _ if name.is_empty() => {
                self.is_users(ty)
                    && !self.has_written_impl(ty, traits)
                    && all(&self.field_types(ty))
            }
            _ => traits == ["Clone"] && name != "&mut" && all(&ty.args),
        }
    }

    pub fn ir(&self, ty: &Ty) -> Type {
        self.layout(ty).ty
    }

    pub fn layout(&self, ty: &Ty) -> Layout {
        if let Some(known) = self.layouts.borrow().get(ty) {
            return known.clone();
        }
        let mut layout = Layout {
            ty: Type::Never,
            has_links: false,
            may_borrow: false,
        };
        let mut inner = |ty: &Ty| {
            let part = self.layout(ty);
            layout.has_links |= part.has_links;
            layout.may_borrow |= part.may_borrow;
            part.ty
        };
        match self.build(ty, &mut inner) {
            Some(built) => layout.ty = built,
            None => {
                let borrows = |it: &Ty| it.sort != Sort::Plain || it.is("&mut");
                layout.may_borrow = ty.mentions(&borrows) && !matches!(ty.sort, Sort::Parameter(_));
                layout.ty = Type::Opaque(ty.to_string());
            }
        }
        layout.has_links |= ty.sort == Sort::Closure || ty.is("&mut") || ty.is("#Emit");
        self.layouts.borrow_mut().insert(ty.clone(), layout.clone());
        layout
    }

    fn build(&self, ty: &Ty, inner: &mut dyn FnMut(&Ty) -> Type) -> Option<Type> {
        let list = |kind, item| Type::List(kind, Arc::new(item));
        if let Some(scalar) = ty
            .width()
            .map(Type::Fixed)
            .or(ty.precision().map(Type::Float))
        {
            return Some(scalar);
        }
        Some(match (standard_name(ty), &ty.args[..]) {
            _ if matches!(ty.sort, Sort::Closure | Sort::Function) => Type::UNIT,
            _ if ty.is("bool") => Type::Bool,
            _ if ty.is("char") => Type::Char,
            // All that is ever asked of it is its message.
            _ if ty.is("dyn Error") => Type::text(),
            (EXACT | "&mut", _) => Type::Int,
            ("#Emit", _) => Type::UNIT,
            ("!" | "Infallible", _) => Type::Never,
            ("&" | "Box", [target]) => inner(target),
            ("()", parts) => Type::Tuple(parts.iter().map(inner).collect()),
            ("str" | "String", []) => Type::text(),
            ("Formatter", _) if self.has_foreign_formatter.get() => return None,
            ("[]" | "Vec", [item]) | ("[;]", [item, _]) if item.is("u8") => Type::bytes(),
            ("[]" | "Vec" | "VecDeque", [item]) | ("[;]", [item, _]) => Type::list(inner(item)),
            ("#List", [item]) => match inner(item) {
                Type::Char => Type::text(),
                Type::Fixed(Width::U8) => Type::bytes(),
                item => Type::list(item),
            },
            ("BTreeSet" | "HashSet", [item]) if self.is_key(item) => {
                list(ListKind::Set, inner(item))
            }
            ("BTreeMap" | "HashMap", [key, value]) if self.is_key(key) => {
                list(ListKind::Map, Type::Tuple(vec![inner(key), inner(value)]))
            }
            ("BTreeSet" | "HashSet" | "BTreeMap" | "HashMap", _) => return None,
            ("Option", [content]) => Type::option(inner(content)),
            ("Result", [ok, error]) => Type::Result(Arc::new(inner(ok)), Arc::new(inner(error))),
            _ => match self.models.representation(ty) {
                Some(row) => inner(&self.normalized(row[0].clone())),
                None => self.nominal(ty, inner)?,
            },
        })
    }

    /// Whether two keys are the same to a map or set exactly if they are equal part by part.
    pub fn is_key(&self, ty: &Ty) -> bool {
        self.is_structural(ty, &["PartialEq", "PartialOrd", "Ord", "Hash", "Borrow"])
    }

    fn nominal(&self, ty: &Ty, inner: &mut dyn FnMut(&Ty) -> Type) -> Option<Type> {
        let defined = self.definition(ty)?;
        if self.is_recursive(&ty.name) || self.has_written_impl(ty, &["Drop"]) {
            return None;
        }
        let mut variants = Vec::new();
        for variant in &defined.variants {
            let fields = variant.fields.iter().map(|(name, field)| Field {
                name: name.clone(),
                ty: inner(&field.substituted(&ty.args)),
            });
            variants.push(Variant {
                name: variant.name.clone(),
                fields: fields.collect(),
            });
        }
        let name = last_word(&ty.name).to_owned();
        Some(match variants.len() {
            0 => Type::Never,
            _ if defined.is_enum => Type::Enum(Arc::new(EnumType { name, variants })),
            _ => Type::Record(Arc::new(RecordType {
                name,
                fields: variants.remove(0).fields,
            })),
        })
    }
}

pub fn is_opaque(ty: &Type) -> bool {
    matches!(ty, Type::Opaque(_))
}
