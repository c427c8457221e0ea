//! What a term stands for while it is lowered: code that computes data, or a function or an
//! exception that is known already.

use crate::typed::types::Substitution;
use crate::typed::{Definition, Span, Term, Variable};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use twinfuzz_ir::{Expr, Failure, LocalId};

/// All data inside a closure, an exception or a scope is an *atom*: an expression that can be
/// repeated or left out, such as a literal or a variable that never changes. The one exception is
/// the mutable variable that a name in a scope stands for.
#[derive(Clone, PartialEq)]
pub enum Value<'a> {
    Data(Expr),
    Function(Closure<'a>),
    Exception(Thrown),
}

#[derive(Clone, PartialEq)]
pub struct Closure<'a> {
    pub code: Code<'a>,
    /// What the free variables of its code stand for.
    pub captured: BTreeMap<usize, Value<'a>>,
    pub types: Substitution,
    /// Those that it has been given so far.
    pub arguments: Vec<Value<'a>>,
}

#[derive(Clone, PartialEq)]
pub enum Code<'a> {
    Written(Written<'a>),
    /// A `sprintf` of this format, which takes this many arguments. With the flag it is a
    /// `failwithf`.
    Format(&'a str, usize, bool),
}

#[derive(Clone)]
pub struct Written<'a> {
    /// `None` for code that is inlined where it is called.
    pub name: Option<String>,
    pub span: Option<Span>,
    /// The type variables that it is still to be given types for.
    pub generic: &'a [usize],
    pub parameters: Vec<&'a Variable>,
    pub body: &'a Term,
    /// The `let rec` that defines it.
    pub group: Option<&'a Term>,
}

#[derive(Clone, PartialEq)]
pub struct Thrown {
    /// The full name of its class.
    pub class: String,
    pub failure: Arc<Failure>,
    pub fields: Vec<Expr>,
}

/// What the names mean at one place in the code.
#[derive(Clone, Default)]
pub struct Scope<'a> {
    pub values: BTreeMap<usize, Value<'a>>,
    pub types: Substitution,
    /// The `match` whose tests are being lowered.
    pub decision: Option<&'a Term>,
    /// What `reraise` raises.
    pub caught: Option<Thrown>,
}

impl PartialEq for Written<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.body == other.body && self.name == other.name
    }
}

impl<'a> Code<'a> {
    pub fn of_definition(definition: &'a Definition, name: &str) -> Self {
        let is_inlined = definition.is_inline && definition.span.is_none();
        Self::Written(Written {
            name: (!is_inlined).then(|| name.to_owned()),
            span: definition.span,
            generic: &[],
            parameters: definition.parameters.iter().collect(),
            body: &definition.body,
            group: None,
        })
    }
}

impl<'a> Closure<'a> {
    pub fn of(code: Code<'a>) -> Self {
        Self {
            code,
            captured: BTreeMap::new(),
            types: Substitution::new(),
            arguments: Vec::new(),
        }
    }

    pub fn with(mut self, arguments: impl IntoIterator<Item = Value<'a>>) -> Self {
        self.arguments.extend(arguments);
        self
    }

    /// What it has captured, and those of its arguments that are no data.
    pub fn known_mut(&mut self) -> impl Iterator<Item = &mut Value<'a>> {
        let arguments = self.arguments.iter_mut();
        let known = arguments.filter(|it| !matches!(it, Value::Data(_)));
        self.captured.values_mut().chain(known)
    }

    /// The variables in those values.
    pub fn known_locals(&self) -> BTreeSet<LocalId> {
        let mut locals = BTreeSet::new();
        for value in self.clone().known_mut() {
            value.visit_mut(&mut |it| locals.extend(it.read()));
        }
        locals
    }

    pub fn arity(&self) -> usize {
        match &self.code {
            Code::Written(written) => written.parameters.len(),
            Code::Format(_, count, _) => *count,
        }
    }
}

impl Value<'_> {
    pub fn data(self) -> Result<Expr, String> {
        match self {
            Self::Data(expr) => Ok(expr),
            Self::Function(_) => Err("a function that is used as data".into()),
            Self::Exception(_) => Err("an exception that is used as data".into()),
        }
    }

    /// Visits all the data in it.
    pub fn visit_mut(&mut self, visitor: &mut impl FnMut(&mut Expr)) {
        match self {
            Self::Data(expr) => expr.visit_mut(visitor),
            Self::Function(closure) => {
                for value in closure.captured.values_mut().chain(&mut closure.arguments) {
                    value.visit_mut(visitor);
                }
            }
            Self::Exception(thrown) => {
                for field in &mut thrown.fields {
                    field.visit_mut(visitor);
                }
            }
        }
    }
}
