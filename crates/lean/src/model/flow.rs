//! A function's body between the intermediate language and Lean.
//!
//! Terms have no effects here, and all control flow is in branches and jumps. Variables are still
//! assigned: in Lean each assignment is a `let`, and a jump passes on the variables that are live.

use super::forms::form;
use std::collections::{BTreeMap, BTreeSet};
use twinfuzz_ir::{Literal, LocalId, Op, Type, Width};

/// It names a place to jump to, and is unique in a function.
pub type Target = usize;
pub type Locals = BTreeSet<LocalId>;
/// The variables that are live at each target.
pub type Liveness = BTreeMap<Target, Locals>;

#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub kind: Kind,
    pub operands: Vec<Term>,
    pub ty: Type,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Literal(Literal),
    Local(LocalId),
    Make,
    Variant(usize),
    Part(usize),
    Apply(Op),
    /// Its type is the callee's `Effects::outcome`.
    Call(String),
    If,
    /// `()`, or an overflow if the operand does not fit.
    Check(Width),
    /// A list with the item at an index replaced.
    WithItem,
    /// A field of a variant, and the enum with that field replaced.
    Payload(usize, usize),
    WithPayload(usize, usize),
    /// An integer as a natural number, or 0 if it is negative.
    Count,
    /// Whether the second operand holds with this variable set to each item of the first, which is
    /// a list or an option.
    Every(LocalId),
    /// The lists that the second operand gives for the items of the first, one after the other.
    FlatMap(LocalId),
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    /// Whether the source has no name for it.
    pub is_temporary: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub steps: Vec<(Step, Option<usize>)>,
    pub end: End,
    /// The source's line for `end`, as each step has its own.
    pub line: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Set(LocalId, Term),
    /// Sets a variable to the value of a term that may fail, and then the function fails too.
    Bind(Option<LocalId>, Term),
    /// Sets a variable to each part of a tuple.
    Unpack(Vec<LocalId>, Term),
    /// A jump to the target goes on after this step.
    Scope(Target, Block),
}

#[derive(Clone, Debug, PartialEq)]
pub enum End {
    Jump(Target),
    Return(Term),
    Fail(Term),
    If(Term, Box<[Block; 2]>),
    Match(Term, Vec<Arm>),
    Loop(Box<Loop>),
    Unreachable,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Arm {
    pub pattern: Pattern,
    pub bindings: Vec<Option<LocalId>>,
    pub body: Block,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pattern {
    Variant(usize),
    Empty,
    Cons,
    Zero,
    Successor,
    Otherwise,
}

/// It becomes a definition of its own, so its body jumps only to its head and to its exits.
#[derive(Clone, Debug, PartialEq)]
pub struct Loop {
    pub head: Target,
    /// Variables with their first values. The recursion is on the first of them.
    pub start: Vec<(LocalId, Term)>,
    pub body: Block,
    pub exits: Vec<(Target, Block)>,
}

impl Term {
    pub fn new(kind: Kind, operands: impl Into<Vec<Self>>, ty: Type) -> Self {
        let operands = operands.into();
        Self { kind, operands, ty }
    }

    pub fn unit() -> Self {
        Self::new(Kind::Make, [], Type::UNIT)
    }

    pub fn literal(literal: Literal, ty: Type) -> Self {
        Self::new(Kind::Literal(literal), [], ty)
    }

    pub fn bool(flag: bool) -> Self {
        Self::literal(Literal::Bool(flag), Type::Bool)
    }

    pub fn apply(op: Op, operands: impl Into<Vec<Self>>, ty: Type) -> Self {
        Self::new(Kind::Apply(op), operands, ty)
    }

    /// The next integer.
    pub fn successor(self) -> Self {
        let (one, ty) = (Literal::Int(1.into()), self.ty.clone());
        Self::apply(Op::Add, [self, Self::literal(one, ty.clone())], ty)
    }

    pub fn part(mut self, index: usize) -> Self {
        if self.kind == Kind::Make {
            return self.operands.swap_remove(index);
        }
        let ty = self.ty.parts().expect("the program was checked")[index].clone();
        Self::new(Kind::Part(index), [self], ty)
    }

    /// The operand of a cast, if Lean has one type for both.
    pub fn without_idle_cast(mut self) -> Self {
        if self.kind == Kind::Apply(Op::Cast) && form(&self.operands[0].ty) == form(&self.ty) {
            return self.operands.remove(0);
        }
        self
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self.kind {
            Kind::Literal(Literal::Bool(flag)) => Some(flag),
            _ => None,
        }
    }

    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.operands.iter().any(|it| it.any(test))
    }

    pub fn size(&self) -> usize {
        1 + self.operands.iter().map(Self::size).sum::<usize>()
    }

    /// Each variable, once for each time that it is read.
    pub fn reads(&self) -> Vec<LocalId> {
        match self.kind {
            Kind::Local(local) => vec![local],
            Kind::Every(item) | Kind::FlatMap(item) => {
                let all = self.operands.iter().flat_map(Self::reads);
                all.filter(|it| *it != item).collect()
            }
            _ => self.operands.iter().flat_map(Self::reads).collect(),
        }
    }

    /// Visits the terms inside it, and then itself.
    pub fn visit_mut(&mut self, visitor: &mut impl FnMut(&mut Self)) {
        for operand in &mut self.operands {
            operand.visit_mut(visitor);
        }
        visitor(self);
    }

    pub fn replace(&mut self, local: LocalId, with: &Self) {
        if self.kind == Kind::Local(local) {
            return self.clone_from(with);
        }
        for operand in &mut self.operands {
            operand.replace(local, with);
        }
        if let Kind::Part(index) = self.kind
            && self.operands[0].kind == Kind::Make
        {
            *self = self.operands.remove(0).part(index);
        }
    }
}

impl Step {
    /// The variables that it sets itself.
    pub fn sets(&self) -> Vec<LocalId> {
        match self {
            Self::Set(local, _) => vec![*local],
            Self::Bind(local, _) => Vec::from_iter(*local),
            Self::Unpack(locals, _) => locals.clone(),
            Self::Scope(..) => Vec::new(),
        }
    }

    /// Turns the variables that are live after it into those that are live before.
    pub fn carry_back(&self, live: &mut Locals, at: &mut Liveness) {
        match self {
            Self::Scope(target, inner) => {
                at.insert(*target, std::mem::take(live));
                *live = inner.live(at);
            }
            Self::Set(_, term) | Self::Bind(_, term) | Self::Unpack(_, term) => {
                live.retain(|it| !self.sets().contains(it));
                live.extend(term.reads());
            }
        }
    }
}

/// Defines the methods that list what is directly in a block, by shared or by unique reference.
macro_rules! contents {
    ($blocks:ident, $terms:ident $(, $mutable:tt)?) => {
        pub fn $blocks(&$($mutable)? self) -> Vec<&$($mutable)? Block> {
            let mut all = Vec::new();
            for (step, _) in &$($mutable)? self.steps {
                if let Step::Scope(_, inner) = step {
                    all.push(inner);
                }
            }
            match &$($mutable)? self.end {
                End::If(_, branches) => all.extend(&$($mutable)? **branches),
                End::Match(_, arms) => {
                    all.extend(Vec::from_iter(arms).into_iter().map(|it| &$($mutable)? it.body));
                }
                End::Loop(it) => {
                    all.push(&$($mutable)? it.body);
                    for (_, exit) in &$($mutable)? it.exits {
                        all.push(exit);
                    }
                }
                _ => {}
            }
            all
        }

        pub fn $terms(&$($mutable)? self) -> Vec<&$($mutable)? Term> {
            let mut all = Vec::new();
            for (step, _) in &$($mutable)? self.steps {
                if let Step::Set(_, term) | Step::Bind(_, term) | Step::Unpack(_, term) = step {
                    all.push(term);
                }
            }
            match &$($mutable)? self.end {
                End::Return(term) | End::Fail(term) | End::If(term, _) | End::Match(term, _) => {
                    all.push(term);
                }
                End::Loop(it) => {
                    for (_, term) in &$($mutable)? it.start {
                        all.push(term);
                    }
                }
                _ => {}
            }
            all
        }
    };
}

impl Block {
    contents!(blocks, terms);
    contents!(blocks_mut, terms_mut, mut);

    pub fn of(end: End) -> Self {
        Self {
            steps: Vec::new(),
            end,
            line: None,
        }
    }

    /// It and all the blocks inside it.
    pub fn all(&self) -> Vec<&Self> {
        let inner = self.blocks().into_iter().flat_map(Self::all);
        [self].into_iter().chain(inner).collect()
    }

    /// Visits the blocks inside it, and then itself.
    pub fn visit_mut(&mut self, visitor: &mut impl FnMut(&mut Self)) {
        for inner in self.blocks_mut() {
            inner.visit_mut(visitor);
        }
        visitor(self);
    }

    pub fn has_term(&self, test: &impl Fn(&Term) -> bool) -> bool {
        let mut terms = self.all().into_iter().flat_map(Self::terms);
        terms.any(|it| it.any(test))
    }

    /// Each variable, once for each place that sets it.
    pub fn assignments(&self) -> Vec<LocalId> {
        let mut all = Vec::new();
        for block in self.all() {
            all.extend(block.steps.iter().flat_map(|(step, _)| step.sets()));
            match &block.end {
                End::Match(_, arms) => {
                    all.extend(arms.iter().flat_map(|it| &it.bindings).flatten())
                }
                End::Loop(it) => all.extend(it.start.iter().map(|(local, _)| local)),
                _ => {}
            }
        }
        all
    }

    /// In how many places it reads a variable.
    pub fn reads_of(&self, local: LocalId) -> usize {
        let terms = self.all().into_iter().flat_map(Self::terms);
        terms
            .flat_map(Term::reads)
            .filter(|it| *it == local)
            .count()
    }

    pub fn jumps_to(&self, target: Target) -> usize {
        let all = self.all().into_iter();
        all.filter(|it| it.end == End::Jump(target)).count()
    }

    /// The targets outside it that it jumps to.
    pub fn outer_targets(&self) -> BTreeSet<Target> {
        let (mut all, mut own) = (BTreeSet::new(), BTreeSet::new());
        for block in self.all() {
            for (step, _) in &block.steps {
                if let Step::Scope(target, _) = step {
                    own.insert(*target);
                }
            }
            match &block.end {
                End::Jump(target) => all.extend([*target]),
                End::Loop(it) => own.extend(it.exits.iter().map(|it| it.0).chain([it.head])),
                _ => {}
            }
        }
        &all - &own
    }

    pub fn returns(&self) -> bool {
        let mut all = self.all().into_iter();
        all.any(|it| matches!(it.end, End::Return(_)))
    }

    pub fn can_fail(&self) -> bool {
        let binds = |it: &Self| it.steps.iter().any(|it| matches!(it.0, Step::Bind(..)));
        let mut all = self.all().into_iter();
        all.any(|it| binds(it) || matches!(it.end, End::Fail(_)))
    }

    /// Puts `code` in the place of each jump to `target`.
    pub fn inline(&mut self, target: Target, code: &Self) {
        self.visit_mut(&mut |block| {
            if block.end == End::Jump(target) {
                block.steps.extend_from_slice(&code.steps);
                block.end = code.end.clone();
                block.line = code.line;
            }
        });
    }

    /// The variables that it may read before it sets them. `at` gets its own targets' too, but
    /// inside a loop they are complete only if `at` already had the loop's head.
    pub fn live(&self, at: &mut Liveness) -> Locals {
        let mut live = self.live_at_end(at);
        for (step, _) in self.steps.iter().rev() {
            step.carry_back(&mut live, at);
        }
        live
    }

    pub fn live_at_end(&self, at: &mut Liveness) -> Locals {
        let mut live = Locals::new();
        match &self.end {
            End::Jump(target) => live.extend(at.get(target).into_iter().flatten()),
            End::Return(term) | End::Fail(term) => live.extend(term.reads()),
            End::If(condition, branches) => {
                live.extend(condition.reads());
                live.extend(branches.iter().flat_map(|it| it.live(at)));
            }
            End::Match(subject, arms) => {
                live.extend(subject.reads());
                for arm in arms {
                    let inner = arm.body.live(at).into_iter();
                    live.extend(inner.filter(|it| !arm.bindings.contains(&Some(*it))));
                }
            }
            End::Loop(it) => {
                for (target, exit) in &it.exits {
                    let inner = exit.live(at);
                    at.insert(*target, inner);
                }
                live = it.body.live(at);
                at.insert(it.head, live.clone());
                live.retain(|local| it.start.iter().all(|(set, _)| set != local));
                live.extend(it.start.iter().flat_map(|(_, term)| term.reads()));
            }
            End::Unreachable => {}
        }
        live
    }

    /// What is live at each target of a function's body.
    pub fn liveness(&self) -> Liveness {
        let mut at = Liveness::new();
        loop {
            let before = at.clone();
            self.live(&mut at);
            if at == before {
                return at;
            }
        }
    }
}
