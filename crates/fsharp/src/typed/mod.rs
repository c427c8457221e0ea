//! The compiler's typed tree, in which every name is resolved and every expression has a type.

mod comprehensions;
mod dump;
pub mod types;

pub use dump::Origin;

use serde::Deserialize;
use std::collections::BTreeMap;
use twinfuzz_ir::Location;
use types::{Declaration, Ty};

pub struct Tree {
    /// By the key that calls have.
    pub definitions: BTreeMap<String, Definition>,
    /// By the name that types have.
    pub declarations: BTreeMap<String, Declaration>,
}

/// A function or value of a module, or a member of a type.
pub struct Definition {
    pub name: String,
    /// Its compiled name, after that of its type.
    pub method: String,
    pub span: Option<Span>,
    pub is_inline: bool,
    /// Whether it is a value, and some code does more with it than to read its items.
    pub is_handed_on: bool,
    /// Curried and tupled ones alike.
    pub parameters: Vec<Variable>,
    pub body: Term,
}

/// A place in the user's code.
#[derive(Clone, Copy)]
pub struct Span {
    /// An index into the assembly's sources.
    pub file: usize,
    pub at: Location,
}

#[derive(Deserialize)]
pub struct Variable<T = Ty> {
    pub id: usize,
    pub name: String,
    pub ty: T,
    pub is_mutable: bool,
    /// Whether its name is not the user's.
    pub is_generated: bool,
}

pub struct Term {
    pub kind: Kind,
    pub parts: Vec<Term>,
    pub ty: Ty,
    pub span: Option<Span>,
}

/// Each comment names the term's parts.
#[derive(Deserialize)]
pub enum Kind<T = Ty> {
    Bool(bool),
    /// The decimal digits of an integer, a char or an enum's constant.
    Int(String),
    /// The bits of a double.
    Float(u64),
    Text(String),
    /// A constant array of `byte` or `uint16`.
    Numbers(Vec<u16>),
    Variable(usize),
    /// The new value.
    Set(usize),
    /// The value and the body.
    Let(Variable<T>),
    /// The values, and then the body.
    LetRec(Vec<Variable<T>>),
    /// The body.
    Lambda(Variable<T>),
    /// The code that has these type variables.
    Generic(Vec<usize>),
    /// A function, which is given these types, and then its arguments.
    Apply(Vec<T>),
    /// The receiver, if any, and all arguments.
    Call {
        key: String,
        shown: String,
    },
    /// The arguments of a constructor.
    New,
    /// A condition and two branches.
    If,
    /// Two expressions.
    Sequence,
    /// A condition and a body.
    While,
    /// The first number, the last, and the body. The flag says whether it counts up.
    Count(Variable<T>, bool),
    /// A collection and a body.
    ForEach(Variable<T>),
    /// The parts of a tuple, record, array or exception.
    Make,
    /// A tuple, record or exception.
    Part(usize),
    /// The fields of a union's case.
    Case(usize),
    /// A union.
    IsCase(usize),
    /// A union that is known to be of this case, for the field of the second index.
    CaseField(usize, usize),
    /// The tests of a `match`, and then the body of each rule, which binds these variables.
    Decide(Vec<Vec<Variable<T>>>),
    /// The values of the variables of the rule that the tests have chosen.
    Target(usize),
    /// A body and a handler.
    TryWith(Variable<T>),
    /// A value.
    Coerce,
    /// A value.
    IsType(T),
    /// What the reader has no form for.
    Other(String),
}

/// A term equals only itself.
impl PartialEq for Term {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Term {
    /// The key of the function that it calls.
    pub fn callee(&self) -> Option<&str> {
        match &self.kind {
            Kind::Call { key, .. } => Some(key),
            _ => None,
        }
    }

    pub fn uncoerced(&self) -> &Self {
        match self.kind {
            Kind::Coerce => self.parts[0].uncoerced(),
            _ => self,
        }
    }

    pub fn mentions(&self, variable: usize) -> bool {
        matches!(self.kind, Kind::Variable(id) | Kind::Set(id) if id == variable)
            || self.parts.iter().any(|part| part.mentions(variable))
    }

    pub fn assigns(&self, variable: usize) -> bool {
        matches!(self.kind, Kind::Set(id) if id == variable)
            || self.parts.iter().any(|part| part.assigns(variable))
    }

    fn visit_mut(&mut self, visitor: &mut impl FnMut(&mut Self)) {
        visitor(self);
        for part in &mut self.parts {
            part.visit_mut(visitor);
        }
    }
}

impl Tree {
    /// Makes models of its definitions: `prefix` is taken off their keys and those of their calls.
    pub fn into_models(mut self, prefix: &str) -> Self {
        let shorten = |key: &str| key.strip_prefix(prefix).unwrap_or(key).to_owned();
        let definitions = self.definitions.into_iter().map(|(key, mut definition)| {
            // A model's variables give way to the names that the user has for their values.
            let disown = |variable: &mut Variable| variable.is_generated = true;
            definition.parameters.iter_mut().for_each(disown);
            definition.body.visit_mut(&mut |term| match &mut term.kind {
                Kind::Call { key, .. } => *key = shorten(key),
                Kind::Let(bound) | Kind::Lambda(bound) => disown(bound),
                Kind::Count(bound, _) | Kind::ForEach(bound) => disown(bound),
                Kind::Decide(rules) => rules.iter_mut().flatten().for_each(disown),
                _ => {}
            });
            (shorten(&key), definition)
        });
        self.definitions = definitions.collect();
        self
    }
}
