//! The one tree that SMT-LIB, z3py, Lean and JSON are read into. Evaluation maps it onto itself.

use num_bigint::BigInt;
use num_rational::BigRational;
use rustc_hash::FxHashMap;
use std::fmt;
use std::ops::Deref;
use std::rc::Rc;
use twinfuzz_value::Json;

/// The names of constructors that have only punctuation.
pub const LIST: &str = "[]";
pub const TUPLE: &str = "()";

#[derive(Clone)]
pub struct Term {
    node: Rc<Node>,
    /// Bounded, as dropping a term is recursive.
    pub depth: usize,
}

pub enum Node {
    Bool(bool),
    Number(BigRational, Precision),
    /// A bit-vector, unsigned, and its width.
    Bits(BigInt, u64),
    /// Only those that are no fraction: NaN, the infinities and -0.
    Float(f64),
    /// Code points: a solver may choose surrogates.
    Text(Vec<u32>),
    /// With no arguments, a symbol. After evaluation, a constructor: sequences and arrays stay in this form.
    Apply(Rc<str>, Vec<Term>),
    Fields(Vec<(String, Term)>),
    Let(Vec<(Rc<str>, Term)>, Term),
    Lambda(Lambda),
    /// Why a value could not be parsed. It does harm only if a parameter needs it.
    Unreadable(String),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    Exact,
    /// An irrational number, known to far more digits than a float has.
    Close,
    /// A decimal that the solver cut short.
    Cut,
}

#[derive(Clone)]
pub struct Lambda {
    /// Each with its width, if it is a bit-vector.
    pub parameters: Rc<[(Rc<str>, Option<u64>)]>,
    pub body: Term,
    pub scope: Scope,
}

pub type Scope = Option<Rc<Frame>>;

pub struct Frame {
    pub values: FxHashMap<Rc<str>, Term>,
    pub outer: Scope,
    pub depth: usize,
}

pub fn depth_of(scope: &Scope) -> usize {
    scope.as_ref().map_or(0, |frame| frame.depth)
}

impl Node {
    pub fn children(&self) -> Vec<&Term> {
        match self {
            Node::Apply(_, arguments) => arguments.iter().collect(),
            Node::Fields(fields) => fields.iter().map(|(_, term)| term).collect(),
            Node::Let(bindings, body) => bindings
                .iter()
                .map(|(_, term)| term)
                .chain([body])
                .collect(),
            Node::Lambda(lambda) => vec![&lambda.body],
            _ => Vec::new(),
        }
    }
}

impl From<Node> for Term {
    fn from(node: Node) -> Self {
        let captured = if let Node::Lambda(lambda) = &node {
            depth_of(&lambda.scope)
        } else {
            0
        };
        let depth = 1 + node
            .children()
            .iter()
            .map(|child| child.depth)
            .fold(captured, usize::max);
        Self {
            node: Rc::new(node),
            depth,
        }
    }
}

impl Deref for Term {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.node
    }
}

impl Term {
    pub fn apply(name: &str, arguments: impl Into<Vec<Term>>) -> Self {
        Node::Apply(name.into(), arguments.into()).into()
    }

    pub fn symbol(name: &str) -> Self {
        Self::apply(name, [])
    }

    pub fn integer(number: impl Into<BigInt>) -> Self {
        Node::Number(BigRational::from_integer(number.into()), Precision::Exact).into()
    }

    pub fn text(text: &str) -> Self {
        Node::Text(text.chars().map(u32::from).collect()).into()
    }

    pub fn lambda(parameters: Vec<(Rc<str>, Option<u64>)>, body: Term) -> Self {
        Node::Lambda(Lambda {
            parameters: parameters.into(),
            body,
            scope: None,
        })
        .into()
    }

    pub fn as_apply(&self) -> Option<(&str, &[Term])> {
        if let Node::Apply(name, arguments) = &**self {
            Some((name, arguments))
        } else {
            None
        }
    }

    pub fn as_symbol(&self) -> Option<&str> {
        self.as_apply()
            .filter(|(_, arguments)| arguments.is_empty())
            .map(|(name, _)| name)
    }

    /// A whole number or a bit-vector.
    pub fn as_integer(&self) -> Option<&BigInt> {
        match &**self {
            Node::Number(number, Precision::Exact) if number.is_integer() => Some(number.numer()),
            Node::Bits(number, _) => Some(number),
            _ => None,
        }
    }

    /// What Lean's `toJson` wrote.
    pub fn from_json(json: &Json) -> Self {
        match json {
            Json::Null => Self::symbol("none"),
            Json::Bool(flag) => Node::Bool(*flag).into(),
            Json::Number(digits) => {
                super::syntax::number(digits).unwrap_or_else(|| Self::text(digits))
            }
            Json::Text(text) => Self::text(text),
            Json::List(items) => {
                Self::apply(LIST, items.iter().map(Self::from_json).collect::<Vec<_>>())
            }
            Json::Object(entries) => Node::Fields(
                entries
                    .iter()
                    .map(|(key, json)| (key.clone(), Self::from_json(json)))
                    .collect(),
            )
            .into(),
        }
    }
}

/// The outermost level, for messages.
impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &**self {
            Node::Bool(flag) => write!(f, "{flag}"),
            Node::Number(number, _) => write!(f, "{number}"),
            Node::Bits(number, width) => write!(f, "{number}#{width}"),
            Node::Float(number) => write!(f, "{number:?}"),
            Node::Text(codes) => write!(
                f,
                "{:?}",
                codes
                    .iter()
                    .filter_map(|&c| char::from_u32(c))
                    .collect::<String>()
            ),
            Node::Apply(name, items) if **name == *LIST => write!(f, "a list of {}", items.len()),
            Node::Apply(name, items) if **name == *TUPLE => write!(f, "a tuple of {}", items.len()),
            Node::Apply(name, arguments) if arguments.is_empty() => write!(f, "`{name}`"),
            Node::Apply(name, arguments) => {
                write!(f, "`{name}` applied to {} values", arguments.len())
            }
            Node::Fields(_) => f.write_str("a structure"),
            Node::Lambda(_) => f.write_str("a function"),
            Node::Let(..) | Node::Unreadable(_) => f.write_str("an expression"),
        }
    }
}
