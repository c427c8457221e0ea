//! A piece of Lean's term syntax, which knows when it needs parentheses.

use std::fmt;

/// How tightly a phrase binds, the loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Level {
    Open,
    Or,
    And,
    Not,
    Relation,
    Sum,
    Product,
    Power,
    Application,
    Atom,
}

#[derive(Clone)]
pub struct Phrase {
    text: String,
    level: Level,
    /// Whether Lean finds its type without help. It would take a bare `1 - 2` for a `Nat`.
    pub is_typed: bool,
}

impl Phrase {
    pub fn new(text: impl Into<String>, level: Level, is_typed: bool) -> Self {
        let text = text.into();
        Self {
            text,
            level,
            is_typed,
        }
    }

    pub fn name(text: impl Into<String>) -> Self {
        Self::new(text, Level::Atom, true)
    }

    pub fn untyped(self) -> Self {
        Self {
            is_typed: false,
            ..self
        }
    }

    /// Its text, where only what binds at least so tightly may stand.
    pub fn at(&self, level: Level) -> String {
        if self.level >= level {
            self.text.clone()
        } else {
            format!("({})", self.text)
        }
    }

    pub fn apply(function: impl Into<String>, arguments: impl IntoIterator<Item = Self>) -> Self {
        let mut phrase = Self::name(function);
        for argument in arguments {
            phrase.text += &format!(" {}", argument.at(Level::Atom));
            phrase.level = Level::Application;
        }
        phrase
    }

    /// `self` must be typed.
    pub fn field(&self, name: &str) -> Self {
        Self::name(format!("{}.{name}", self.at(Level::Atom)))
    }

    pub fn ascribed(&self, ty: &str) -> Self {
        Self::name(format!("({} : {ty})", self.text))
    }

    pub fn infix(&self, operator: &str, level: Level, right: &Self) -> Self {
        let (before, after) = match level {
            Level::Or => (Level::And, Level::Or),
            Level::And => (Level::Not, Level::And),
            Level::Sum => (Level::Sum, Level::Product),
            Level::Product => (Level::Product, Level::Power),
            Level::Relation => (Level::Sum, Level::Sum),
            _ => (Level::Application, Level::Application),
        };
        let text = format!("{} {operator} {}", self.at(before), right.at(after));
        Self::new(text, level, self.is_typed || right.is_typed)
    }

    pub fn tuple(mut parts: Vec<Self>) -> Self {
        if parts.len() == 1 {
            return parts.remove(0);
        }
        let is_typed = parts.iter().all(|it| it.is_typed);
        Self::new(format!("({})", listed(&parts)), Level::Atom, is_typed)
    }
}

pub fn listed(parts: &[impl ToString]) -> String {
    Vec::from_iter(parts.iter().map(ToString::to_string)).join(", ")
}

impl fmt::Display for Phrase {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}
