//! What lowering knows of a value beside its expression.
//!
//! The intermediate language has no references and no functions as values. So where a `&mut` leads,
//! and which closure a value is, must be known while lowering. That knowledge is a value's
//! [`Links`]. Code in which it would depend on the input is refused.

use crate::trees::syntax::{Code, Id, Pattern, Span};
use crate::trees::ty::Ty;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;
use twinfuzz_ir::{Expr, Label, LocalId, Node, Op, Type};

/// Why some code has no model. The nearest call or function around it becomes an `Unknown`.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub reason: String,
    pub span: Option<Span>,
}

pub type Lowered<T> = Result<T, Refusal>;
pub type Arguments = Vec<(Value, Ty)>;

#[derive(Clone)]
pub struct Value {
    pub expr: Expr,
    pub links: Links,
}

#[derive(Clone, Default, PartialEq)]
pub enum Links {
    /// It has none, or only in variants that it cannot be.
    #[default]
    None,
    /// It is a `&mut` to this.
    Target(Rc<Site>),
    Closure(Shared<Closure>),
    /// It stands for the body of a `for`, which an iterator's model runs for each item.
    LoopBody(Shared<LoopBody>),
    /// Those of its fields, by variant and field.
    Parts(BTreeMap<(usize, usize), Links>),
    /// They are not known, but lead to nothing that is modelled except these.
    Loans(Vec<Site>),
}

/// It equals only its own copies.
pub struct Shared<T>(pub Rc<T>);

pub struct Closure {
    pub ty: Ty,
    pub captured: HashMap<Id, Site>,
    /// The captured variables in their order, each with whether the closure may change it.
    pub uses: Vec<(Id, bool)>,
    /// The captured variables that are declared `mut`.
    pub mutable: HashSet<Id>,
    /// Those that it owns and that a call may use up. Each copy of the closure has its own.
    pub consumed: Vec<Id>,
}

pub struct LoopBody {
    pub frame: usize,
    pub id: Id,
    pub pattern: Pattern,
    pub code: Rc<Code>,
    pub end: Label,
}

/// A Rust place. Its indexes are evaluated and checked already.
#[derive(Clone, PartialEq)]
pub struct Site {
    pub local: LocalId,
    /// Each step, with the type that it leads to.
    pub steps: Vec<(Hop, Type)>,
    /// Those of the value that it holds.
    pub links: Links,
}

#[derive(Clone, PartialEq)]
pub enum Hop {
    Part(usize),
    Item(Expr),
    Payload(usize, usize),
    /// The items from a start to an end.
    Window(Expr, Expr),
    /// A variant's field in an opaque value.
    Hidden(usize, usize),
    /// The target of a `&mut` that is not known, but is among these loans or is opaque.
    Foreign(Vec<Site>),
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl From<Expr> for Value {
    fn from(expr: Expr) -> Self {
        Self {
            expr,
            links: Links::None,
        }
    }
}

impl Value {
    /// A `&mut`. Its own value tells nothing, as its target is known.
    pub fn reference(target: Site) -> Self {
        Self {
            expr: Expr::int(0),
            links: Links::Target(Rc::new(target)),
        }
    }

    pub fn map(self, change: impl FnOnce(Expr) -> Expr) -> Self {
        Self {
            expr: change(self.expr),
            ..self
        }
    }

    /// The same value, once the statements have run.
    pub fn after(self, statements: Vec<Expr>) -> Self {
        self.map(|expr| sequence(statements, expr))
    }
}

impl Links {
    pub fn of_parts(variant: usize, parts: impl IntoIterator<Item = Self>) -> Self {
        let keyed = parts
            .into_iter()
            .enumerate()
            .map(|(at, links)| ((variant, at), links));
        let parts = BTreeMap::from_iter(keyed.filter(|(_, links)| *links != Self::None));
        if parts.is_empty() {
            Self::None
        } else {
            Self::Parts(parts)
        }
    }

    pub fn part(&self, variant: usize, field: usize) -> Self {
        match self {
            Self::Parts(parts) => parts.get(&(variant, field)).cloned().unwrap_or_default(),
            Self::Loans(_) => self.clone(),
            _ => Self::None,
        }
    }

    /// The links of a value that may be either. It is `None` if they contradict each other.
    pub fn join(&self, other: &Self) -> Option<Self> {
        Some(match (self, other) {
            (Self::None, only) | (only, Self::None) => only.clone(),
            (Self::Parts(ours), Self::Parts(theirs)) => {
                let mut all = ours.clone();
                for (key, links) in theirs {
                    let joined = all.entry(*key).or_default();
                    *joined = joined.join(links)?;
                }
                Self::Parts(all)
            }
            (Self::Loans(ours), Self::Loans(theirs)) => {
                let more = theirs.iter().filter(|it| !ours.contains(it));
                Self::Loans(ours.iter().chain(more).cloned().collect())
            }
            (Self::Parts(parts), loans @ Self::Loans(_))
            | (loans @ Self::Loans(_), Self::Parts(parts)) => parts
                .values()
                .try_fold(loans.clone(), |all, it| all.join(it))?,
            _ => (self == other).then(|| self.clone())?,
        })
    }

    /// Whether they name no variable and no code of the function that is being lowered.
    pub fn are_portable(&self) -> bool {
        match self {
            Self::None => true,
            Self::Loans(loans) => loans.is_empty(),
            Self::Parts(parts) => parts.values().all(Self::are_portable),
            _ => false,
        }
    }
}

impl Site {
    pub fn of(local: LocalId, links: Links) -> Self {
        Self {
            local,
            steps: Vec::new(),
            links,
        }
    }

    pub fn step(&self, hop: Hop, ty: Type) -> Self {
        let links = match hop {
            Hop::Part(field) => self.links.part(0, field),
            Hop::Payload(variant, field) | Hop::Hidden(variant, field) => {
                self.links.part(variant, field)
            }
            _ => self.links.clone(),
        };
        let mut steps = self.steps.clone();
        steps.push((hop, ty));
        Self {
            local: self.local,
            steps,
            links,
        }
    }

    /// The place that its first `count` steps lead to.
    pub fn prefix(&self, count: usize) -> Self {
        let steps = self.steps[..count].to_vec();
        Self {
            local: self.local,
            steps,
            links: Links::None,
        }
    }
}

pub fn sequence(mut statements: Vec<Expr>, last: Expr) -> Expr {
    if statements.is_empty() {
        return last;
    }
    statements.push(last);
    Expr::block(statements)
}

pub fn exit(label: Label, value: Expr) -> Expr {
    Expr::new(Node::Exit(label, Box::new(value)), Type::Never)
}

pub fn labeled(label: Label, body: Expr, ty: Type) -> Expr {
    Expr::new(Node::Labeled(label, Box::new(body)), ty)
}

pub fn branch(condition: Expr, then: Expr, otherwise: Expr, ty: Type) -> Expr {
    let [condition, then, otherwise] = [condition, then, otherwise].map(Box::new);
    Expr::new(Node::If(condition, then, otherwise), ty)
}

/// A statement that runs `then` if the condition holds.
pub fn when(condition: Expr, then: Expr) -> Expr {
    branch(condition, then, Expr::unit(), Type::UNIT)
}

/// The same value as another type of the same form.
pub fn coerced(expr: Expr, ty: &Type) -> Expr {
    if ty.accepts(&expr.ty) {
        return expr;
    }
    Expr::apply(Op::Cast, [expr], ty.clone())
}

/// Whether a cast between the types can be meant: they differ at most in the kinds of their lists
/// and the widths of their integers.
pub fn are_alike(a: &Type, b: &Type) -> bool {
    let all = |a: &[Type], b: &[Type]| {
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| are_alike(a, b))
    };
    match (a, b) {
        (Type::List(_, a), Type::List(_, b)) | (Type::Option(a), Type::Option(b)) => {
            are_alike(a, b)
        }
        (Type::Result(a, b), Type::Result(c, d)) => are_alike(a, c) && are_alike(b, d),
        (Type::Tuple(a), Type::Tuple(b)) => all(a, b),
        _ => a.is_integer() && b.is_integer() || a.accepts(b),
    }
}
