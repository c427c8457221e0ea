//! The syntax of the intermediate language.

use crate::{Field, Op, Type};
use num_bigint::BigInt;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// An index into [`Function::locals`].
pub type LocalId = usize;
/// It names a [`Node::Labeled`] among those around it in one function.
pub type Label = usize;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Program {
    /// The name of the function that was asked for.
    pub entry: String,
    pub functions: Vec<Function>,
    #[serde(default)]
    pub defaults: Vec<DefaultValue>,
}

/// What a parameter of the entry, or a field of a record, is when an input leaves it out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DefaultValue {
    /// The record's name, or `None` for a parameter.
    pub record: Option<String>,
    pub name: String,
    /// The function without parameters that gives the value.
    pub function: String,
}

/// A function, or a named constant if it has no parameters. A generic function has one for each
/// list of types that it is called with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Function {
    /// It is unique in the program, and as near to the source's name as that allows.
    pub name: String,
    /// Its file as reports show it, or `None` for the model of a library function.
    pub file: Option<String>,
    pub at: Option<Location>,
    pub parameters: Vec<Parameter>,
    /// All its variables, with the parameters among them. Names may repeat.
    pub locals: Vec<Local>,
    pub result: Type,
    pub body: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub local: LocalId,
    /// Whether its last value is copied back to the caller, also when the call fails.
    pub is_in_out: bool,
}

/// A variable. On every path it is assigned before it is read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Local {
    pub name: String,
    pub ty: Type,
}

/// Where code is in its function's file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    /// The first line, counted from 1.
    pub line: usize,
    /// The bytes, as the side's inventory counts them.
    pub start: usize,
    pub end: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expr {
    pub node: Node,
    pub ty: Type,
    /// Each statement, arm and operand of the source has at least one expression with a location
    /// inside its own. Code that lowering adds needs none.
    #[serde(default)]
    pub at: Option<Location>,
}

/// Operands are evaluated from left to right. A statement is an expression of type `()`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Node {
    Literal(Literal),
    Local(LocalId),
    /// Makes a tuple, record or list from its parts, whichever the type is.
    Make(Vec<Expr>),
    /// Makes the variant of this index from its fields.
    Variant(usize, Vec<Expr>),
    /// The part of a tuple or record that has this index.
    Part(Box<Expr>, usize),
    Apply(Op, Vec<Expr>),
    Call(String, Vec<Argument>),
    /// The value is evaluated before the indices of the place.
    Assign(Place, Box<Expr>),
    /// Its value is the last expression's, or `()` if it is empty.
    Block(Vec<Expr>),
    If(Box<Expr>, Box<Expr>, Box<Expr>),
    /// Chooses by the variant of its subject. The last operand is for the variants without an arm.
    Match(Box<Expr>, Vec<Arm>, Option<Box<Expr>>),
    /// Runs the body with the local set to each item of a list, which is evaluated once.
    For(LocalId, Box<Expr>, Box<Expr>),
    /// A condition and a body.
    While(Box<Expr>, Box<Expr>),
    /// Code that an `Exit` can leave. A label around a loop serves `break`, and one around its body
    /// serves `continue`.
    Labeled(Label, Box<Expr>),
    /// Leaves the labeled code, which then has this value.
    Exit(Label, Box<Expr>),
    Return(Box<Expr>),
    /// Raises an exception or panics, with the failure's fields.
    Raise(Arc<Failure>, Vec<Expr>),
    /// Catches exactly these failures. Its type is a result of the body's type and an enum that has
    /// a variant for each failure, in this order and with the failure's fields.
    Attempt(Box<Expr>, Vec<Arc<Failure>>),
    Unknown(Box<Unknown>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Literal {
    Bool(bool),
    /// A value of any integer type. In JSON it is decimal text.
    Int(#[serde(with = "decimal")] BigInt),
    /// The bits of an `f64`, also for a value of single precision.
    Float(u64),
    Text(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Arm {
    pub variant: usize,
    /// The local that each of the variant's fields is assigned to, if any.
    pub bindings: Vec<Option<LocalId>>,
    pub body: Expr,
}

/// A variable, or a part of one that exists.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub local: LocalId,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Step {
    Part(usize),
    Item(Expr),
    /// A variant's index, and that of one of its fields.
    Payload(usize, usize),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Argument {
    Value(Expr),
    /// No two in-out places of one call overlap.
    InOut(Place),
}

/// One way to fail. A failure's text is no part of it, as no comparison looks at that.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Failure {
    pub class: FailureClass,
    /// The name of an exception's class.
    pub name: Option<String>,
    pub fields: Vec<Field>,
}

/// The kinds and causes of failure that the oracle tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FailureClass {
    Error,
    /// A `TypeError` or `AttributeError` that no `raise` statement made.
    Accident,
    Panic,
    /// A panic that a build without overflow checks would not have.
    Overflow,
}

/// Code that is not modelled. A proof gives up where an input can reach it, but two programs that
/// run it alike can still be shown to be equivalent.
///
/// It never jumps to a label and never returns from the function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unknown {
    /// What is not modelled, as in "the call of `zlib.adler32`".
    pub reason: String,
    /// Its identity. In one program and its mutants, unknowns with the same code and types do the
    /// same with the same arguments.
    pub code: String,
    pub effect: Effect,
    /// Every variable that it reads or changes is among these.
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Effect {
    /// It is pure, and makes the text of an error. A proof goes on with any text in its place.
    Message,
    /// Its result depends only on its arguments. It ends, never fails and runs none of the user's
    /// code.
    Pure,
    /// It may fail, call the user's code, and read or change anything that is opaque.
    Any,
}

impl Program {
    pub fn function(&self, name: &str) -> Option<&Function> {
        self.functions.iter().find(|it| it.name == name)
    }

    /// The program must have passed [`Program::check`].
    pub fn entry_function(&self) -> &Function {
        self.function(&self.entry)
            .expect("a checked program has its entry")
    }
}

impl Function {
    pub fn parameter_locals(&self) -> impl Iterator<Item = &Local> {
        self.parameters.iter().map(|it| &self.locals[it.local])
    }
}

impl Failure {
    /// A failure without a name or fields.
    pub fn bare(class: FailureClass) -> Arc<Self> {
        Arc::new(Self {
            class,
            name: None,
            fields: Vec::new(),
        })
    }
}

/// Reads and writes an integer of any size as text, as JSON numbers lose digits.
mod decimal {
    use num_bigint::BigInt;
    use serde::{Deserialize, Deserializer, Serializer, de};

    pub fn serialize<S: Serializer>(number: &BigInt, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(number)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<BigInt, D::Error> {
        String::deserialize(from)?
            .parse()
            .map_err(de::Error::custom)
    }
}
