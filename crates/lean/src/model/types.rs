//! How Lean spells the types of a program, and the declarations of its records and enums.
//!
//! Every integer is an `Int` and every list a `List`. So types that differ only in their widths are
//! one type here, which both sides share.

use super::forms::{form, has_reals, inner_types, natural};
use super::helpers::Helper;
use super::names::Names;
use std::cell::RefCell;
use std::collections::BTreeSet;
use twinfuzz_ir::{Field, ListKind, Program, Type};

pub struct Types {
    /// Each after those that it holds.
    declared: Vec<Declared>,
    /// The names of the declared types, with all that is reserved.
    pub names: Names,
    used: RefCell<BTreeSet<usize>>,
    helpers: RefCell<BTreeSet<Helper>>,
}

/// A record or an enum.
pub struct Declared {
    pub ty: Type,
    form: String,
    pub name: String,
    /// The fields of a record, or the constructors of an enum.
    pub members: Vec<String>,
}

fn field_names(fields: &[Field]) -> Vec<String> {
    let mut names = Names::members();
    let name = |(at, field): (usize, &Field)| match &field.name {
        Some(name) => names.take(name),
        None => names.take(&format!("_{at}")),
    };
    fields.iter().enumerate().map(name).collect()
}

/// The text in parentheses, unless it is one word.
pub fn enclosed(text: String) -> String {
    if text.contains(' ') {
        format!("({text})")
    } else {
        text
    }
}

impl Types {
    pub fn of(program: &Program, failure: &Type) -> Self {
        let mut types = Self {
            declared: Vec::new(),
            names: Names::global(),
            used: RefCell::default(),
            helpers: RefCell::default(),
        };
        types.declare(failure, Some("Failure"));
        let mut seen = std::collections::HashSet::new();
        for function in &program.functions {
            let mut all = Vec::from_iter(function.locals.iter().map(|it| &it.ty));
            all.push(&function.result);
            function.body.visit(&mut |expr| all.push(&expr.ty));
            for ty in all.into_iter().filter(|it| seen.insert(*it)) {
                types.declare(ty, None);
            }
        }
        types
    }

    fn declare(&mut self, ty: &Type, name: Option<&str>) {
        for inner in inner_types(ty) {
            self.declare(inner, None);
        }
        let (wanted, members) = match ty {
            Type::Record(of) => (&of.name, field_names(&of.fields)),
            Type::Enum(of) => {
                let mut names = Names::members();
                let variants = of.variants.iter().map(|it| names.take(&it.name));
                (&of.name, variants.collect())
            }
            _ => return,
        };
        let form = form(ty);
        if self.declared.iter().all(|it| it.form != form) {
            let name = name.map_or_else(|| self.names.take(wanted), str::to_owned);
            self.declared.push(Declared {
                ty: ty.clone(),
                form,
                name,
                members,
            });
        }
    }

    /// The declaration of a record or an enum, which the support file then has.
    pub fn declaration(&self, ty: &Type) -> &Declared {
        let form = form(ty);
        let at = self.declared.iter().position(|it| it.form == form);
        let at = at.expect("each type of the program was declared");
        if self.used.borrow_mut().insert(at) {
            for inner in inner_types(&self.declared[at].ty) {
                self.spell(inner);
                self.need_equality(inner);
            }
        }
        &self.declared[at]
    }

    /// The declarations that are used so far.
    pub fn used(&self) -> Vec<&Declared> {
        self.used
            .borrow()
            .iter()
            .map(|&at| &self.declared[at])
            .collect()
    }

    /// The helper's name. The support file then has it.
    pub fn helper(&self, helper: Helper) -> String {
        self.helpers.borrow_mut().insert(helper);
        helper.name()
    }

    pub fn helpers(&self) -> BTreeSet<Helper> {
        self.helpers.borrow().clone()
    }

    pub fn need_equality(&self, ty: &Type) {
        if ty.contains(&|it| matches!(it, Type::Result(..))) {
            self.helper(Helper::Written("equalResults"));
        }
    }

    pub fn spell(&self, ty: &Type) -> String {
        self.spell_in("", ty)
    }

    /// With `namespace` before the name of each record, enum and alias.
    fn spell_in(&self, namespace: &str, ty: &Type) -> String {
        let argument = |ty| enclosed(self.spell_in(namespace, ty));
        let alias = |name| format!("{namespace}{}", self.helper(Helper::Written(name)));
        match ty {
            Type::Bool => "Bool".into(),
            Type::Int | Type::Fixed(_) => "Int".into(),
            Type::Char => alias("CodePoint"),
            Type::Float(_) => {
                self.helper(Helper::Written("OrderedField"));
                "α".into()
            }
            Type::Opaque(_) if *ty == natural() => "Nat".into(),
            // No value has the first type, and no model looks into the second.
            Type::Never | Type::Opaque(_) => "Unit".into(),
            Type::Tuple(parts) => match &parts[..] {
                [] => "Unit".into(),
                [only] => self.spell_in(namespace, only),
                _ => {
                    let part = |ty| match self.spell_in(namespace, ty) {
                        text if text.contains('×') => enclosed(text),
                        text => text,
                    };
                    Vec::from_iter(parts.iter().map(part)).join(" × ")
                }
            },
            Type::Option(content) => format!("Option {}", argument(content)),
            Type::Result(ok, error) => format!("Except {} {}", argument(error), argument(ok)),
            Type::List(ListKind::Text, _) => alias("Text"),
            Type::List(ListKind::Bytes, _) => alias("Bytes"),
            Type::List(kind, item) => match (kind, &**item) {
                (ListKind::Set, _) => format!("{} {}", alias("Distinct"), argument(item)),
                (ListKind::Map, Type::Tuple(entry)) if entry.len() == 2 => {
                    format!(
                        "{} {} {}",
                        alias("Dict"),
                        argument(&entry[0]),
                        argument(&entry[1])
                    )
                }
                _ => format!("List {}", argument(item)),
            },
            Type::Record(_) | Type::Enum(_) => {
                let parameter = if has_reals(ty) { " α" } else { "" };
                format!("{namespace}{}{parameter}", self.declaration(ty).name)
            }
        }
    }

    /// A variant's constructor, as a pattern or where its type is known.
    pub fn constructor(&self, ty: &Type, index: usize) -> String {
        match ty {
            Type::Option(_) => ["none", "some"][index].into(),
            Type::Result(..) => [".ok", ".error"][index].into(),
            _ => format!(".{}", self.declaration(ty).members[index]),
        }
    }

    pub fn source_of(&self, declared: &Declared) -> String {
        let Declared {
            ty, name, members, ..
        } = declared;
        let binders = |fields: &[Field]| {
            let names = field_names(fields);
            // A field hides the type of its name from the fields after it.
            let hides = |it: &String| it.starts_with(char::is_uppercase) && self.names.has(it);
            let namespace = if names.iter().any(hides) {
                "Model."
            } else {
                ""
            };
            let typed = names.into_iter().zip(fields.to_vec());
            Vec::from_iter(
                typed.map(|(name, it)| (it.name.map(|_| name), self.spell_in(namespace, &it.ty))),
            )
        };
        let parameter = if has_reals(ty) { " (α : Type)" } else { "" };
        let mut lines = Vec::new();
        match ty {
            Type::Record(of) => {
                lines.push(format!("structure {name}{parameter} where"));
                for (member, (_, ty)) in members.iter().zip(binders(&of.fields)) {
                    lines.push(format!("{member} : {ty}"));
                }
            }
            Type::Enum(of) => {
                lines.push(format!("inductive {name}{parameter} where"));
                for (member, variant) in members.iter().zip(&of.variants) {
                    let fields = binders(&variant.fields).into_iter();
                    let fields = fields
                        .map(|(name, ty)| format!(" ({} : {ty})", name.as_deref().unwrap_or("_")));
                    lines.push(format!("| {member}{}", String::from_iter(fields)));
                }
                if members.is_empty() {
                    // Each type needs a value for the code that is never reached.
                    lines.push("| impossible".into());
                }
            }
            _ => unreachable!("only records and enums are declared"),
        }
        lines.push("deriving DecidableEq, Inhabited".into());
        lines.join("\n  ")
    }
}
