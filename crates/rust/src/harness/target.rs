//! What a name in a request stands for: a function, or a type with its members.

use super::additions::{Addition, Exported, Purpose};
use super::signature::{self, Library};
use super::{class, export};
use crate::source::class::{self as classes, ClassDef, MemberDef};
use crate::source::exports;
use crate::source::function::{self, FunctionDef};
use crate::source::tree::File;
use std::collections::BTreeMap;
use syn::Meta;
use twinfuzz_base::error::Result;

pub enum TargetDef<'a> {
    Function(FunctionDef<'a>),
    Class {
        class: ClassDef<'a>,
        maker: MemberDef<'a>,
        /// Why a member cannot be called, by its index.
        refused: BTreeMap<usize, String>,
    },
}

impl<'a> TargetDef<'a> {
    /// Takes the arguments of [`function::find`]. An `Err` is a message for the user.
    pub fn find(
        wanted: &str,
        file: &'a File,
        files: &'a [File],
        holds: impl Fn(&Meta) -> bool,
        shown: &str,
    ) -> Result<Self, String> {
        let exported = exports::definition_of(&function::parts_of(wanted), file, files);
        if let Some(path) = exported.map(|path| path.join("::"))
            && let Ok(found) = Self::defined_as(&path, file, files, &holds, shown)
        {
            return Ok(found);
        }
        Self::defined_as(wanted, file, files, &holds, shown)
    }

    /// As `find`, without regard to the names that `pub use` gives.
    fn defined_as(
        wanted: &str,
        file: &'a File,
        files: &'a [File],
        holds: &dyn Fn(&Meta) -> bool,
        shown: &str,
    ) -> Result<Self, String> {
        let no_function = match function::find(wanted, file, files, holds, shown) {
            Ok(function) => return Ok(Self::Function(function)),
            Err(message) => message,
        };
        let class = classes::find(wanted, file, files, holds).ok_or(no_function)?;
        let Some(maker) = class.maker().cloned() else {
            return Err(format!(
                "`{wanted}` in {shown} has no constructor: give it `new`, `Default` or `FromStr`"
            ));
        };
        Ok(Self::Class {
            class,
            maker,
            refused: BTreeMap::new(),
        })
    }

    /// The function itself, or the one that makes the type.
    pub fn function(&self) -> &FunctionDef<'a> {
        match self {
            Self::Function(function) => function,
            Self::Class { maker, .. } => &maker.function,
        }
    }

    /// All the functions that a pair may call.
    pub fn functions(&self) -> Vec<&FunctionDef<'a>> {
        match self {
            Self::Function(function) => vec![function],
            Self::Class { class, .. } => class.members.iter().map(|it| &it.function).collect(),
        }
    }

    /// Returns what exports it as `wanted`, the request's function of the index `target`.
    pub fn additions(&mut self, wanted: &str, target: usize) -> Result<Vec<Addition>, String> {
        let beside = |function: &FunctionDef<'_>, item, member| {
            let purpose = Purpose::Export(Exported { target, member });
            Addition::beside(0, &function.located, item, purpose)
        };
        let item = match self {
            Self::Function(function) => export::call(function, wanted),
            Self::Class { class, maker, .. } => class::export(class, maker, wanted),
        };
        let item = item.map_err(|generic| match &*self {
            Self::Class { class, .. } if class.arguments.iter().any(Option::is_none) => {
                needs_alias(&class.name, &format!("nothing stands in for `{generic}`"))
            }
            _ => signature::no_stand_in(self.function(), &generic),
        })?;
        let mut additions = vec![beside(self.function(), item, None)];
        if let Self::Class { class, refused, .. } = self {
            for (index, MemberDef { function, .. }) in class.members.iter().enumerate() {
                match class::export_member(class, index, wanted) {
                    Ok(item) => additions.push(beside(function, item, Some(index))),
                    Err(generic) => {
                        refused.insert(index, signature::no_stand_in(function, &generic));
                    }
                }
            }
        }
        Ok(additions)
    }

    /// Notes that the compiler refused one of its additions. An `Err` is a message for the user, if
    /// nothing can be run without that one.
    pub fn refuse(&mut self, member: Option<usize>, error: &str) -> Result<(), String> {
        let (Self::Class { class, refused, .. }, Some(index)) = (&mut *self, member) else {
            return Err(match self {
                Self::Class { class, .. } if class.arguments.iter().any(Option::is_none) => {
                    needs_alias(&class.name, error)
                }
                _ => signature::cannot_call(self.function(), error),
            });
        };
        let message = signature::cannot_call(&class.members[index].function, error);
        refused.insert(index, message);
        Ok(())
    }

    /// Returns the JSON of its signature, or a message for the user.
    pub fn describe(&self, wanted: &str, library: &Library<'_>) -> Result<Result<String, String>> {
        match self {
            Self::Function(function) => library.describe(function, wanted),
            Self::Class {
                class,
                maker,
                refused,
            } => class::describe(class, maker, wanted, refused, library),
        }
    }
}

/// The message for a generic type for which no stand-ins would do.
fn needs_alias(class: &str, problem: &str) -> String {
    format!(
        "`{class}` is generic, and cannot be made as it is ({problem}). Choose its arguments in an \
         alias beside it, and name that as the target:\n\n    pub type Plain{class} = {class}<…>;"
    )
}
