//! The body of a function or constant, after the compiler has expanded its macros, resolved its
//! names, and written out its types, borrows and dereferences.

use super::ty::Ty;
use num_bigint::BigInt;
use serde::{Deserialize, Serialize};
use std::rc::Rc;

/// It names a variable, a loop or a block among those of one function and its closures.
pub type Id = usize;

/// Bytes of one of the crate's own files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub file: usize,
    pub line: usize,
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn contains(self, other: Self) -> bool {
        self.file == other.file && self.start <= other.start && other.end <= self.end
    }
}

#[derive(Clone)]
pub struct Body {
    pub path: String,
    pub parameters: Vec<Pattern>,
    pub result: Ty,
    pub value: Rc<Code>,
    pub is_constant: bool,
}

/// An expression, a statement or an arm.
#[derive(Clone)]
pub struct Code {
    pub kind: Kind,
    pub operands: Vec<Rc<Code>>,
    pub ty: Ty,
    /// It is `None` for code from the macro of another crate.
    pub span: Option<Span>,
}

/// Each kind's comment names its operands.
#[derive(Clone)]
pub enum Kind {
    Variable(Id),
    /// The span is the token's, without a sign or parentheses.
    Literal(Literal, Option<Span>),
    /// The function that its type names.
    Function,
    /// A constant or static, by its path and generic arguments.
    Constant(String, Vec<Ty>),
    ConstantParameter(Ty),
    Deref,
    Borrow {
        is_mutable: bool,
    },
    /// A variant's index and a field's.
    Field(usize, usize),
    Index,
    /// The parts of a tuple or an array.
    Sequence,
    /// The item.
    Repeat(Ty),
    /// The values of `fields`, and then the base that gives the others, if there is one.
    Construct {
        variant: usize,
        fields: Vec<usize>,
    },
    /// The places that it captures, each borrowed or moved.
    Closure,
    /// The callee, and the arguments.
    Call,
    /// The operators have the compiler's names, such as `Neg`, `Add` and `Le`.
    Unary(String),
    Binary(String),
    And,
    Or,
    Assign,
    /// The place, and the right operand.
    Update(String),
    Cast,
    /// A pointer that becomes another kind of pointer.
    Coerce,
    /// The condition, and one or two branches.
    If,
    /// The subject of a `let` in a condition.
    Test(Pattern),
    /// The subject, and the arms.
    Match,
    /// The body, and the guard if there is one.
    Arm(Pattern),
    /// The statements, and then the value.
    Block(Option<Id>),
    /// The value and the `else` block, as far as they exist.
    Let(Pattern),
    Loop(Id),
    /// The iterator, and the body.
    For(Id, Pattern),
    /// The operand of `?`.
    Try,
    Break(Id),
    Continue(Id),
    Return,
    /// References to the values that the pieces show.
    Format(Vec<Piece>),
    /// Code that is not modelled, and that may do anything except jump.
    Opaque(String),
    /// A construct that could not be read, with its name.
    Unreadable(String),
}

#[derive(Clone, PartialEq)]
pub enum Literal {
    Bool(bool),
    /// Also a character or a byte. It is wrapped to its type.
    Int(BigInt),
    /// Its digits, since the type decides how they are rounded.
    Float(String),
    Text(String),
    Bytes(Vec<u8>),
}

/// A part of a format string.
#[derive(Clone)]
pub enum Piece {
    Text(String),
    Value {
        operand: usize,
        /// The trait in small letters, as in `display`.
        style: String,
        options: Options,
    },
}

/// What follows the colon in a placeholder.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// The fill, the alignment and the signs, in the standard library's encoding.
    pub flags: Option<u32>,
    pub width: Option<Count>,
    pub precision: Option<Count>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Count {
    Literal(usize),
    Operand(usize),
}

#[derive(Clone)]
pub struct Pattern {
    pub form: Form,
    pub parts: Vec<Pattern>,
    pub ty: Ty,
    pub span: Option<Span>,
}

#[derive(Clone)]
pub enum Form {
    Wild,
    /// Its part is what follows `@`.
    Binding(Binding),
    Deref,
    /// The parts are for these fields of a tuple or struct.
    Fields(Vec<usize>),
    Variant(usize, Vec<usize>),
    Constant(Literal),
    Range {
        low: Option<Literal>,
        high: Option<Literal>,
        is_inclusive: bool,
    },
    /// With the index of the part that takes the middle.
    Slice(Option<usize>),
    Or,
    Unreadable,
}

#[derive(Clone)]
pub struct Binding {
    pub id: Id,
    pub name: String,
    pub ty: Ty,
    /// Whether it is a `&mut` to what it matches.
    pub borrows_mutably: bool,
    pub is_mutable: bool,
}

impl Code {
    pub fn new(kind: Kind, operands: Vec<Rc<Self>>, ty: Ty) -> Self {
        let span = None;
        Self {
            kind,
            operands,
            ty,
            span,
        }
    }

    pub fn unit() -> Self {
        Self::new(Kind::Sequence, Vec::new(), Ty::unit())
    }

    /// The first code that passes the test, outermost first.
    pub fn find(&self, test: &impl Fn(&Self) -> bool) -> Option<&Self> {
        if test(self) {
            return Some(self);
        }
        self.operands.iter().find_map(|it| it.find(test))
    }

    /// The type of the function that it calls, if it is a call.
    pub fn callee(&self) -> Option<&Ty> {
        matches!(self.kind, Kind::Call).then(|| &self.operands[0].ty)
    }

    pub fn is_place(&self) -> bool {
        matches!(
            self.kind,
            Kind::Variable(_) | Kind::Deref | Kind::Field(..) | Kind::Index
        )
    }

    /// Whether it is a condition with a `let`.
    pub fn has_test(&self) -> bool {
        match self.kind {
            Kind::Test(_) => true,
            Kind::And => self.operands.iter().any(|it| it.has_test()),
            _ => false,
        }
    }
}

impl Pattern {
    pub fn wild(ty: Ty) -> Self {
        Self {
            form: Form::Wild,
            parts: Vec::new(),
            ty,
            span: None,
        }
    }

    /// Whether one of its bindings passes the test.
    pub fn binds(&self, test: &impl Fn(&Binding) -> bool) -> bool {
        matches!(&self.form, Form::Binding(it) if test(it))
            || self.parts.iter().any(|it| it.binds(test))
    }
}
