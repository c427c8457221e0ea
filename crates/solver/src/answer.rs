//! What a solver said, before it is matched with any parameter.

use crate::term::Term;
use twinfuzz_value::Json;

pub struct Answer {
    pub line: usize,
    pub content: Content,
    /// Reasons to doubt it.
    pub notes: Vec<String>,
}

pub enum Content {
    Model(Vec<Variable>),
    /// What `#eval` printed: the arguments as one structure or tuple, or the only argument.
    Value(Term),
    Json(Json),
    Unsat,
    Unusable(String),
}

pub struct Variable {
    pub name: String,
    pub value: Term,
}
