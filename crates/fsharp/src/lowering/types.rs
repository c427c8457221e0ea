//! The intermediate language's type for each of F#'s, in the form in which the driver reports its
//! values.

use crate::typed::Tree;
use crate::typed::types::{ARRAY, Content, Declaration, Form, LIST, Member, SEQUENCE, Ty, UNIT};
use num_bigint::BigInt;
use std::collections::BTreeSet;
use std::sync::Arc;
use twinfuzz_ir::{EnumType, Field, Precision, RecordType, Type, Variant, Width};

/// The type of `int`.
pub const INT: Type = Type::Fixed(Width::signed(32));

pub const RESULT: &str = "Microsoft.FSharp.Core.FSharpResult`2";
const CHOICE: &str = "Microsoft.FSharp.Core.FSharpChoice`";

#[derive(Clone, Copy)]
pub struct Types<'a> {
    pub code: &'a Tree,
    pub models: &'a Tree,
}

impl<'a> Types<'a> {
    pub fn declaration(&self, ty: &Ty) -> Option<&'a Declaration> {
        let name = ty.name()?;
        let found = self.code.declarations.get(name);
        found.or_else(|| self.models.declarations.get(name))
    }

    pub fn is_exception(&self, ty: &Ty) -> bool {
        let content = self.declaration(ty).map(|it| &it.content);
        matches!(
            content,
            Some(Content::Exception(_) | Content::ExceptionClass)
        )
    }

    /// Whether its values are worked out while lowering, and never exist in a program.
    pub fn is_static(&self, ty: &Ty) -> bool {
        *ty.form == Form::Function || self.is_exception(ty)
    }

    /// The numbers of an enum's constants, in the order of its variants.
    pub fn constants(&self, ty: &Ty) -> Option<Vec<BigInt>> {
        let Content::Enum(constants) = &self.declaration(ty)?.content else {
            return None;
        };
        let numbers: Option<Vec<BigInt>> = constants.iter().map(|it| it.1.parse().ok()).collect();
        numbers.filter(|all| BTreeSet::from_iter(all).len() == all.len())
    }

    /// Whether a type inside this one, at any depth, passes the test.
    pub fn holds(&self, ty: &Ty, test: &dyn Fn(&Ty) -> bool) -> bool {
        let mut seen = BTreeSet::new();
        let mut waiting = vec![ty.clone()];
        while let Some(outer) = waiting.pop() {
            let mut inner = outer.arguments.to_vec();
            if let (Some(name), Some(declaration)) = (outer.name(), self.declaration(&outer))
                && seen.insert(name.to_owned())
            {
                inner.extend(declaration.members().iter().map(|it| it.ty.clone()));
            }
            if inner.iter().any(test) {
                return true;
            }
            waiting.extend(inner);
        }
        false
    }

    /// Whether a value of it can be changed, leaving aside the values inside it.
    pub fn is_mutable(&self, ty: &Ty) -> bool {
        let members = self.declaration(ty).map(Declaration::members);
        ty.is(ARRAY) || ty.is(SEQUENCE) || members.iter().flatten().any(|it| it.is_mutable)
    }

    pub fn lowered(&self, ty: &Ty) -> Type {
        self.modelled(ty)
            .unwrap_or_else(|| Type::Opaque(ty.to_string()))
    }

    fn modelled(&self, ty: &Ty) -> Option<Type> {
        let argument = |index: usize| self.lowered(&ty.arguments[index]);
        let arguments = || (0..ty.arguments.len()).map(argument);
        let name = match &*ty.form {
            Form::Variable(_) | Form::Function => return None,
            Form::Tuple => return Some(Type::Tuple(arguments().collect())),
            Form::Anonymous(names) => {
                let named = names.iter().cloned().map(Some).zip(arguments());
                let fields = named.map(|(name, ty)| Field { name, ty }).collect();
                return Some(record(&names.concat(), fields));
            }
            Form::Named(name) => name.as_str(),
        };
        Some(match name {
            UNIT => Type::UNIT,
            "System.Boolean" => Type::Bool,
            "System.SByte" => Type::Fixed(Width::signed(8)),
            "System.Int16" => Type::Fixed(Width::signed(16)),
            "System.Int32" => INT,
            "System.Int64" | "System.IntPtr" => Type::Fixed(Width::signed(64)),
            "System.Byte" => Type::Fixed(Width::U8),
            "System.UInt16" => Type::Fixed(Width::unsigned(16)),
            "System.UInt32" => Type::Fixed(Width::unsigned(32)),
            "System.UInt64" | "System.UIntPtr" => Type::Fixed(Width::unsigned(64)),
            "System.Numerics.BigInteger" => Type::Int,
            "System.Single" => Type::Float(Precision::Single),
            "System.Double" => Type::Float(Precision::Double),
            "System.Char" => Type::Char,
            "System.String" => Type::text(),
            ARRAY if ty.arguments[0].is("System.Byte") => Type::bytes(),
            // A sequence is modelled only where nothing shows whether it is lazy.
            LIST | ARRAY | SEQUENCE => Type::list(argument(0)),
            "Microsoft.FSharp.Core.FSharpOption`1"
            | "Microsoft.FSharp.Core.FSharpValueOption`1" => Type::option(argument(0)),
            // Only the result of the entry is a failure. Elsewhere it is a union like any other.
            RESULT => one_of("Result", ["Ok", "Error"].map(String::from), arguments()),
            _ if name.starts_with(CHOICE) => {
                let count = ty.arguments.len();
                let names = (1..=count).map(|number| format!("Choice{number}Of{count}"));
                one_of("Choice", names, arguments())
            }
            _ => return self.declared(ty),
        })
    }

    fn declared(&self, ty: &Ty) -> Option<Type> {
        let declaration = self.declaration(ty)?;
        let is_itself = |inner: &Ty| inner.form == ty.form;
        let is_recursive =
            |member: &&Member| is_itself(&member.ty) || self.holds(&member.ty, &is_itself);
        if declaration.members().iter().any(is_recursive) {
            return None;
        }
        let name = &declaration.name;
        Some(match &declaration.content {
            Content::Record(members) => record(name, self.fields(ty, members, true)),
            // A union of one case with one field stands for its content.
            Content::Union(cases) if matches!(&cases[..], [(_, members)] if members.len() == 1) => {
                record(name, self.fields(ty, &cases[0].1, false))
            }
            Content::Union(cases) => {
                let variants = cases.iter().map(|(name, members)| {
                    let are_named = members.len() > 1 && members.iter().all(has_own_name);
                    Variant {
                        name: name.clone(),
                        fields: self.fields(ty, members, are_named),
                    }
                });
                enumeration(name, variants.collect())
            }
            Content::Enum(constants) => {
                self.constants(ty)?;
                let variants = constants.iter().map(|(name, _)| Variant {
                    name: name.clone(),
                    fields: Vec::new(),
                });
                enumeration(name, variants.collect())
            }
            Content::Exception(_) | Content::ExceptionClass | Content::Hidden => return None,
        })
    }

    /// The fields for some of the members of `ty`.
    pub fn fields(&self, ty: &Ty, members: &[Member], are_named: bool) -> Vec<Field> {
        let types = self.declaration(ty).map(|it| it.substitution(ty));
        let types = types.unwrap_or_default();
        Vec::from_iter(members.iter().map(|member| Field {
            name: are_named.then(|| member.name.clone()),
            ty: self.lowered(&member.ty.substituted(&types)),
        }))
    }
}

/// The compiler calls the other fields of a case `Item`, `Item1` and so on.
fn has_own_name(member: &Member) -> bool {
    let number = member.name.strip_prefix("Item");
    !number.is_some_and(|it| it.chars().all(|it| it.is_ascii_digit()))
}

fn record(name: &str, fields: Vec<Field>) -> Type {
    let name = name.to_owned();
    Type::Record(Arc::new(RecordType { name, fields }))
}

/// A union whose cases have one field each.
fn one_of(
    name: &str,
    cases: impl IntoIterator<Item = String>,
    types: impl Iterator<Item = Type>,
) -> Type {
    let variants = cases.into_iter().zip(types).map(|(name, ty)| Variant {
        name,
        fields: vec![Field { name: None, ty }],
    });
    enumeration(name, variants.collect())
}

pub fn enumeration(name: &str, variants: Vec<Variant>) -> Type {
    let name = name.to_owned();
    Type::Enum(Arc::new(EnumType { name, variants }))
}
