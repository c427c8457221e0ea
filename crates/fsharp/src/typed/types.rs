//! F#'s types, without abbreviations and units of measure.

use serde::Deserialize;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

/// The type that each type variable stands for.
pub type Substitution = BTreeMap<usize, Ty>;

pub const LIST: &str = "Microsoft.FSharp.Collections.FSharpList`1";
pub const ARRAY: &str = "array1";
pub const SEQUENCE: &str = "System.Collections.Generic.IEnumerable`1";
pub const UNIT: &str = "Microsoft.FSharp.Core.Unit";

#[derive(Clone, Debug, PartialEq)]
pub struct Ty {
    pub form: Arc<Form>,
    pub arguments: Arc<[Ty]>,
}

#[derive(Debug, PartialEq, Deserialize)]
pub enum Form {
    Variable(usize),
    Function,
    Tuple,
    /// An anonymous record, with its fields' names.
    Anonymous(Vec<String>),
    /// The name of a type of the user's begins with its assembly, in brackets.
    Named(String),
}

/// In this and the other types of a tree, `T` is a [`Ty`], or its number while the tree is read.
#[derive(Deserialize)]
pub struct Declaration<T = Ty> {
    /// Its name without its module or namespace.
    pub name: String,
    pub parameters: Vec<usize>,
    /// Whether the compiler writes its equality and its order.
    pub is_structural: bool,
    pub content: Content<T>,
}

#[derive(Deserialize)]
pub enum Content<T = Ty> {
    Record(Vec<Member<T>>),
    Union(Vec<(String, Vec<Member<T>>)>),
    /// The name and the number of each constant.
    Enum(Vec<(String, String)>),
    /// An `exception` of the user's.
    Exception(Vec<Member<T>>),
    /// Any other exception.
    ExceptionClass,
    Hidden,
}

#[derive(Deserialize)]
pub struct Member<T = Ty> {
    pub name: String,
    pub ty: T,
    pub is_mutable: bool,
}

impl Ty {
    pub fn name(&self) -> Option<&str> {
        match &*self.form {
            Form::Named(name) => Some(name),
            _ => None,
        }
    }

    pub fn is(&self, name: &str) -> bool {
        self.name() == Some(name)
    }

    pub fn is_collection(&self) -> bool {
        self.is(LIST) || self.is(ARRAY) || self.is(SEQUENCE)
    }

    pub fn substituted(&self, types: &Substitution) -> Self {
        if let Form::Variable(variable) = &*self.form {
            return types.get(variable).unwrap_or(self).clone();
        }
        let arguments = self.arguments.iter().map(|it| it.substituted(types));
        Self {
            form: self.form.clone(),
            arguments: arguments.collect(),
        }
    }

    /// Finds what this type's variables stand for in `actual`, and says whether the two fit. Any
    /// collection fits any other, so that one model serves lists and arrays.
    pub fn unify(&self, actual: &Self, types: &mut Substitution) -> bool {
        if let Form::Variable(variable) = &*self.form {
            types.entry(*variable).or_insert_with(|| actual.clone());
            return true;
        }
        let is_alike = self.form == actual.form || (self.is_collection() && actual.is_collection());
        let mut both = self.arguments.iter().zip(actual.arguments.iter());
        is_alike
            && self.arguments.len() == actual.arguments.len()
            && both.all(|(ours, theirs)| ours.unify(theirs, types))
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, to: &mut fmt::Formatter<'_>) -> fmt::Result {
        let arguments = Vec::from_iter(self.arguments.iter().map(ToString::to_string));
        match &*self.form {
            Form::Variable(_) => write!(to, "'a"),
            Form::Function => write!(to, "({})", arguments.join(" -> ")),
            Form::Tuple => write!(to, "({})", arguments.join(" * ")),
            Form::Anonymous(names) => write!(to, "{{| {} |}}", names.join("; ")),
            Form::Named(name) => {
                let last = name.rsplit(['.', ']']).next().unwrap_or(name);
                let plain = last.split('`').next().unwrap_or(last);
                let plain = if name == ARRAY { "array" } else { plain };
                write!(to, "{}", plain.trim_start_matches("FSharp"))?;
                if arguments.is_empty() {
                    return Ok(());
                }
                write!(to, "<{}>", arguments.join(", "))
            }
        }
    }
}

impl Declaration {
    /// Its fields, or those of all its cases.
    pub fn members(&self) -> Vec<&Member> {
        match &self.content {
            Content::Record(fields) | Content::Exception(fields) => fields.iter().collect(),
            Content::Union(cases) => cases.iter().flat_map(|(_, fields)| fields).collect(),
            Content::Enum(_) | Content::ExceptionClass | Content::Hidden => Vec::new(),
        }
    }

    /// What its parameters stand for in `ty`.
    pub fn substitution(&self, ty: &Ty) -> Substitution {
        let parameters = self.parameters.iter().copied();
        parameters.zip(ty.arguments.iter().cloned()).collect()
    }
}
