//! The mutation operators, and one application of an operator to the source.

use super::syntax::one_line;
use std::ops::Range;

/// Every mutation operator for Rust. Each names the modules that apply it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// `<` to `<=`, and the like (`visit::operators`).
    Boundary,
    /// `<` to `>=`, `==` to `!=`, and the like (`visit::operators`).
    Negate,
    /// `+` to `-`, `<<=` to `>>=`, and the like (`visit::operators`).
    Arithmetic,
    /// `&&` to `||`, and back (`visit::operators`).
    Logic,
    /// `!a` or `-a` to `a` (`visit::operators`, `visit::constants`).
    DropNegation,
    /// A condition or guard to `true` (`visit::flow`).
    ForceTrue,
    /// A condition or guard to `false` (`visit::flow`).
    ForceFalse,
    /// A number `n` to `n - 1` (`literals`, `visit::constants`, `visit::discriminants`).
    MinusOne,
    /// A number `n` to `n + 1`, wherever `MinusOne` applies.
    PlusOne,
    /// A boolean to its opposite (`literals`, `visit::constants`).
    Flip,
    /// A string, byte or character literal to another (`literals`, `visit::macros`).
    Text,
    /// One letter of an alphabet to its neighbour (`literals`).
    Letter,
    /// A statement deleted (`visit::flow`).
    Disable,
    /// A match arm deleted (`visit::patterns`).
    DisableArm,
    /// `min` to `max`, `any` to `all`, and the like (`visit::expressions`).
    SwapMethod,
    /// A function's body to a constant (`visit::functions`).
    Body,
}

impl Operator {
    /// The name in reports. It is part of mutant ids, which users keep in waivers, so it must never
    /// change.
    pub fn name(self) -> &'static str {
        match self {
            Self::Boundary => "boundary",
            Self::Negate => "negate",
            Self::Arithmetic => "arithmetic",
            Self::Logic => "logic",
            Self::DropNegation => "drop-negation",
            Self::ForceTrue => "force-true",
            Self::ForceFalse => "force-false",
            Self::MinusOne => "minus-one",
            Self::PlusOne => "plus-one",
            Self::Flip => "flip",
            Self::Text => "text",
            Self::Letter => "letter",
            Self::Disable => "disable",
            Self::DisableArm => "disable-arm",
            Self::SwapMethod => "swap-method",
            Self::Body => "body",
        }
    }
}

/// One change to the source, which becomes one mutant.
#[derive(Clone)]
pub struct Mutation {
    pub operator: Operator,
    /// The bytes of the file that are replaced.
    pub span: Range<usize>,
    /// What reports show in their place.
    pub replacement: String,
    /// What is compiled in their place. It is `replacement`, unless that might not compile: `-1` is
    /// built as `(!0)`.
    pub code: String,
    /// If set, the mutant's id is made from this and not from the code around the span.
    pub label: Option<String>,
}

impl Mutation {
    pub fn new(operator: Operator, span: Range<usize>, replacement: impl Into<String>) -> Self {
        let replacement = replacement.into();
        Self {
            operator,
            span,
            code: replacement.clone(),
            replacement,
            label: None,
        }
    }

    /// Has `code` compiled in place of the replacement that reports show.
    pub fn built_as(self, code: impl Into<String>) -> Self {
        Self {
            code: code.into(),
            ..self
        }
    }

    /// Has the replacement compiled as it is shown, for where only a bare literal will do, as in a
    /// pattern.
    pub fn built_as_shown(self) -> Self {
        Self {
            code: self.replacement.clone(),
            ..self
        }
    }

    pub fn labelled(self, label: String) -> Self {
        Self {
            label: Some(label),
            ..self
        }
    }

    /// Returns the part `whole` of `text` with this mutation applied, on one line.
    pub fn applied(&self, text: &str, whole: &Range<usize>) -> String {
        let before = &text[whole.start..self.span.start];
        let after = &text[self.span.end..whole.end];
        one_line(&format!("{before} {} {after}", self.code))
    }
}
