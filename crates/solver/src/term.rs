//! The one tree that SMT-LIB, z3py, Lean and JSON are parsed into.
//!
//! Operators have their SMT-LIB names, whatever the notation: z3py's `If(c, a, b)` is `Apply("ite",
//! [c, a, b])`. Evaluation gives a term again, in which only literals, constructors and functions
//! are left.

use num_bigint::BigInt;
use num_rational::BigRational;
use rustc_hash::FxHashMap;
use std::fmt;
use std::ops::Deref;
use std::rc::Rc;

/// The names of constructors that have only punctuation.
pub const LIST: &str = "[]";
pub const TUPLE: &str = "()";

/// A shared [`Node`], which is cheap to clone.
#[derive(Clone)]
pub struct Term {
    node: Rc<Node>,
    /// The height of the tree. It is kept within `MAX_NESTING`, as dropping a term is recursive.
    pub depth: usize,
}

pub enum Node {
    Bool(bool),
    Number(BigRational, Precision),
    /// A bit-vector: its value as an unsigned number, and its width.
    Bits(BigInt, u64),
    /// A float that is no fraction: NaN, an infinity or -0. Every other float is a `Number`.
    Float(f64),
    /// A string as its code points, because a solver may choose surrogates, which no `char` holds.
    Text(Vec<u32>),
    /// A name applied to arguments; with none, a symbol. What is still applied after evaluation is
    /// a constructor. Sequences and arrays stay in this form.
    Apply(Rc<str>, Vec<Term>),
    /// A Lean structure or a JSON object.
    Fields(Vec<(String, Term)>),
    Let(Vec<(Rc<str>, Term)>, Term),
    Lambda(Lambda),
    /// Why a value could not be parsed. It does harm only if a parameter needs it.
    Unreadable(String),
}

/// How well a number is known. The result of an operation has the greatest of its operands'.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    Exact,
    /// An irrational number, known to far more digits than a float has.
    Close,
    /// A decimal that the solver cut short.
    Cut,
}

/// A function with the scope that it captured. Solvers also give arrays in this form.
#[derive(Clone)]
pub struct Lambda {
    /// Each parameter's name, and its width if it is a bit-vector.
    pub parameters: Rc<[(Rc<str>, Option<u64>)]>,
    pub body: Term,
    pub scope: Scope,
}

pub type Scope = Option<Rc<Frame>>;

/// The names that one `let` or one call binds.
pub struct Frame {
    pub values: FxHashMap<Rc<str>, Term>,
    pub outer: Scope,
    /// The height of the tallest term or chain of frames that dropping this frame may drop.
    pub depth: usize,
}

pub fn depth_of(scope: &Scope) -> usize {
    scope.as_ref().map_or(0, |frame| frame.depth)
}

/// The text of `codes`, without those that are no `char`.
pub fn lossy_string(codes: &[u32]) -> String {
    codes
        .iter()
        .filter_map(|&code| char::from_u32(code))
        .collect()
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
        let captured = match &node {
            Node::Lambda(lambda) => depth_of(&lambda.scope),
            _ => 0,
        };
        let tallest = node
            .children()
            .iter()
            .map(|child| child.depth)
            .fold(captured, usize::max);
        let depth = 1 + tallest;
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
        match self.as_apply()? {
            (name, []) => Some(name),
            _ => None,
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        match **self {
            Node::Bool(flag) => Some(flag),
            _ => None,
        }
    }

    /// A whole number or a bit-vector.
    pub fn as_integer(&self) -> Option<&BigInt> {
        match &**self {
            Node::Number(number, Precision::Exact) if number.is_integer() => Some(number.numer()),
            Node::Bits(number, _) => Some(number),
            _ => None,
        }
    }
}

/// Describes the outermost level only, for messages.
impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &**self {
            Node::Bool(flag) => write!(f, "{flag}"),
            Node::Number(number, _) => write!(f, "{number}"),
            Node::Bits(number, width) => write!(f, "{number}#{width}"),
            Node::Float(number) => write!(f, "{number:?}"),
            Node::Text(codes) => write!(f, "{:?}", lossy_string(codes)),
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
