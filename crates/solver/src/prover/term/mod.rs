//! Terms over booleans, exact integers, floats and reals, from which queries are written.
//!
//! Equal terms are one node (hash-consing), and each constructor simplifies. So where two programs
//! compute alike, their comparison is true before a solver sees it.

mod evaluation;
mod floats;
mod integers;
mod interval;
mod relaxation;

pub use evaluation::{Assignment, Evaluator};
pub use integers::logarithm;
pub use interval::{Interval, Layout};
use num_bigint::BigInt;
use num_rational::BigRational;
use rustc_hash::FxHashMap;
use std::rc::Rc;
use twinfuzz_ir::{Op, Precision};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    Bool,
    Int,
    Float(Precision),
    Real,
    /// It stands for any value at all. Two values with equal digests are the same.
    Digest,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Bool(bool),
    Int(BigInt),
    Float(u64),
    Real(BigRational),
    /// An uninterpreted function, or a variable if it has no operands.
    Symbol(Rc<str>),
    Not,
    And,
    IfThenElse,
    /// Identity, also of floats.
    Same,
    /// Of integers or of reals.
    Less,
    /// A constant, plus each operand times its coefficient.
    Sum(BigInt, Vec<BigInt>),
    /// Of integers or of reals.
    Multiply,
    /// These two round down, and have a positive divisor.
    Divide,
    Remainder,
    /// `Op::BitAnd`, `BitOr` or `BitXor`.
    Bitwise(Op),
    /// Its operand, which is in this node's interval on each path that uses the node. Its value on
    /// other paths does not matter.
    Narrowed,
    /// An operator of IEEE floats.
    Ieee(Op),
    RealAdd,
    RealDivide,
    ToReal,
    Floor,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub kind: Kind,
    pub operands: Vec<Term>,
    pub sort: Sort,
    /// It is unbounded for all but integers.
    pub interval: Interval,
}

/// An operand is always older than the terms that use it.
pub struct Terms {
    nodes: Vec<Rc<Node>>,
    /// For a choice among integer constants, how many leaves it has. Otherwise zero.
    choices: Vec<u32>,
    /// For an integer, a number that divides all its values. It is zero for the constant zero.
    factors: Vec<BigInt>,
    known: FxHashMap<Rc<Node>, Term>,
    /// Whether a dividend's constant is rounded down as far as the quotient allows. That makes a
    /// mutant's term the original's. It hinders where two sides round up in different ways.
    pub rounds_dividends: bool,
}

impl Term {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl From<bool> for Term {
    fn from(flag: bool) -> Self {
        Self(flag.into())
    }
}

impl std::ops::Index<Term> for Terms {
    type Output = Rc<Node>;

    fn index(&self, term: Term) -> &Rc<Node> {
        &self.nodes[term.index()]
    }
}

impl Terms {
    pub fn new() -> Self {
        let mut terms = Self {
            nodes: Vec::new(),
            choices: Vec::new(),
            factors: Vec::new(),
            known: FxHashMap::default(),
            rounds_dividends: false,
        };
        for flag in [false, true] {
            terms.make(Kind::Bool(flag), [], Sort::Bool);
        }
        terms
    }

    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    fn intern(&mut self, node: Node) -> Term {
        if let Some(&term) = self.known.get(&node) {
            return term;
        }
        let choices = match (&node.kind, &node.operands[..]) {
            (Kind::Int(_), _) => 1,
            (Kind::IfThenElse, &[_, a, b]) if self.choices(a).min(self.choices(b)) > 0 => {
                self.choices(a).saturating_add(self.choices(b))
            }
            _ => 0,
        };
        self.factors.push(self.factor_of(&node));
        let (term, node) = (Term(self.nodes.len() as u32), Rc::new(node));
        self.nodes.push(node.clone());
        self.choices.push(choices);
        self.known.insert(node, term);
        term
    }

    fn choices(&self, term: Term) -> u32 {
        self.choices[term.index()]
    }

    fn make(&mut self, kind: Kind, operands: impl Into<Vec<Term>>, sort: Sort) -> Term {
        self.intern(Node {
            kind,
            operands: operands.into(),
            sort,
            interval: Interval::default(),
        })
    }

    /// All uses of one name must have the same sorts.
    pub fn symbol(&mut self, name: &str, operands: &[Term], sort: Sort) -> Term {
        self.make(Kind::Symbol(name.into()), operands, sort)
    }

    /// The terms that `roots` are made of, each after its operands.
    pub fn reachable(&self, roots: &[Term]) -> Vec<Term> {
        let mut is_needed = vec![false; self.nodes.len()];
        for root in roots {
            is_needed[root.index()] = true;
        }
        let mut found = Vec::new();
        for (index, node) in self.nodes.iter().enumerate().rev() {
            if is_needed[index] {
                found.push(Term(index as u32));
                for operand in &node.operands {
                    is_needed[operand.index()] = true;
                }
            }
        }
        found.reverse();
        found
    }

    pub fn not(&mut self, a: Term) -> Term {
        match self[a].kind {
            Kind::Bool(flag) => Term::from(!flag),
            Kind::Not => self[a].operands[0],
            _ => self.make(Kind::Not, [a], Sort::Bool),
        }
    }

    /// Whether `a` is `b`, or has it as one of its two conjuncts.
    fn implies(&self, a: Term, b: Term) -> bool {
        a == b || (self[a].kind == Kind::And && self[a].operands.contains(&b))
    }

    pub fn and(&mut self, a: Term, b: Term) -> Term {
        if a == Term::FALSE || b == Term::TRUE || self.implies(a, b) {
            return a;
        }
        if b == Term::FALSE || a == Term::TRUE || self.implies(b, a) {
            return b;
        }
        let (not_a, not_b) = (self.not(a), self.not(b));
        if self.implies(a, not_b) || self.implies(b, not_a) {
            return Term::FALSE;
        }
        self.make(Kind::And, [a.min(b), a.max(b)], Sort::Bool)
    }

    pub fn and_not(&mut self, a: Term, b: Term) -> Term {
        let not_b = self.not(b);
        self.and(a, not_b)
    }

    pub fn or(&mut self, a: Term, b: Term) -> Term {
        let not_a = self.not(a);
        let neither = self.and_not(not_a, b);
        self.not(neither)
    }

    pub fn any(&mut self, all: impl IntoIterator<Item = Term>) -> Term {
        all.into_iter().fold(Term::FALSE, |a, b| self.or(a, b))
    }

    /// `a` if the condition holds, else `b`.
    pub fn choose(&mut self, condition: Term, a: Term, b: Term) -> Term {
        let branch = |term: Term, index: usize| match &*self[term] {
            Node {
                kind: Kind::IfThenElse,
                operands,
                ..
            } if operands[0] == condition => operands[index],
            _ => term,
        };
        let (a, b) = (branch(a, 1), branch(b, 2));
        match (condition, a, b) {
            (Term::TRUE, ..) => a,
            (Term::FALSE, ..) => b,
            _ if a == b => a,
            _ if self[condition].kind == Kind::Not => {
                self.choose(self[condition].operands[0], b, a)
            }
            (_, Term::TRUE, _) => self.or(condition, b),
            (_, Term::FALSE, _) => self.and_not(b, condition),
            (_, _, Term::FALSE) => self.and(condition, a),
            (_, _, Term::TRUE) => {
                let fails = self.and_not(condition, a);
                self.not(fails)
            }
            _ => self.intern(Node {
                kind: Kind::IfThenElse,
                operands: vec![condition, a, b],
                sort: self[a].sort,
                interval: self
                    .given(condition, true, a)
                    .join(&self.given(condition, false, b)),
            }),
        }
    }

    /// The interval of a term where a condition has this truth. It is what bounds a minimum.
    fn given(&self, condition: Term, truth: bool, term: Term) -> Interval {
        let interval = &self[term].interval;
        let (Kind::Less, &[small, large]) = (&self[condition].kind, &self[condition].operands[..])
        else {
            return interval.clone();
        };
        let (small, large, gap) = if truth {
            (small, large, 1)
        } else {
            (large, small, 0)
        };
        let mut bound = Interval::default();
        if term == small {
            bound.high = self[large].interval.high.as_ref().map(|it| it - gap);
        } else if term == large {
            bound.low = self[small].interval.low.as_ref().map(|it| it + gap);
        }
        interval.meet(&bound)
    }

    pub fn same(&mut self, a: Term, b: Term) -> Term {
        let is_constant = |term: Term| matches!(self[term].kind, Kind::Float(_) | Kind::Real(_));
        match self[a].sort {
            _ if a == b => Term::TRUE,
            _ if is_constant(a) && is_constant(b) => Term::FALSE,
            Sort::Int => self.same_integers(a, b),
            Sort::Bool => {
                let (a, b) = (a.min(b), a.max(b));
                let not_b = self.not(b);
                self.choose(a, b, not_b)
            }
            _ => self.make(Kind::Same, [a.min(b), a.max(b)], Sort::Bool),
        }
    }
}
